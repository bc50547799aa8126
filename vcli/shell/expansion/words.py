"""Compiles words. The usual ones, which give one argument whatever happens, never become pieces."""

from __future__ import annotations

from vcli.core.streams import Capture, Channel
from vcli.lib.text import decode
from vcli.shell import arithmetic, assignments, commands, interpreter
from vcli.shell.expansion import characters, fields, parameters
from vcli.shell.expansion.fields import EXPANDED, LITERAL, QUOTED, Spread, has_wildcard
from vcli.shell.expansion.tildes import Tilde, with_argument_tildes
from vcli.syntax import tree
from vcli.syntax.parser import Parser
from vcli.syntax.tree import DoubleQuoted, Literal, Parameter, Part, Quoted, Word
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from vcli.shell.expansion.fields import Piece
    from vcli.shell.process import Process, Run, Text

    Expansion = Callable[[Process], str | Spread | list[Piece]]
    Pieces = Callable[[Process], list[Piece]]
    Arguments = Callable[[Process], list[str]]

_WORTH_CHECKING = 4096  # characters in a command's arguments, below which no limit is looked at


def has_braces(word: Word) -> bool:
    return "{" in word.text and any(isinstance(part, Literal) and "{" in part.text for part in word.parts)


def constant_text(parts: list[Part]) -> str | None:
    """The text of parts that have no expansion among them."""
    texts = []
    for part in parts:
        if not isinstance(part, (Literal, Quoted)):
            return None
        texts.append(part.text)
    return texts[0] if len(texts) == 1 else characters.rejoined("".join(texts))


def join(sh: Process, texts: list[str], separator: str = "") -> str:
    sh.budget.check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def as_text(sh: Process, value: str | Spread | list[Piece]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Spread):
        return join(sh, value.values, value.separator(sh))
    return join(sh, [text for text, _ in value])


def compile_text(parts: list[Part], quoted: bool = False) -> Text:
    """For where a word is one string, as in an assignment: nothing is split, or matched against files."""
    constant = constant_text(parts)
    if constant is not None:
        return lambda sh: constant
    if len(parts) == 1:
        part = parts[0]
        if isinstance(part, DoubleQuoted):
            return compile_text(part.parts, quoted=True)
        expansion: Any = _compile_part(part, quoted)
        if _gives_text(part):
            return expansion  # type: ignore[no-any-return]
        if isinstance(part, Parameter) and parameters.joins_by_ifs(part, quoted):
            return lambda sh: _joined_by_ifs(sh, expansion(sh))
        return lambda sh: as_text(sh, expansion(sh))
    pieces = [compile_text([part], quoted) for part in parts]

    def expand(sh: Process) -> str:
        texts, room = [], sh.budget.limits.value_bytes
        for piece in pieces:
            texts.append(text := piece(sh))
            if (room := room - len(text)) < 0:
                sh.budget.check_size(sum(map(len, texts)))
        text = "".join(texts)
        return text if text.isascii() or not any(map(characters.is_tail, texts)) else characters.rejoined(text)

    return expand


def _joined_by_ifs(sh: Process, value: str | Spread | list[Piece]) -> str:
    if isinstance(value, Spread) and not value.star:
        return join(sh, value.values, fields.separators(sh)[:1] or " ")
    return as_text(sh, value)


def _gives_text(part: Part) -> bool:
    return not isinstance(part, Parameter) or parameters.gives_text(part)


def may_spread(part: Part) -> bool:
    """Whether it can come to more than one argument, or to none, even between double quotes."""
    if isinstance(part, DoubleQuoted):
        return any(map(may_spread, part.parts))
    if not isinstance(part, Parameter) or part.prefix == "#":
        return False
    all_elements = part.name == "@" or (part.index is not None and part.index.text == "@")
    return all_elements or part.prefix == "!" or any(map(may_spread, part.operand))


def _compile_part(part: Part, quoted: bool) -> Expansion:
    if isinstance(part, Parameter):
        return parameters.compile_parameter(part, quoted)
    if isinstance(part, tree.CommandSubstitution):
        return _compile_substitution(part.body)
    if isinstance(part, tree.ArithmeticExpansion):
        return arithmetic.compile_expansion(part.parts)
    if isinstance(part, Tilde):
        return part.expand
    if isinstance(part, tree.ProcessSubstitution):
        from vcli.shell.background import compile_process_substitution

        return compile_process_substitution(part)
    if isinstance(part, tree.Backquoted):
        return _compile_backquoted(part.text)
    assert isinstance(part, tree.BadSubstitution)

    def refuse(sh: Process) -> str:
        raise sh.error(f"{part.text}: bad substitution")

    return refuse


def _compile_substitution(body: tree.Command) -> Text:
    run = commands.compile_lazily(body)
    if isinstance(body, tree.Simple) and not body.words and not body.assignments:
        if [redirect.descriptor + redirect.operator for redirect in body.redirects] in (["<"], ["0<"]):
            run = commands.compile_redirected(tree.Redirected(body, body.redirects, body.line), _copy_input)
    return lambda sh: _substitute(sh, run)


def _compile_backquoted(text: str) -> Text:
    if text.lstrip().startswith("<") and "\n" not in text:
        try:
            return _compile_substitution(Parser(text + ")").substituted_commands())
        except ParseError:
            pass  # running it will say so
    return lambda sh: _substitute(sh, lambda sh: interpreter.run_text(sh, text, "command substitution", sh.at.line))


def _copy_input(sh: Process) -> int:
    """For `$(<file)`."""
    try:
        for data in Channel(sh.fds[0], sh.budget).chunks():
            sh.fds[1].write(data, sh.budget)
    except OSError:
        return 1
    return 0


def _substitute(sh: Process, run: Run) -> str:
    child = sh.fork()
    output = child.fds[1] = Capture(sh.budget.limits)
    child.trace_level += 1
    if "errexit" in sh.options and "inherit_errexit" not in sh.options and "posix" not in sh.options:
        child.options = sh.options - {"errexit"}
    sh.status = sh.substituted = interpreter.run_subshell(child, run)
    if sh.script.jobs:
        sh.script.wait_for_holders(output, sh.budget)
    text = decode(output.value())
    if "\0" in text:
        sh.complain("warning: command substitution: ignored null byte in input")
        text = text.replace("\0", "")
    return text.rstrip("\n")


def expand_as_document(sh: Process, text: str) -> str:
    """Expand text that was met in a value, as a prompt is."""
    try:
        parts = Parser(text, sh.budget).quoted("")
    except ParseError:
        return text
    expand, result = compile_text(parts, quoted=True), []

    def work(sh: Process) -> int:
        result.append(expand(sh))
        return 0

    interpreter.deeper(sh, work)
    return result[0]


def compile_pieces(parts: list[Part], quoted: bool = False, literal_kind: int = LITERAL) -> Pieces:
    steps = [_compile_step(part, quoted, literal_kind) for part in parts]
    if len(steps) == 1:
        return steps[0]
    return lambda sh: [piece for group in _run_steps(sh, steps) for piece in group]


def _run_steps(sh: Process, steps: list[Pieces]) -> list[list[Piece]]:
    groups, count, size = [], 0, 0
    for step in steps:
        groups.append(group := step(sh))
        count += len(group)
        size += len(group[0][0]) if len(group) == 1 else sum([len(text) for text, _ in group])
        if count + size > _WORTH_CHECKING:
            sh.budget.tick()
            sh.budget.check_words(count // 2)
            sh.budget.check_size(size)
    return groups


def _compile_step(part: Part, quoted: bool, literal_kind: int) -> Pieces:
    if isinstance(part, (Literal, Quoted)):
        constant = [(part.text, QUOTED if isinstance(part, Quoted) else literal_kind)]
        return lambda sh: constant
    if isinstance(part, DoubleQuoted):
        return _compile_double_quoted(part)
    expansion = _compile_part(part, quoted)
    kind = QUOTED if quoted or isinstance(part, tree.ProcessSubstitution) else EXPANDED

    def expand(sh: Process) -> list[Piece]:
        value = expansion(sh)
        if isinstance(value, Spread):
            return [(as_text(sh, value), QUOTED)] if quoted and value.star else value.pieces(sh, quoted)
        return [(value, kind)] if isinstance(value, str) else value

    return expand


def _compile_double_quoted(part: DoubleQuoted) -> Pieces:
    if not may_spread(part):
        text = compile_text([part])
        return lambda sh: [(text(sh), QUOTED)]
    steps = [_compile_step(inner, True, QUOTED) for inner in part.parts]

    def expand(sh: Process) -> list[Piece]:
        groups = _run_steps(sh, steps)
        pieces = [piece for group in groups for piece in group]
        vanishes = not all(groups) and not any(text or kind for text, kind in pieces)  # as "$empty$@" does
        return [] if vanishes else pieces

    return expand


def _compile_single(word: Word) -> str | Text | None:
    """A word that is sure to give exactly one argument. It is given at once if it is constant."""
    parts = word.parts
    if len(parts) == 1 and isinstance(parts[0], Quoted):
        return parts[0].text
    bare = ""
    for part in parts:
        if isinstance(part, Literal):
            bare += part.text
        elif not isinstance(part, Quoted) and (not isinstance(part, DoubleQuoted) or may_spread(part)):
            return None
    if has_wildcard(bare) or ("{" in bare and ("," in bare or ".." in bare)):
        return None
    if "~" in bare:
        parts = with_argument_tildes(word)
    elif bare == word.text:
        return bare
    constant = constant_text(parts)
    return compile_text(parts) if constant is None else constant


def compile_unbraced(word: Word) -> Arguments:
    """A word whose braces have been dealt with."""
    parts = with_argument_tildes(word) if "~" in word.text else word.parts
    only = parts[0] if len(parts) == 1 else None
    if isinstance(only, (Parameter, tree.CommandSubstitution, tree.ArithmeticExpansion)) and _gives_text(only):
        text = compile_text(parts)
        return lambda sh: fields.split_text(sh, text(sh))
    if isinstance(only, DoubleQuoted) and len(only.parts) == 1 and isinstance(only.parts[0], Parameter):
        expansion = _compile_part(only.parts[0], quoted=True)

        def elements(sh: Process) -> list[str]:
            value = expansion(sh)
            if isinstance(value, Spread) and not value.star:
                return value.values
            return fields.to_arguments(sh, value) if isinstance(value, list) else [as_text(sh, value)]

        return elements
    pieces = compile_pieces(parts)
    has_spread = any(may_spread(part) or (isinstance(part, Parameter) and _is_star(part)) for part in parts)
    return lambda sh: fields.to_arguments(sh, pieces(sh), has_spread)


def _is_star(part: Parameter) -> bool:
    return not part.prefix and parameters.takes_all(part)


def compile_words(nodes: Sequence[Word | tree.Assignment]) -> Arguments:
    """The list that it gives is new each time."""
    template: list[str] = []
    singles: list[tuple[int, Text]] = []
    several: dict[int, Arguments] = {}
    for index, node in enumerate(nodes):
        single = _compile_single(node) if isinstance(node, Word) else None
        template.append(single if isinstance(single, str) else "")
        if single is None:
            several[index] = _compile_several(node, template)
        elif not isinstance(single, str):
            singles.append((index, single))

    def fill(sh: Process) -> list[str]:
        arguments, size = template.copy(), 0
        for index, expand in singles:
            arguments[index] = text = expand(sh)
            if (size := size + len(text)) > _WORTH_CHECKING:
                sh.budget.check_size(size)
        return arguments

    if not several:
        return fill
    one_each = dict(singles)
    steps = [(text, one_each.get(index), several.get(index)) for index, text in enumerate(template)]

    def gather(sh: Process) -> list[str]:
        arguments: list[str] = []
        size = 0
        for text, one, many in steps:
            if many:
                arguments += (texts := many(sh))
                size += sum(map(len, texts))
                sh.budget.check_words(len(arguments) - len(steps))
            else:
                arguments.append(text := one(sh) if one else text)
                size += len(text)
            if size > _WORTH_CHECKING:
                sh.budget.tick()
                sh.budget.check_size(size)
        return arguments

    return gather


def _compile_several(node: Word | tree.Assignment, earlier: list[str]) -> Arguments:
    if isinstance(node, tree.Assignment):
        return assignments.compile_argument(node, earlier)
    if has_braces(node):
        from vcli.shell.expansion.braces import compile_braces

        return compile_braces(node)
    return compile_unbraced(node)
