"""Sizes as people write them: `10K` and `2MiB` in, `1.5M` out."""

UNITS = "KMGTPEZY"


def parse_size(text: str, bare_unit: bool = True) -> int:
    """Digits and a suffix: K or KiB is 1024, KB is 1000, b is 512. With `bare_unit`, `K` means `1K`. Or ValueError."""
    suffix = text.lstrip("0123456789")
    digits = text.removesuffix(suffix)
    if not digits and not (suffix and bare_unit):
        raise ValueError(text)
    count = int(digits or 1)
    if suffix in ("", "b"):
        return count * 512 if suffix else count
    if suffix[0] not in UNITS + "kmgt" or suffix[1:] not in ("", "B", "iB"):
        raise ValueError(text)
    unit: int = (1000 if suffix[1:] == "B" else 1024) ** (UNITS.index(suffix[0].upper()) + 1)
    return count * unit


def human_size(size: int, base: int = 1024) -> str:
    """As `ls -h` and `du -h` show a size, or with base 1000 their `--si`: rounded up, with a decimal below ten."""
    if size < base:
        return str(size)
    scale = 1
    for unit in UNITS if base == 1024 else "k" + UNITS[1:]:
        scale *= base
        if (tenths := -(-size * 10 // scale)) < 100:
            return f"{tenths // 10}.{tenths % 10}{unit}"
        if (whole := -(-size // scale)) < base:
            break
    return f"{whole}{unit}"
