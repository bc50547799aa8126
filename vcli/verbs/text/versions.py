"""The order of `sort -V`, in which runs of digits compare as numbers."""

import re

_LETTERS = bytes([*range(65, 91), *range(97, 123)])
# A tilde comes before the end of a run of non-digits (for which "0" stands), then letters, then the rest.
_ORDER = b"~0" + _LETTERS
_RANKS = bytes.maketrans(_ORDER + bytes(range(256)).translate(None, _ORDER), bytes(range(256)))
_RUNS = re.compile(rb"(\D*)0*(\d*)")
_REVERSED_EXTENSIONS = re.compile(rb"(?:[A-Za-z0-9~]*+(?<=[A-Za-z~])\.)*")


def version_key(name: bytes) -> tuple[int, bytes, bytes]:
    """Hidden names come first. Extensions count only between names that are otherwise equal."""
    kind = (b"", b".", b"..").index(name) if name in (b"", b".", b"..") else 3 if name[:1] == b"." else 4
    stem = _REVERSED_EXTENSIONS.sub(b"", name[::-1], 1)[::-1]
    whole = _comparable(name)
    return kind, whole if stem == name else _comparable(stem), whole


def _comparable(name: bytes) -> bytes:
    runs = _RUNS.findall(name or b"0")
    return b"".join([(text + b"0").translate(_RANKS) + len(digits).to_bytes(4) + digits for text, digits in runs])
