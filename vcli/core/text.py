"""Between the bytes of files and pipes and the strings of arguments. Invalid UTF-8 survives the round trip."""


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_lines(data: bytes, separator: bytes = b"\n") -> list[bytes]:
    """The lines without their separators. Unlike `splitlines`, it leaves a carriage return alone."""
    lines = data.split(separator)
    if not lines[-1]:
        lines.pop()
    return lines


def join_lines(lines: list[bytes], separator: bytes = b"\n") -> bytes:
    return separator.join(lines) + separator if lines else b""
