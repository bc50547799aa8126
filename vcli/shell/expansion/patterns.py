"""Words as patterns: for `case` and `[[ ]]`, and to trim, replace or change case in `${...}`."""

from __future__ import annotations

from functools import partial

from vcli.lib.globs import Glob, compile_glob, escape_glob
from vcli.lib.regex.tree import RegexError
from vcli.lib.text import in_blocks
from vcli.shell.expansion.characters import change_case, in_locale, rejoined
from vcli.shell.expansion.fields import EXPANDED, LITERAL, Spread, join
from vcli.shell.expansion.parts import constant_text
from vcli.shell.expansion.tildes import with_tilde
from vcli.syntax.tree import DoubleQuoted, Literal, Quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.limits import Budget
    from vcli.shell.expansion.context import (
        Compiler,
        Context,
        Piece,
        Text,
    )
    from vcli.syntax.tree import Parameter, Part

    Edit = Callable[[str], str]


def pattern_text(pieces: list[Piece], escape: Callable[[str], str] = escape_glob) -> str:
    return "".join([text if kind in (LITERAL, EXPANDED) else escape(text) for text, kind in pieces])


def compile_pattern(parts: list[Part], compiler: Compiler, escape: Callable[[str], str] = escape_glob) -> Text:
    """The word as the text of a pattern, in which what was quoted is escaped."""
    parts = with_tilde(parts)
    if len(parts) == 1 and type(only := parts[0]) is Literal:
        return lambda sh: only.text
    if constant_text(parts) is None:
        pieces = compiler.pieces(parts)
        return lambda sh: pattern_text(pieces(sh), escape)
    texts = [part for part in parts if isinstance(part, (Literal, Quoted))]
    constant = "".join([part.text if isinstance(part, Literal) else escape(part.text) for part in texts])
    return lambda sh: constant


def glob_for(sh: Context, pattern: str, case_option: str = "", extended: bool = False) -> Glob:
    """`case_option` is the shopt that makes this kind of match ignore case."""
    if not pattern.isascii():
        pattern = in_locale(sh, pattern)
    try:
        return compile_glob(pattern, extglob=extended or "extglob" in sh.options, ignore_case=case_option in sh.options)
    except RegexError as error:
        raise sh.error(str(error)) from None


def compile_matcher(parts: list[Part], compiler: Compiler) -> Callable[[Context, str], bool]:
    pattern = compile_pattern(parts, compiler)
    return lambda sh, text: glob_for(sh, pattern(sh), "nocasematch").matches(in_locale(sh, text), sh.budget)


def compile_edit(node: Parameter, compiler: Compiler) -> Callable[[Context, str | Spread], str | Spread]:
    if node.operator[0] in "#%":
        return _trimmer(node, compiler)
    prepare = (_replacer if node.operator[0] == "/" else _case_changer)(node, compiler)
    return lambda sh, value: each(sh, value, prepare(sh))


def each(sh: Context, value: str | Spread, edit: Edit) -> str | Spread:
    if isinstance(value, str):
        return edit(value) if value.isascii() else rejoined(edit(in_locale(sh, value)))
    edited, size = [], 0
    for text in value.values:
        edited.append(edit(text) if text.isascii() else rejoined(edit(in_locale(sh, text))))
        size += len(edited[-1])
        sh.budget.check_size(size)
        sh.budget.tick()
    return Spread(edited, value.star)


def _trimmer(node: Parameter, compiler: Compiler) -> Callable[[Context, str | Spread], str | Spread]:
    pattern, longest = compile_pattern(node.operand, compiler), len(node.operator) == 2
    trim = _without_prefix if node.operator[0] == "#" else _without_suffix

    def run(sh: Context, value: str | Spread) -> str | Spread:
        glob = glob_for(sh, pattern(sh))
        if isinstance(value, str) and value.isascii():
            return trim(glob, sh.budget, longest, value)
        return each(sh, value, partial(trim, glob, sh.budget, longest))

    return run


def _without_prefix(glob: Glob, budget: Budget, longest: bool, text: str) -> str:
    return text[glob.prefix(text, budget, longest) :]


def _without_suffix(glob: Glob, budget: Budget, longest: bool, text: str) -> str:
    return text[: glob.suffix(text, budget, longest)]


def _case_changer(node: Parameter, compiler: Compiler) -> Callable[[Context], Edit]:
    pattern, whole = compile_pattern(node.operand, compiler), len(node.operator) == 2
    is_quoted = any(isinstance(part, (Quoted, DoubleQuoted)) for part in node.operand)
    change: Edit = {"^": str.upper, ",": str.lower, "~": str.swapcase}[node.operator[0]]

    def prepare(sh: Context) -> Edit:
        written = pattern(sh)
        glob = glob_for(sh, written) if written or is_quoted else None

        def edit(text: str) -> str:
            if glob is None:
                return change_case(sh, text, change)
            chosen = [char for char in set(text) if glob.matches(char, sh.budget)]
            return text.translate({ord(char): change_case(sh, char, change) for char in chosen})

        return lambda text: in_blocks(text, edit, sh.budget) if whole else edit(text[:1]) + text[1:]

    return prepare


def _replacer(node: Parameter, compiler: Compiler) -> Callable[[Context], Edit]:
    pattern = compile_pattern(node.operand, compiler)
    replacement = compiler.pieces(with_tilde(node.second or []))

    def prepare(sh: Context) -> Edit:
        written, mode = pattern(sh), node.operator[1:]
        if not mode and written.startswith(("#", "%")):
            mode, written = written[0], written[1:]
        around = _around_matches(sh, replacement(sh))
        if not written and mode in "/":
            return str
        if "*" not in written and ("[^]]" in written or "[!]]" in written):
            return str  # bash works out the wrong length for such a match, and so finds none
        glob = glob_for(sh, written, "nocasematch")
        return lambda text: _replace(sh, text, glob, mode, around)

    return prepare


def _around_matches(sh: Context, pieces: list[Piece]) -> list[str]:
    """The replacement, cut at each `&` that stands for the match."""
    around = [""]
    for text, kind in pieces:
        active = kind in (LITERAL, EXPANDED) and "patsub_replacement" in sh.options and ("&" in text or "\\" in text)
        if not active:
            around[-1] += text
            continue
        sh.budget.check_words(text.count("&"))
        cut = text.replace("\\\\", "\0b").replace("\\&", "\0a").split("&")  # no value holds a NUL
        first, *rest = [part.replace("\0a", "&").replace("\0b", "\\") for part in cut]
        around[-1] += first
        around += rest
    return around


def _replace(sh: Context, text: str, glob: Glob, mode: str, around: list[str]) -> str:
    budget = sh.budget
    if glob.literal and mode in "/":
        count, new = text.count(glob.literal) if mode else 1, join(sh, around, glob.literal)
        budget.check_size(len(text) + count * (len(new) - len(glob.literal)))
        return text.replace(glob.literal, new, count)
    result, done, size = [], 0, len(text)
    for start, end in _spans(sh, text, glob, mode):
        result += [text[done:start], join(sh, around, text[start:end])]
        size += len(result[-1]) - (end - start)
        budget.check_size(size)
        budget.tick()
        done = end
    return "".join(result) + text[done:]


def _spans(sh: Context, text: str, glob: Glob, mode: str) -> Iterable[tuple[int, int]]:
    if mode == "/":
        return glob.spans(text, sh.budget)
    if mode == "#":
        end = glob.prefix(text, sh.budget, longest=True)
        return [] if end is None else [(0, end)]
    if mode == "%":
        start = glob.suffix(text, sh.budget, longest=True)
        return [] if start is None else [(start, len(text))]
    return filter(None, [glob.search(text, sh.budget)])
