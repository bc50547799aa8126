"""Who and where the shell is. The answers are fixed: they say nothing of the host."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

USER = "user"
HOST = "vcli"
MACHINE = "x86_64"
_IDS = {USER: 1000, "root": 0}
_SYSTEM = {
    "kernel_name": "Linux",
    "nodename": HOST,
    "kernel_release": "6.1.0",
    "kernel_version": "#1 SMP",
    "machine": MACHINE,
    "processor": "unknown",
    "hardware_platform": "unknown",
    "operating_system": "GNU/Linux",
}


def _answer(call: Call, text: str, end: str = "\n") -> None:
    if call.args:
        raise UsageError(f"extra operand ‘{call.args[0]}’")
    call.print(text, end)


@verb("whoami", "Print the user's name", usage="")
def whoami(call: Call) -> None:
    _answer(call, USER)


@verb("logname", "Print the user's name", usage="")
def logname(call: Call) -> None:
    _answer(call, USER)


@verb(
    "id",
    "Print a user's ids",
    Option("-u", "--user", help="only the user"),
    Option("-g", "--group", help="only the group"),
    Option("-G", "--groups", help="only the groups"),
    Option("-n", "--name", help="names, not numbers"),
    Option("-r", "--real", help="real ids, which are the same"),
    usage="[USER]...",
)
def id_(call: Call) -> None:
    options = call.options
    chosen = options.user + options.group + options.groups
    if chosen > 1:
        raise Failure('cannot print "only" of more than one choice')
    if not chosen and (options.name or options.real):
        raise Failure("cannot print only names or real IDs in default format")
    for wanted in call.args or [USER]:
        name = next((name for name, number in _IDS.items() if wanted in (name, str(number))), None)
        if name is None:
            call.error(f"‘{wanted}’: no such user")
        elif chosen:
            call.print(name if options.name else str(_IDS[name]))
        else:
            call.print(" ".join(f"{label}={_IDS[name]}({name})" for label in ("uid", "gid", "groups")))


@verb("groups", "Print a user's groups", usage="[USER]...")
def groups(call: Call) -> None:
    if not call.args:
        call.print(USER)
    for name in call.args:
        if name in _IDS:
            call.print(f"{name} : {name}")
        else:
            call.error(f"‘{name}’: no such user")


@verb(
    "hostname",
    "Print the machine's name",
    Option("-s", "--short", dest="answer", const=HOST, default=HOST, help="the short name"),
    Option("-f", "--fqdn", "--long", dest="answer", const=HOST, help="the full name"),
    Option("-d", "--domain", dest="answer", const="", help="the domain, of which there is none"),
    Option("-i", "--ip-address", dest="answer", const="127.0.0.1", help="the address"),
    Option("-I", "--all-ip-addresses", dest="answer", const="", help="outside addresses, of which there are none"),
    usage="",
)
def hostname(call: Call) -> None:
    if call.args:
        raise Failure("you must be root to change the host name")
    call.print(call.options.answer)


@verb(
    "uname",
    "Describe the system",
    Option("-a", "--all", help="all that is known"),
    Option("-s", "--kernel-name", help="the kernel's name"),
    Option("-n", "--nodename", help="the machine's name"),
    Option("-r", "--kernel-release", help="the kernel's release"),
    Option("-v", "--kernel-version", help="the kernel's version"),
    Option("-m", "--machine", help="the architecture"),
    Option("-p", "--processor", help="the processor"),
    Option("-i", "--hardware-platform", help="the platform"),
    Option("-o", "--operating-system", help="the operating system"),
    usage="",
)
def uname(call: Call) -> None:
    options = call.options
    facts = [fact for name, fact in _SYSTEM.items() if (fact != "unknown" if options.all else getattr(options, name))]
    _answer(call, " ".join(facts) or _SYSTEM["kernel_name"])


@verb("arch", "Print the architecture", usage="")
def arch(call: Call) -> None:
    _answer(call, MACHINE)


@verb(
    "nproc",
    "Print the number of processors, which is 1",
    Option("--all", help="count them all"),
    Option("--ignore", value="N", convert=int, help="leave out N, but never the last"),
    usage="",
)
def nproc(call: Call) -> None:
    _answer(call, "1")


@verb("clear", "Print the codes that clear a terminal", usage="")
def clear(call: Call) -> None:
    _answer(call, "\x1b[H\x1b[2J\x1b[3J", end="")


@verb("tty", "Say whether stdin is a terminal", Option("-s", "--silent", "--quiet", help="print nothing"), usage="")
def tty(call: Call) -> int:
    is_terminal = call.stdin.stream.is_terminal
    if not call.options.silent:
        _answer(call, "/dev/tty" if is_terminal else "not a tty")
    return int(not is_terminal)


@verb("uuidgen", "Print a random UUID", Option("-r", "--random", help="version 4, as without it"), usage="")
def uuidgen(call: Call) -> None:
    from os import urandom

    digits = urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    _answer(call, f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}")
