"""The sed verb: its flags, and editing files in place."""

from __future__ import annotations

import posixpath

from vcli.core.options import Option
from vcli.core.streams import Capture, Channel
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.lib.problems import Failure
from vcli.lib.text import codec_for, encode
from vcli.verbs.sed.program import compile_program
from vcli.verbs.sed.run import Run
from vcli.verbs.sed.streams import Output, open_inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.sed.parser import Source


@verb(
    "sed",
    "Edit a stream of lines by a script",
    Option("-n", "--quiet", "--silent", help="print only what the script prints"),
    Option("-e", "--expression", value="SCRIPT", help="a part of the script"),
    Option("-f", "--file", value="FILE", help="a part of the script, from a file"),
    Option("-E", "-r", "--regexp-extended", help="extended regexes"),
    Option("-i", "--in-place", value="SUFFIX", optional=True, const="", help="change the files; SUFFIX keeps a copy"),
    Option("--follow-symlinks", help="with -i, change a link's target"),
    Option("-l", "--line-length", value="NUM", convert=int, default=70, help="where the l command wraps"),
    Option("-s", "--separate", help="each file is a stream of its own"),
    Option("-z", "--null-data", "--zero-terminated", help="lines end in NUL"),
    Option("-u", "--unbuffered", help="leave a pipe's unused lines in it"),
    Option("-b", "--binary", help="no effect: a CR is always kept"),
    Option("--posix", help="N on the last line prints nothing"),
    Option("--sandbox", help="refuse the e, r and w commands"),
    Option("--version", help="name the sed that this one follows"),
    usage="SCRIPT [FILE]...",
    failure_status=4,
)
def sed(call: Call) -> int:
    options = call.options
    if options.version:
        call.print("sed (vcli, compatible with GNU sed) 4.9")
        return 0
    codec = codec_for(call.process.exported)
    if not (sources := _script_sources(call, codec)):
        call.stderr.write(encode(sed.help() + "\n"))
        return 1
    run = Run(call, compile_program(sources, options.regexp_extended, options.sandbox, codec, call.budget), codec)
    if options.in_place is not None and not call.args:
        raise Failure("no input files", 4)
    names = call.args or ["-"]
    for group in [[name] for name in names] if options.separate or options.in_place is not None else [names]:
        if options.in_place is None:
            run.process(open_inputs(call, group), run.stdout)
        else:
            _edit_in_place(call, run, group[0])
        if run.status is not None:
            break
    return call.status or run.status or 0


def _script_sources(call: Call, codec: str) -> tuple[Source, ...]:
    sources: list[tuple[str | None, bytes]] = []
    for flag, value in call.options.given:
        if flag == "expression":
            sources.append((None, encode(value)))
        elif flag == "file":
            try:
                sources.append((value, call.input(value).read()))
            except OSError as error:
                raise Failure(f"couldn't open file {value}: {error.strerror}", 4) from None
    if not sources and call.args:
        sources.append((None, encode(call.args.pop(0))))
    return tuple((name, data.decode(codec, "surrogateescape")) for name, data in sources)


def _edit_in_place(call: Call, run: Run, name: str) -> None:
    """The file is replaced only once all of its new text is ready, so a failure leaves it as it was."""
    node = call.fs.lookup(name)
    if node and not isinstance(node, File):
        raise Failure(f"couldn't edit {name}: not a regular file", 4)
    try:
        source = call.open(name)
    except OSError as error:
        call.error(f"can't read {name}: {error.strerror}", 2)
        return
    new = Capture(call.budget.limits)
    run.process([source], Output(Channel(new, call.budget), run.separator))
    _replace_file(call, call.fs.realpath(name) if call.options.follow_symlinks else name, new.value())


def _replace_file(call: Call, name: str, data: bytes) -> None:
    """As GNU does, put a new file in its place: a link is broken, and it is the folder that must be writable."""
    fs, suffix = call.fs, call.options.in_place
    temporary = posixpath.join(posixpath.dirname(name) or ".", "sedXXXXXX")
    while fs.lookup(temporary, follow=False):
        temporary += "X"
    mode = fs.stat(name).mode
    try:
        fs.write_bytes(temporary, data)
    except OSError as error:
        raise Failure(f"couldn't open temporary file {temporary}: {error.strerror}", 4) from None
    try:
        fs.chmod(temporary, mode)
        if suffix:
            fs.rename(name, suffix.replace("*", name) if "*" in suffix else name + suffix)
        fs.rename(temporary, name)
    except OSError as error:
        fs.remove(temporary)
        raise Failure(f"cannot rename {name}: {error.strerror}", 4) from None
