"""The jq verb: its flags, the loop over its inputs, and its exit status."""

from __future__ import annotations

from itertools import groupby

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.verbs.jq.compiler import Compiler, NeedsLibrary, compile_cached
from vcli.verbs.jq.filters import NOTHING
from vcli.verbs.jq.inputs import RECORD_SEPARATOR, Inputs, ParseError, parse_all, parse_one
from vcli.verbs.jq.lexer import CompileError
from vcli.verbs.jq.output import AT_ONCE, COLORS, Encoder, to_json
from vcli.verbs.jq.run import Halt, Run
from vcli.verbs.jq.values import JqError, decode_lossily, from_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.call import Call
    from vcli.verbs.jq.filters import Env, Filter
    from vcli.verbs.jq.values import Value

VERSION = "jq-1.8.2"
HINT = "Use jq --help for help with command-line options,\nor see the jq manpage, or online docs at https://jqlang.org"
BUFFER = 32 << 10
MOST_HELD = 256 << 10  # bytes that may be allocated while outputs wait
FALSE_OUTPUT, BAD_USAGE, BAD_PROGRAM, NO_OUTPUT, FAILED = 1, 2, 3, 4, 5

OPTIONS = (
    Option("-n", "--null-input", help="run once, on null"),
    Option("-R", "--raw-input", help="each line is a string"),
    Option("-s", "--slurp", help="all inputs as one array, or with -R one string"),
    Option("--stream", help="read [path, leaf] events"),
    Option("--stream-errors", help="as --stream, and a parse error is an event"),
    Option("--seq", help="a record separator before each value"),
    Option("-c", "--compact-output", dest="indent", default="2", const=None, help="a line for each output"),
    Option("--tab", dest="indent", const="-1", help="indent with tabs"),
    Option("--indent", value="N", help="indent with N spaces"),
    Option("-r", "--raw-output", help="strings without quotes"),
    Option("-j", "--join-output", help="as -r, without newlines"),
    Option("--raw-output0", help="as -r, with NUL after each output"),
    Option("-a", "--ascii-output", help="escape all but ASCII"),
    Option("-S", "--sort-keys", help="sort the keys of objects"),
    Option("-C", "--color-output", help="use colour"),
    Option("-M", "--monochrome-output", help="use no colour"),
    Option("--unbuffered", help="write each output at once"),
    Option("-e", "--exit-status", help="status 1 if the last output is false or null, 4 if none"),
    Option("-f", "--from-file", help="FILTER names a file that holds it"),
    Option("-L", "--library-path", value="DIR", repeat=True, help="look for modules in DIR"),
    Option("--arg", value="NAME TEXT", help="$NAME is a string"),
    Option("--argjson", value="NAME JSON", help="$NAME is a value"),
    Option("--slurpfile", value="NAME FILE", help="$NAME is an array of the file's values"),
    Option("--rawfile", value="NAME FILE", help="$NAME is the file's text"),
    Option("--args", help="later operands are strings in $ARGS.positional"),
    Option("--jsonargs", help="later operands are values in $ARGS.positional"),
    Option("-V", "--version", help="print the version"),
    Option("-h", "--help", help="print this help"),
)
BY_FLAG = {flag: option for option in OPTIONS for flag in option.flags}
EXAMPLES = {"arg": "value", "argjson": "text", "slurpfile": "filename", "rawfile": "filename"}


def _usage(message: str) -> Failure:
    return Failure(f"{message}\n{HINT}", BAD_USAGE)


class Arguments:
    """The command line by jq's own rules: `-1` is a filter, and `--args` changes what the operands after it mean."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._rest = iter(call.args)
        self._operands_are = "files"
        self.program: str | None = None
        self.files: list[str] = []
        self.positional: list[Value] = []
        self.named: dict[str, Value] = {}
        for arg in self._rest:
            if arg == "--":
                for operand in self._rest:
                    self._operand(operand)
            elif arg.startswith("--"):
                self._flag(arg)
            elif arg.startswith("-L") and arg != "-L":
                call.options.library_path += (arg[2:],)
            elif arg.startswith("-") and arg[1:2].isalpha():
                for letter in arg[1:]:
                    self._flag(f"-{letter}")
            else:
                self._operand(arg)

    def _operand(self, text: str) -> None:
        if self.program is None:
            self.program = text
        elif self._operands_are == "files":
            self.files.append(text)
        else:
            self.positional.append(self._value(self._operands_are, "", text))

    def _flag(self, flag: str) -> None:
        if (option := BY_FLAG.get(flag)) is None:
            raise _usage(f"Unknown option {flag}")
        dest, options = option.dest, self._call.options
        if dest in EXAMPLES:
            name, text = next(self._rest, ""), next(self._rest, None)
            if text is None:
                raise _usage(f"{flag} takes two parameters (e.g. {flag} varname {EXAMPLES[dest]})")
            self.named.setdefault(from_argument(name), self._value(dest, name, text))
        elif dest in ("args", "jsonargs"):
            self._operands_are = dest
        elif option.value is None:
            setattr(options, dest, option.const)
        elif (text := next(self._rest, None)) is None:
            raise _usage(f"{flag} takes one parameter")
        elif option.repeat:
            options.library_path += (text,)
        elif text in ("-1", *"01234567"):
            options.indent = text
        else:
            raise _usage("--indent takes a number between -1 and 7")

    def _value(self, kind: str, name: str, text: str) -> Value:
        if kind in ("arg", "args"):
            return from_argument(text)
        if kind in ("argjson", "jsonargs"):
            try:
                return parse_one(from_argument(text), self._call.budget)
            except JqError:
                raise _usage(f"invalid JSON text passed to --{kind}") from None
        try:
            content = _read(self._call, text)
            return content if kind == "rawfile" else parse_all(content.removeprefix("\ufeff"), self._call.budget)
        except (Failure, ParseError) as error:
            reason = error.value if isinstance(error, ParseError) else error
            raise Failure(f"Bad JSON in --{kind} {name} {text}: {reason}", BAD_USAGE) from None


def _read(call: Call, path: str) -> str:
    try:
        return decode_lossily(call.open(path).read())
    except OSError as error:
        reason = "It's a directory" if isinstance(error, IsADirectoryError) else error.strerror
        raise Failure(f"Could not open {path}: {reason}", BAD_USAGE) from None


class Printer:
    """Holds outputs back as jq does in a pipe, so that messages on stderr come before them."""

    def __init__(self, run: Run) -> None:
        options = run.call.options
        indent = None if options.indent is None else "\t" if options.indent == "-1" else " " * int(options.indent)
        colors: tuple[str, ...] = ()
        if options.color_output and not options.monochrome_output:
            setting = run.call.env.get("JQ_COLORS", "")
            if setting.strip("0123456789;:"):
                run.call.stderr.write(b"Failed to set $JQ_COLORS\n")
                setting = ""
            chosen = tuple(filter(None, setting.split(":")))
            colors = chosen + COLORS[len(chosen) :]
        self._run = run
        self._encoder = Encoder(indent, options.sort_keys, options.ascii_output, colors)
        self._raw = (options.raw_output or options.join_output or options.raw_output0) and not options.ascii_output
        self._before = RECORD_SEPARATOR if options.seq else ""
        self._after = "\0" if options.raw_output0 else "" if options.join_output else "\n"
        self._refuses_nul = self._raw and options.raw_output0
        self._capacity, self._most_values = (0, 1) if options.unbuffered else (BUFFER, AT_ONCE)
        self._values: list[Value] = []  # those that have no text yet
        self._allowance = run.allowance
        self._texts: list[str] = []
        self._size = 0
        self.status = NO_OUTPUT  # for --exit-status

    def print_all(self, values: Iterable[Value]) -> None:
        """Values wait to be written together, but only while they cannot take much room."""
        run, held, value = self._run, self._values, NOTHING
        try:
            for value in values:
                if self._refuses_nul and type(value) is str and "\0" in value:
                    raise JqError("Cannot dump a string containing NUL with --raw-output0 option")
                held.append(value)
                if len(held) >= self._most_values or not 0 <= self._allowance - run.allowance < MOST_HELD:
                    self._encode()
                    run.tick()
        finally:
            if value is not NOTHING:
                self.status = FALSE_OUTPUT if value is None or value is False else 0

    def _encode(self) -> None:
        values, self._allowance = self._values[:], self._run.allowance
        self._values.clear()
        for kind, group in groupby(values, type) if self._raw else [(object, iter(values))]:
            texts = (
                group if kind is str else map(self._before.__add__, self._encoder.encode_all(self._run, list(group)))
            )
            for text in texts:
                self._texts.append(text)
                self._size += len(text) + 1
                if self._size > self._capacity:
                    self._write()

    def _write(self) -> None:
        """Does not tick: the output so far is written even when a limit has stopped the run."""
        if self._texts:
            text, self._texts, self._size = self._after.join(self._texts) + self._after, [], 0
            self._run.call.stdout.stream.write(text.encode(), self._run.budget)

    def flush(self) -> None:
        try:
            self._encode()
        finally:
            self._write()


def _compile(call: Call, text: str, variables: tuple[str, ...]) -> Filter:
    try:
        try:
            return compile_cached(text, variables)
        except NeedsLibrary:
            from vcli.verbs.jq.modules import Library

            return Compiler(text, variables, Library(call)).program()
    except CompileError as error:
        for message in error.messages:
            call.warn(f"error: {message}")
        count = len(error.messages)
        raise Failure(f"{count} compile error{'s' * (count > 1)}", BAD_PROGRAM) from None


def _report(run: Run, error: JqError) -> None:
    name, line = run.inputs.reader.location()
    place = "<unknown>" if name is None else f"{name}:{line}"
    what = f": {error.value}" if type(error.value) is str else f" (not a string): {to_json(run, error.value)}"
    run.call.warn(f"error (at {place}){what}")


def _run_on_inputs(program: Filter, env: Env, printer: Printer) -> int:
    """As in jq, an error decides the status only if it comes from the last input, and a missing file ends the loop."""
    run, status = env[0], 0
    try:
        for value in (None,) if run.call.options.null_input else run.inputs.values:
            run.tick()
            try:
                printer.print_all(program.each(value, env))
                status = 0
            except JqError as error:
                _report(run, error)
                status = FAILED
            if run.inputs.unreadable:
                break
    except ParseError as error:
        run.call.warn(f"parse error: {error.value}")
        return FAILED
    except Halt as halt:
        return halt.status
    return status or (printer.status if run.call.options.exit_status else 0)


@verb("jq", "Filter and transform JSON", *OPTIONS, usage="FILTER [FILE]...", raw=True, failure_status=BAD_USAGE)
def jq(call: Call) -> int:
    arguments = Arguments(call)
    if call.options.version or call.options.help:
        call.print(VERSION if call.options.version else jq.help())
        return 0
    text = "." if arguments.program is None else arguments.program
    text = _read(call, text) if call.options.from_file else from_argument(text)
    variables = arguments.named | {"ARGS": {"positional": arguments.positional, "named": arguments.named}}
    program = _compile(call, text, tuple(variables))
    run = Run(call, Inputs(call, arguments.files))
    run.inputs.report = run.allocate
    printer = Printer(run)
    try:
        status = _run_on_inputs(program, (run, *variables.values()), printer)
    finally:
        printer.flush()
    del run.inputs.report  # it refers back to the run, which would keep the shell until a collection
    return BAD_USAGE if run.inputs.unreadable else status
