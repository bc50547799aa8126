"""`python -m vcli`: the shell."""

import gc
import sys


def main() -> int:
    gc.disable()  # collecting during the imports, and again at exit, would be a fifth of a short run
    from vcli.cli.main import shell_main

    gc.freeze()
    gc.enable()
    try:
        return shell_main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    sys.exit(main())
