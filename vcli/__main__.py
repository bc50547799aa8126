"""`python -m vcli`: the shell."""

import sys

from vcli.cli.main import shell_main as main

__all__ = ["main"]

if __name__ == "__main__":
    sys.exit(main())
