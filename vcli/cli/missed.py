"""At the end of a run, the flag that would have granted the programs that were asked for in vain."""

import re
import shutil
import sys

from vcli.cli.stdio import Output
from vcli.sandbox.shell import Shell


def name_the_flag(shell: Shell) -> None:
    """Only for what the operator has installed: the rest are slips."""
    missed = shell.session.missed
    plain = (name for name in sorted(missed) if re.fullmatch(r"\w[\w.+-]{0,40}", name))
    names = [name for name in plain if shutil.which(name) or (name == "python" and shutil.which("python3"))]
    if any("/" in name for name in missed):
        Output(sys.stderr).print("vcli: a compiled file could not be run: grant that with --program all")
    elif names:
        flag = ",".join([*(shell.programs.names if shell.programs else []), *names])
        Output(sys.stderr).print(f"vcli: asked for, and not granted: {', '.join(names)}. Give --program {flag}")
