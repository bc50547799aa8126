"""What `-i` writes for the formats other than YAML."""

from __future__ import annotations

import re
from contextlib import suppress

from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.jq.values import CONTAINERS
from vcli.verbs.yq.formats import read, read_yaml
from vcli.verbs.yq.nodes import same, scalar_text
from vcli.verbs.yq.splice import Unspliceable, splice
from vcli.verbs.yq.writers import to_json, toml_key, toml_value, write, xml_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context

    Change = tuple[tuple[str, ...], Value, Value]  # a path, what is there, and what should be

STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
LIST = rf"""\[(?:{STRING}|#[^\n]*+|[^\[\]"'#]++)*+\]"""  # a flat one
SECTION = re.compile(r"^[ \t]*\[\[?[^\n=,]+\][ \t]*(?:#.*)?$", re.MULTILINE)
OTHER_ENCODING = re.compile(r"""(?i)<\?xml[^>]*encoding=["'](?!utf-8)""")
MISSING = object()


def rewritten(run: Context, text: str, form: str, old: list[Value], new: list[Value]) -> str:
    """`text` holds `old`. It is made to hold `new`, or else that is refused."""

    def written(values: list[Value]) -> str:
        return "".join(write(run, value, form, 2 if len(old) == 1 else 0) for value in values)

    if same(old, new):
        return text
    if form == "json" and len(old) == 1 == len(new):
        step = found[1] if (found := re.search(r"\n([ \t]+)", text)) else "" if old[0] else "  "

        def spell(value: Value, margin: str) -> str:
            return to_json(run, value, step).replace("\n", "\n" + margin)

        text = splice(read_yaml(run, text)[0], new[0], {}, run.budget, spell).source
        read(run, encode(text), form)
        return text
    if written(old) == text.removesuffix("\n") + "\n" or not text.strip():
        if not (text := written(new)).isascii() and OTHER_ENCODING.match(text):
            raise Unspliceable("the new text would not be in the encoding that the file declares")
        return text
    if form not in ("toml", "xml") or len(new) != 1 or type(new[0]) is not dict:
        raise Unspliceable(f"writing {form.upper()} again would change its layout or drop its comments")
    for change in list(_changes(old[0], new[0], ())):
        text = _with_change(run, text, form, change)
    return text


def _changes(old: Value, new: Value, path: tuple[str, ...]) -> Iterator[Change]:
    if type(old) is dict is type(new):
        for key in old | new:
            yield from _changes(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif type(old) is list is type(new) and len(old) == len(new) and dict in map(type, old):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, (*path, str(index)))
    elif old is not new and (old is MISSING or new is MISSING or not same(old, new)):
        yield path, old, new


def _with_change(run: Context, text: str, form: str, change: Change) -> str:
    """Try each place where the value may stand or go, until the format's parser finds that change and no other."""
    path, old, new = change
    if form == "xml" and new is not MISSING and new is not None and type(new) not in CONTAINERS:
        new = scalar_text(new)
    (before,) = read(run, encode(text), form)
    for attempt in (_toml_attempts if form == "toml" else _xml_attempts)(run, text, (path, old, new)):
        run.tick()
        with suppress(Failure):
            found = list(_changes(before, read(run, encode(attempt), form)[0], ())) or [(path, old, old)]
            if len(found) == 1 and found[0][0] == path and not any(_changes(found[0][2], new, path)):
                return attempt
    raise Unspliceable(f"{'.'.join(path)} cannot be changed without disturbing the layout or the comments")


def _xml_attempts(run: Context, text: str, change: Change) -> Iterator[str]:
    _, old, new = change
    if type(old) is str and type(new) is str:
        for found in re.finditer(rf"""(?:>\s*+|=\s*+["'])({re.escape(old)})(?=["']|\s*+<)""", text):
            yield text[: found.start(1)] + xml_text(new) + text[found.end() :]


def _toml_attempts(run: Context, text: str, change: Change) -> Iterator[str]:
    path, old, value = change
    new, key = "" if value is MISSING else toml_value(run, value), re.escape(path[-1])
    for found in re.finditer(rf"""(?<![\w-])(["']?){key}\1[ \t]*=[ \t]*({STRING}|{LIST}|[\w:.+-]++)""", text):
        head, tail = text[: found.start(2)], text[found.end() :]
        if value is MISSING:
            yield head[: head.rfind("\n") + 1] + tail.partition("\n")[2]
        elif type(value) is list and value and found[2][0] == "[":
            with suppress(Failure):  # YAML reads such a list too, and knows where its items are
                (items,) = read_yaml(run, found[2])
                yield head + splice(items, value, {}, run.budget, lambda item, _: toml_value(run, item)).source + tail
        else:
            yield head + new + tail
    if old is not MISSING:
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
