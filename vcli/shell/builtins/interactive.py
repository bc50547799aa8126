"""What scripts can use of the builtins that were made for a person at a prompt."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.builtins import builtin, forbid_if_restricted, parse_flags
from vcli.shell.builtins.flow import exit_, optional_number, read_script
from vcli.shell.values import parse_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin(
    "history",
    "Show or change the history list; commands are not added to it as they run",
    "[-c] [-d offset] [n] or history -rw [filename] or history -s arg [arg...]",
)
def history(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "cd:rws")
    lines = [] if "c" in flags else list(sh.history)
    if "s" in flags:
        lines += [" ".join(args)] * bool(args)
    elif "d" in flags:
        place = parse_integer(flags["d"]) or 0
        if not 0 < abs(place) <= len(lines):
            raise Failure(f"{flags['d']}: history position out of range")
        del lines[place - (place > 0)]
    elif "r" in flags or "w" in flags:
        path = args[0] if args else variables.get(sh, "HISTFILE") or f"{variables.get(sh, 'HOME')}/.history"
        if args and "/" in path:
            forbid_if_restricted(sh, path)
        try:
            if "r" in flags:
                sh.budget.check_words((text := read_script(sh, path)).count("\n"))
                lines += filter(None, text.split("\n"))
            else:
                sh.fs.write_text(path, "".join(line + "\n" for line in lines))
        except OSError:
            return 1
    elif not flags:
        if (count := optional_number(sh, "history", args, len(lines))) is None:
            return 1
        sh.write("".join(f"{at:5}  {line}\n" for at, line in enumerate(lines, 1) if at > len(lines) - abs(count)))
    sh.budget.check_size(sum(map(len, lines)))
    sh.history = tuple(lines)
    return 0


@builtin("logout", "End a login shell", "[n]")
def logout(sh: Process, args: list[str]) -> int:
    if "login_shell" not in sh.options:
        raise Failure("not login shell: use `exit'")
    return exit_.function(sh, args)


def _lack_job_control(sh: Process, args: list[str]) -> int:
    raise Failure("no job control")


fg = builtin("fg", "Fail: there is no job control", "[job_spec]")(_lack_job_control)
bg = builtin("bg", "Fail: there is no job control", "[job_spec ...]")(_lack_job_control)
suspend = builtin("suspend", "Fail: there is no job control", "[-f]")(_lack_job_control)
