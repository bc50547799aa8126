"""Config files, as lists of (key, value). A key is `section.name` or `section.Subsection.name`."""

from __future__ import annotations

import re
from itertools import groupby

from vcli.lib.git.objects import Fatal
from vcli.lib.text import decode, encode

Settings = list[tuple[str, str]]
_ITEM = re.compile(
    r"""\s*+(?: [\#;].*
              | \[ ([\w.-]+) (?:\s+"((?:[^"\\\n]|\\.)*+)")? \]
              | ([A-Za-z][\w-]*+) [ \t]*+ (?: = ((?: [^"\\\#;\n] | \\[\s\S] | "(?:[^"\\\n]|\\[\s\S])*+" )*+) )?
              | \Z )""",
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


def read_config(data: bytes | None) -> Settings:
    text = decode(data or b"").removeprefix("\ufeff").replace("\r\n", "\n")
    settings, section, at = [], "", 0
    while at < len(text):
        found = _ITEM.match(text, at)
        if not found:
            raise Fatal(f"bad config line {text.count(chr(10), 0, at + 1) + 1}")
        if found[1]:
            section = found[1].lower() + ("" if found[2] is None else "." + re.sub(r"\\(.)", r"\1", found[2]))
        elif found[3]:
            value = "true" if found[4] is None else found[4].strip()
            value = re.sub(r'"|\\([\s\S])', lambda part: _ESCAPES.get(part[1], part[1] or ""), value)
            settings.append((f"{section}.{found[3].lower()}", value))
        at = found.end()
    return settings


def config_data(settings: Settings) -> bytes:
    lines = []
    for section, group in groupby(settings, lambda setting: setting[0].rpartition(".")[0]):
        name, dot, inner = section.partition(".")
        lines.append(f'[{name} "{_escaped(inner)}"]\n' if dot else f"[{name}]\n")
        for key, value in group:
            quote = '"' if value != value.strip() or "#" in value or ";" in value else ""
            lines.append(f"\t{key.rpartition('.')[2]} = {quote}{_escaped(value)}{quote}\n")
    return encode("".join(lines))


def canonical_key(key: str) -> str:
    """Only the subsection keeps its case."""
    parts = key.split(".")
    parts[0], parts[-1] = parts[0].lower(), parts[-1].lower()
    return ".".join(parts)


def is_true(value: str) -> bool:
    return value.lower() not in ("false", "no", "off", "0", "")


def check_format(settings: Settings) -> None:
    values = dict(settings)
    for key, usual in (("extensions.objectformat", "sha1"), ("extensions.refstorage", "files")):
        if values.get(key, usual) != usual:
            raise Fatal(f"this repository has {key} = {values[key][:20]}, which cannot be read here")
    if values.get("core.repositoryformatversion", "0") not in ("0", "1"):
        raise Fatal("this repository has a core.repositoryformatversion above 1, which cannot be read here")


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
