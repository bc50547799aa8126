"""What `-i` writes for the formats other than YAML."""

from __future__ import annotations

import re
from contextlib import suppress

from vcli.lib.problems import Failure
from vcli.verbs.yq.formats import read, read_toml, read_yaml
from vcli.verbs.yq.nodes import same
from vcli.verbs.yq.splice import Unspliceable, splice
from vcli.verbs.yq.writers import to_json, toml_key, toml_value, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context

STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
LIST = rf"""\[(?:{STRING}|[^\[\]"'#]++)*+\]"""  # flat, and with no comment in it
SECTION = re.compile(r"^[ \t]*\[\[?[^\n=,]+\][ \t]*(?:#.*)?$", re.MULTILINE)
MISSING = object()


def rewritten(run: Context, text: str, form: str, old: list[Value], new: list[Value]) -> str:
    """`text` holds `old`. It is made to hold `new`, or else that is refused."""

    def written(values: list[Value]) -> str:
        return "".join(write(run, value, form, 2 if len(old) == 1 else 0) for value in values)

    if same(old, new):
        return text
    if form == "json" and len(old) == 1 == len(new):
        step = found[1] if (found := re.search(r"\n([ \t]+)", text)) else "" if old[0] else "  "
        (document,) = read_yaml(run, text)
        made = splice(
            document,
            new[0],
            {},
            run.budget,
            lambda value, margin: to_json(run, value, step).replace("\n", "\n" + margin),
        )
        read(run, made.source.encode(), form)
        return made.source
    if written(old) == text.removesuffix("\n") + "\n" or not text.strip():
        return written(new)
    if form == "toml" and len(new) == 1 and type(new[0]) is dict:
        for path, value in list(_changes(old[0], new[0], ())):
            text = _with_change(run, text, path, value)
        return text
    raise Unspliceable(f"writing {form.upper()} again would change its layout or drop its comments")


def _changes(old: Value, new: Value, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Value]]:
    if type(old) is dict is type(new):
        for key in old | new:
            yield from _changes(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif old is MISSING or new is MISSING or not same(old, new):
        yield path, new


def _with_change(run: Context, text: str, path: tuple[str, ...], value: Value) -> str:
    """Try each place where the key may stand or go, until TOML's own parser finds that change and no other."""
    before = read_toml(run, text)
    for attempt in _attempts(run, text, path, value):
        run.tick()
        with suppress(Failure):
            changes = list(_changes(before, read_toml(run, attempt), ()))
            if (
                len(changes) == 1
                and changes[0][0] == path
                and not any(_changes(changes[0][1], value, path))
                or (value is MISSING and changes == [(path, MISSING)])
            ):
                return attempt
    raise Unspliceable(f"{'.'.join(path)} cannot be changed without disturbing the layout")


def _attempts(run: Context, text: str, path: tuple[str, ...], value: Value) -> Iterator[str]:
    new = "" if value is MISSING else toml_value(run, value)
    key = re.escape(path[-1])
    for found in re.finditer(rf"""(?<![\w-])(["']?){key}\1[ \t]*=[ \t]*({STRING}|{LIST}|[\w:.+-]++)""", text):
        if value is MISSING:
            yield text[: text.rfind("\n", 0, found.start()) + 1] + text[text.find("\n", found.end()) + 1 or len(text) :]
        elif type(value) is list and value and (margin := re.match(r"\[(\n[ \t]+)", found[2])):
            items = "".join(f"{margin[1]}{toml_value(run, item)}," for item in value)
            yield f"{text[: found.start(2)]}[{items}\n]{text[found.end() :]}"
        else:
            yield text[: found.start(2)] + new + text[found.end() :]
    if value is MISSING:
        return
    if type(value) is dict:
        lines = "".join(f"{toml_key(name)} = {toml_value(run, member)}\n" for name, member in value.items())
        yield text.removesuffix("\n") + f"\n\n[{'.'.join(map(toml_key, path))}]\n{lines}"
    for end in [*(found.start() for found in SECTION.finditer(text)), len(text)]:
        lines_before = text[:end].split("\n")
        while lines_before and lines_before[-1].lstrip()[:1] in ("", "#"):
            lines_before.pop()
        head = "\n".join(lines_before)
        line = f"{toml_key(path[-1])} = {new}"
        yield f"{head}\n{line}{text[len(head) :]}" if head else f"{line}\n{text}"
