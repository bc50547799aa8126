"""Permission bits: the octal and symbolic modes of chmod, and the string that `ls -l` shows."""

from __future__ import annotations

ALL_BITS, SET_ID, ANY_EXECUTE = 0o7777, 0o6000, 0o111
_CLASSES = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": ALL_BITS}
_PERMISSIONS = {"r": 0o444, "w": 0o222, "x": ANY_EXECUTE, "s": SET_ID, "t": 0o1000}
_SHIFTS = {"u": 6, "g": 3, "o": 0}
_TRIPLES = ("---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx")


def apply_mode(text: str, mode: int = 0, *, is_dir: bool = False, umask: int = 0) -> int:
    """What `chmod text` makes of `mode`. Raises ValueError where `text` is not a mode, whatever the other arguments."""
    if text[:1].isdigit():
        # A folder keeps its set-ID bits unless five digits are given.
        return _octal(text) | (mode & SET_ID if is_dir and len(text) < 5 else 0)
    for clause in text.split(","):
        actions = clause.lstrip("ugoa")
        who = 0
        for letter in clause[: len(clause) - len(actions)]:
            who |= _CLASSES[letter]
        if not actions.startswith(("+", "-", "=")):
            raise ValueError(text)
        while actions:
            rest = actions[1:].lstrip("rwxXstugo01234567")
            operator, letters, actions = actions[0], actions[1 : len(actions) - len(rest)], rest
            if letters[:1].isdigit() and not who:
                bits, scope = _octal(letters), ALL_BITS
            else:
                bits = _bits(letters, mode, is_dir) & (who or ~umask)
                scope = (who or ALL_BITS) & ~(SET_ID if is_dir else 0)
            if operator not in "+-=":
                raise ValueError(text)
            mode = mode | bits if operator == "+" else mode & ~bits if operator == "-" else mode & ~scope | bits
    return mode


def _octal(digits: str) -> int:
    if digits.strip("01234567") or int(digits, 8) > ALL_BITS:
        raise ValueError(digits)
    return int(digits, 8)


def _bits(letters: str, mode: int, is_dir: bool) -> int:
    if letters in _SHIFTS:
        return (mode >> _SHIFTS[letters] & 7) * 0o111
    bits = 0
    for letter in letters:
        if letter == "X":
            bits |= ANY_EXECUTE if is_dir or mode & ANY_EXECUTE else 0
        elif letter in _PERMISSIONS:
            bits |= _PERMISSIONS[letter]
        else:
            raise ValueError(letters)
    return bits


def mode_string(mode: int, kind: str = "") -> str:
    """`rwxr-xr-x`, after the letter `kind`."""
    text = _TRIPLES[mode >> 6 & 7] + _TRIPLES[mode >> 3 & 7] + _TRIPLES[mode & 7]
    if mode & 0o7000:
        for bit, at, letter in (0o4000, 2, "s"), (0o2000, 5, "s"), (0o1000, 8, "t"):
            if mode & bit:
                text = text[:at] + (letter if text[at] == "x" else letter.upper()) + text[at + 1 :]
    return kind + text
