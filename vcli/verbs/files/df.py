"""df. There is one filesystem, whose size is the limit on files."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.quoting import quote_name_if_needed
from vcli.lib.sizes import parse_size
from vcli.verbs.files.common import size_format

# For --output: each column's heading, and its least width, which is negative where it is aligned to the left.
_COLUMNS = {
    "source": ("Filesystem", -14),
    "fstype": ("Type", -4),
    "size": ("Size", 5),
    "used": ("Used", 5),
    "avail": ("Avail", 5),
    "pcent": ("Use%", 4),
    "target": ("Mounted on", 0),
}
_HUMAN = ("human-readable", "si")


def _column_names(text: str) -> list[str]:
    if not _COLUMNS.keys() >= set(names := text.split(",")):
        raise ValueError(text)
    return names


def _unit(text: str) -> str:
    size_format(text)
    return text


@verb(
    "df",
    "Show how much of the limit on files is used",
    Option("-B", "--block-size", dest="unit", value="SIZE", convert=_unit, default="1K", help="sizes in this unit"),
    Option("-k", dest="unit", const="1K", help="sizes in KiB (the default)"),
    Option("-m", dest="unit", const="1M", help="sizes in MiB"),
    Option("-h", "--human-readable", dest="unit", const="human-readable", help="sizes as 1.5K"),
    Option("-H", "--si", dest="unit", const="si", help="as -h, in powers of 1000"),
    Option("-P", "--portability", help="the headings of POSIX"),
    Option("-T", "--print-type", help="show the type too"),
    Option("--output", value="LIST", convert=_column_names, help="the columns, of: " + ", ".join(_COLUMNS)),
    Option("-l", "--local", help="no effect"),
)
def df(call: Call) -> None:
    options, rows = call.options, 0
    for path in call.args or ["/"]:
        try:
            call.fs.stat(path)
            rows += 1
        except OSError as error:
            call.error(f"{quote_name_if_needed(path)}: {error.strerror}")
    names = options.output or [name for name in _COLUMNS if name != "fstype" or options.print_type]
    headings, facts = _headings(call), _facts(call)
    for cells in [headings] * bool(rows) + [facts] * rows:
        line = []
        for name in names:
            least = _COLUMNS[name][1]
            width = max(abs(least), len(headings[name]), len(facts[name]))
            line.append(cells[name].rjust(width) if least > 0 else cells[name].ljust(width))
        call.print(" ".join(line).rstrip())


def _headings(call: Call) -> dict[str, str]:
    options, headings = call.options, {name: heading for name, (heading, _) in _COLUMNS.items()}
    if options.unit not in _HUMAN:
        unit = options.unit + "B" if options.unit.isdecimal() else "1" * options.unit.isalpha() + options.unit
        headings["size"] = f"{parse_size(options.unit) if options.portability else unit}-blocks"
        headings["avail"] = "Avail" if options.output else "Available"
        headings["pcent"] = "Capacity" if options.portability else "Use%"
    return headings


def _facts(call: Call) -> dict[str, str]:
    tree, shown = call.fs.tree, size_format(call.options.unit)
    size = tree.limits.file_bytes
    sizes = {"size": shown(size), "used": shown(tree.used), "avail": shown(max(size - tree.used, 0))}
    share = -(-100 * tree.used // max(size, 1))
    return {"source": "tmpfs", "fstype": "tmpfs", **sizes, "pcent": f"{share}%", "target": "/"}
