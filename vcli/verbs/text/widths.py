"""How many columns text takes on a terminal."""

from unicodedata import category, east_asian_width


def display_width(text: str) -> int:
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(map(_width, text))


def _width(character: str) -> int:
    if category(character) in ("Cc", "Cf", "Cs", "Me", "Mn"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1
