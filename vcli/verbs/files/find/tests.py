"""find's tests: what it can ask about an entry."""

from __future__ import annotations

from vcli.core.walk import ALWAYS, NEVER, TOP
from vcli.fs.nodes import Link
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.verbs.files.common import OWNER_ID, account_id, link_count, time_of
from vcli.verbs.files.find.search import DAY, Search, primary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.walk import Entry
    from vcli.fs.nodes import Node
    from vcli.verbs.files.find.search import Test

REGEX_FLAVOURS = {
    **dict.fromkeys(["emacs", "findutils-default"], "emacs"),
    **dict.fromkeys(["ed", "grep", "posix-basic", "posix-minimal-basic", "sed"], "basic"),
    **dict.fromkeys(["awk", "egrep", "gnu-awk", "posix-awk", "posix-egrep", "posix-extended"], "extended"),
}
_EMACS_TO_BASIC = {"+": "\\+", "?": "\\?", "\\+": "+", "\\?": "?", "\\{": "{", "\\}": "}"}
_SIZE_UNITS = {"c": 1, "w": 2, "b": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def _glob(name: str, pattern: str) -> Callable[..., bool]:
    from vcli.lib.globs import compile_glob

    return compile_glob(pattern, ignore_case=name.startswith("-i")).matches


@primary("-name", "-iname", value="GLOB", help="the last name matches; the -i forms ignore case")
def _name(search: Search, name: str, pattern: str) -> Test:
    matches, budget = _glob(name, pattern), search.budget
    return lambda entry: matches(entry.name, budget)


@primary("-path", "-ipath", "-wholename", "-iwholename", value="GLOB", help="the whole path matches")
def _path(search: Search, name: str, pattern: str) -> Test:
    if pattern.endswith("/") and pattern not in search.starts:
        search.call.warn(f"warning: {name} {pattern} will not match anything because it ends with /.")
    matches, budget = _glob(name, pattern), search.budget
    return lambda entry: matches(entry.path, budget)


@primary("-lname", "-ilname", value="GLOB", help="a link whose text matches")
def _link_name(search: Search, name: str, pattern: str) -> Test:
    matches = _glob(name, pattern)
    return lambda entry: isinstance(entry.node, Link) and matches(entry.node.target, search.budget)


@primary("-regex", "-iregex", value="REGEX", help="the whole path matches")
def _regex(search: Search, name: str, pattern: str) -> Test:
    from vcli.lib.regex import RegexError, compile_regex

    flavour, text = REGEX_FLAVOURS[search.regex_type], pattern
    if flavour == "emacs":
        flavour, text = "basic", _emacs_as_basic(pattern)
    elif search.regex_type == "awk":  # which has no intervals
        text = pattern.replace("\\{", "{").replace("{", "\\{")
    try:
        if search.regex_type in ("posix-extended", "posix-awk") and _repeats_nothing(pattern):
            raise RegexError("Invalid preceding regular expression")
        regex = compile_regex(text, flavour, ignore_case=name == "-iregex")
    except RegexError as error:
        raise Failure(f"failed to compile regular expression '{pattern}': {error}") from None

    def matches_whole(entry: Entry) -> bool:
        match = regex.search(entry.path, search.budget)  # the leftmost and longest
        return match is not None and match.end() - match.start() == len(entry.path)

    return matches_whole


def _repeats_nothing(pattern: str) -> bool:
    """Whether an extended regex has a repeat with nothing before it, which grep lets pass."""
    import re

    outline = re.sub(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+(?:\]|$)", "x", pattern, flags=re.S)
    return bool(re.search(r"(?:^|[(|^])[*+?{]", outline))


def _emacs_as_basic(pattern: str) -> str:
    """In Emacs's syntax + and ? need no backslash, and there are no intervals or named classes."""
    parts, at = [], 0
    while at < len(pattern):
        if pattern[at] == "[":
            end = pattern.find("]", at + 2 + pattern.startswith("^", at + 1)) + 1 or len(pattern)
            parts.append("[" + pattern[at + 1 : end].replace("[:", "[[.:.]"))
        else:
            end = at + 1 + (pattern[at] == "\\")
            parts.append(_EMACS_TO_BASIC.get(pattern[at:end], pattern[at:end]))
        at = end
    return "".join(parts)


@primary("-type", "-xtype", value="LETTERS", help="f file, d folder, l link, c device; -xtype looks across a link")
def _type(search: Search, name: str, letters: str) -> Test:
    if not letters:
        raise Failure(f"Arguments to {name} should contain at least one letter")
    kinds = set()
    for part in letters.split(","):
        if not part:
            raise Failure(f"Last file type in list argument to {name} is missing, i.e., list is ending on: ','")
        if part[0] not in "bcdpfls":
            raise Failure(f"Unknown argument to {name}: {part[0]}")
        if len(part) > 1:
            raise Failure(f"Must separate multiple arguments to {name} using: ','")
        if part.replace("f", "-") in kinds:
            raise Failure(f"Duplicate file type '{part}' in the argument list to {name}.")
        kinds.add(part.replace("f", "-"))
    if name == "-type":
        return lambda entry: entry.node.kind in kinds

    def other_side_matches(entry: Entry) -> bool:
        followed = search.follow == ALWAYS or (search.follow == TOP and not entry.depth)
        try:
            return search.fs.stat(entry.path, follow=not followed).kind in kinds
        except (FileNotFoundError, NotADirectoryError):
            return entry.node.kind in kinds
        except OSError as error:
            search.error(f"{quote_value(entry.path)}: {error.strerror}")
            return False

    return other_side_matches


def _comparison(text: str, complaint: str) -> Callable[[int], bool]:
    """+N is more than N, -N is less, and N is exactly that."""
    digits = text[1:] if text.startswith(("+", "-")) else text
    if not (digits.isascii() and digits.isdecimal() and len(digits) <= 20):
        raise Failure(complaint)
    number = int(digits)
    return number.__lt__ if text[0] == "+" else number.__gt__ if text[0] == "-" else number.__eq__


@primary("-size", value="N", help="in 512-byte blocks, or c, w, k, M, G, rounded up; +N is more and -N less")
def _size(search: Search, name: str, text: str) -> Test:
    if not text:
        raise Failure("invalid null argument to -size")
    number, letter = (text, "b") if text[-1].isdecimal() else (text[:-1], text[-1])
    if letter not in _SIZE_UNITS:
        raise Failure(f"invalid -size type `{letter}'")
    compare, unit = _comparison(number, f"Invalid argument `{text}' to -size"), _SIZE_UNITS[letter]
    return lambda entry: compare(-(-entry.node.size // unit))


@primary("-empty", help="an empty file or folder")
def _empty(search: Search, name: str) -> Test:
    def is_empty(entry: Entry) -> bool:
        if entry.node.kind != "d":
            return entry.node.kind == "-" and not entry.node.size
        try:
            return not search.fs.scandir(entry.path)
        except OSError as error:
            search.error(f"{quote_value(entry.path)}: {error.strerror}")
            return False

    return is_empty


@primary("-links", "-inum", "-uid", "-gid", value="N", help="the count of links, the inode, the owner, the group")
def _number(search: Search, name: str, text: str) -> Test:
    compare = _comparison(text, f"invalid argument `{text}' to `{name}'")
    if name == "-links":
        return lambda entry: compare(link_count(search.fs, entry.path, entry.node))
    return lambda entry: compare(entry.node.inode if name == "-inum" else OWNER_ID)


@primary("-user", "-group", value="NAME", help="it belongs to NAME")
def _owner(search: Search, name: str, account: str) -> Test:
    number = account_id(account, name[1:])
    if number is None:
        what = "a known user" if name == "-user" else "an existing group"
        raise Failure(f"{quote_value(account)} is not the name of {what}")
    return lambda entry: number == OWNER_ID


@primary("-true", "-false", "-nouser", "-nogroup", help="only -true holds: every file has an owner")
def _constant(search: Search, name: str) -> Test:
    return lambda entry: name == "-true"


@primary("-fstype", value="TYPE", help="every file is on a tmpfs")
def _filesystem_type(search: Search, name: str, kind: str) -> Test:
    return lambda entry: kind == "tmpfs"


@primary("-perm", value="MODE", help="exactly MODE; -MODE all of its bits; /MODE any of them")
def _permissions(search: Search, name: str, text: str) -> Test:
    how = text[0] if text.startswith(("-", "/")) else ""
    try:
        if text.startswith("+") and text[1:2].isdigit():
            raise ValueError(text)
        wanted = [apply_mode(text[len(how) :], is_dir=is_dir) for is_dir in (False, True)]
    except ValueError:
        raise Failure(f"invalid mode {quote_value(text)}") from None

    def has_bits(entry: Entry) -> object:
        mode, bits = entry.node.mode, wanted[entry.node.kind == "d"]
        return mode & bits == bits if how == "-" else mode & bits or not bits if how == "/" else mode == bits

    return has_bits


@primary("-readable", "-writable", "-executable", help="the user may do that")
def _access(search: Search, name: str) -> Test:
    bit = {"-readable": 0o400, "-writable": 0o200, "-executable": 0o100}[name]
    return lambda entry: (node := search.fs.lookup(entry.path)) and node.mode & bit


def _reference(search: Search, path: str) -> Node:
    try:
        return search.fs.lookup(path, follow=search.follow != NEVER) or search.fs.stat(path, follow=False)
    except OSError as error:
        raise Failure(f"{quote_value(path)}: {error.strerror}") from None


@primary("-samefile", value="FILE", help="the same inode as FILE")
def _same_file(search: Search, name: str, path: str) -> Test:
    inode = _reference(search, path).inode
    return lambda entry: entry.node.inode == inode


def _signed_span(name: str, text: str) -> tuple[str, float]:
    sign = text[0] if text.startswith(("+", "-")) else ""
    try:
        if text[len(sign) : len(sign) + 1] in "0123456789.":
            return sign, float(text[len(sign) :])
    except ValueError:
        pass
    raise Failure(f"invalid argument `{text}' to `{name}'")


@primary("-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", value="N", help="N days or minutes old, or +N, -N")
def _age(search: Search, name: str, text: str) -> Test:
    sign, count = _signed_span(name, text)
    unit, letter = DAY if name.endswith("time") else 60, name[1]
    moment = search.end_of_day - count * unit
    if unit == DAY:  # a part of a day is dropped, where a part of a minute counts as a whole one
        moment -= 1 if sign == "-" else DAY
    if sign == "+":
        return lambda entry: time_of(entry.node, letter) < moment
    if sign == "-":
        return lambda entry: time_of(entry.node, letter) > moment
    return lambda entry: moment < time_of(entry.node, letter) <= moment + unit


@primary("-used", value="N", help="read N days after its last change")
def _used(search: Search, name: str, text: str) -> Test:
    sign, count = _signed_span(name, text)

    def used(entry: Entry) -> bool:
        days = (entry.node.atime - entry.node.ctime) / DAY
        return days >= 0 and {"+": days > count, "-": days < count, "": count - 1 <= days < count}[sign]

    return used


@primary("-newer", "-anewer", "-cnewer", value="FILE", help="modified, read or changed after FILE was modified")
def _newer(search: Search, name: str, path: str) -> Test:
    return _newer_than(search, f"-newer{name[1]}m", path)


@primary("-newermt", "-newerat", "-newerct", value="DATE", help="as -newer, for a date; any -newerXY works")
def _newer_than(search: Search, name: str, reference: str) -> Test:
    own, other = name[-2], name[-1]
    if other == "t":
        from vcli.lib.dates import parse_date, zone

        try:
            moment = parse_date(reference, zone(search.call.env), search.now)
        except ValueError:
            raise Failure(f"I cannot figure out how to interpret {quote_value(reference)} as a date or time") from None
    else:
        moment = time_of(_reference(search, reference), other)
    return lambda entry: time_of(entry.node, own) > moment
