"""`python -m vcli`: the shell."""

import sys

from vcli.cli.main import shell_main


def main() -> int:
    return shell_main()


if __name__ == "__main__":
    sys.exit(main())
