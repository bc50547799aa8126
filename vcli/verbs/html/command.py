"""html2text: a page's text, with Markdown's marks for its headings, lists, tables, code and links."""

from __future__ import annotations

import re
from urllib.parse import urljoin

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.verbs.html.tree import BLOCKS, ELEMENT_BYTES, Element, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.core.call import Call

BREAK = "\0"  # a line break, while other white space is still to be collapsed
BLANKS = re.compile(r"[ \t\n\r\f\xa0]+")
CONTROLS = re.compile(r"[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\xad]")
CHARSET = re.compile(rb"""<(?:meta|\?xml)[^>]{0,200}(?:charset|encoding)=["']?([\w-]{1,30})""", re.IGNORECASE)
WESTERN = ("iso-8859-1", "latin1", "us-ascii", "ascii")  # which browsers read as cp1252
LISTS = ("ul", "ol", "menu")
WIDEST_SPAN = 1000
COPIES = 8  # of a page's text, at most, are held at once


class Writer:
    def __init__(self, call: Call, base: str) -> None:
        self._call = call
        self._base = base

    def blocks(self, children: Iterable[Element | str]) -> list[str]:
        """The paragraphs and other blocks, none empty."""
        blocks: list[str] = []
        run: list[str] = []
        self._gather(children, blocks, run)
        return list(filter(None, [*blocks, _paragraph(run)]))

    def _gather(self, children: Iterable[Element | str], blocks: list[str], run: list[str]) -> None:
        """`run` is the text of the paragraph in hand."""
        for child in children:
            if isinstance(child, str):
                run.append(CONTROLS.sub("", child))
            elif child.tag in BLOCKS:
                blocks += [_paragraph(run), *self._block(child)]
                run.clear()
            elif child.tag == "br":
                run.append(BREAK)
            elif child.tag == "img":
                if (words := child.attributes.get("alt") or "").strip() and not self._call.options.ignore_images:
                    target = self._target(child, "src")
                    run.append(CONTROLS.sub("", f"![{words}]({target})" if target else words))
            elif child.tag == "input" and child.attributes.get("type") in ("checkbox", "radio"):
                run.append("[x] " if "checked" in child.attributes else "[ ] ")
            elif child.tag in ("button", "label", "textarea"):
                self._gather([" ", *child.children, " "], blocks, run)
            elif child.tag in ("code", "del", "s", "sup") or (child.tag == "a" and self._target(child, "href")):
                self._mark(child, blocks, run)
            else:
                self._gather(child.children, blocks, run)

    def _mark(self, element: Element, blocks: list[str], run: list[str]) -> None:
        inner_blocks: list[str] = []
        inner: list[str] = []
        self._gather(element.children, inner_blocks, inner)
        target = self._target(element, "href") if element.tag == "a" else ""
        if inner_blocks:
            blocks += [_paragraph(run), *inner_blocks, _paragraph(inner), target and f"<{target}>"]
            run.clear()
            return
        text = "".join(inner)
        words = text.strip()
        if element.tag == "a":
            label = words or CONTROLS.sub("", element.attributes.get("aria-label") or "")
            marked = label and (f"<{target}>" if label == target else f"[{label}]({target})")
        elif element.tag == "sup":
            marked = f"^{words}" if words[:1].isalnum() or words[:1] in ("-", "−") else words
        else:
            mark = "`" if element.tag == "code" else "~~"
            marked = words and f"{mark}{words}{mark}"
        run.append(" " * text[:1].isspace() + marked + " " * text[-1:].isspace())

    def _target(self, element: Element, attribute: str) -> str:
        url = BLANKS.sub("%20", CONTROLS.sub("", element.attributes.get(attribute) or "").strip())
        if self._call.options.ignore_links or url.lower().startswith(("#", "javascript:", "data:")):
            return ""
        try:
            return url and urljoin(urljoin(self._call.options.base, self._base), url)
        except ValueError:
            return url

    def _block(self, element: Element) -> list[str]:
        self._call.tick()
        tag = element.tag
        if tag == "hr":
            return ["---"]
        if tag == "pre":
            code = CONTROLS.sub("", "".join(_texts(element))).strip("\n").rstrip()
            fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
            return [code and f"{fence}\n{code}\n{fence}"]
        if tag == "table":
            return self._table(element)
        if tag in LISTS:
            return [self._list(element)]
        blocks = self.blocks(element.children)
        if blocks and re.fullmatch("h[1-6]", tag):
            return ["#" * int(tag[1]) + " " + blocks[0].replace("\n", " "), *blocks[1:]]
        if blocks and tag in ("blockquote", "dd"):
            margin = "> " if tag == "blockquote" else "  "
            return [self._indented("\n\n".join(blocks), margin, margin)]
        return blocks

    def _list(self, element: Element) -> str:
        items, number = [], _number(element, "start", 1)
        for child in element.children:
            text = "\n".join(self.blocks([child]))
            if isinstance(child, Element) and child.tag == "li":
                number = _number(child, "value", number)
                bullet = f"{number}. " if element.tag == "ol" else "- "
                number += -1 if "reversed" in element.attributes else 1
            else:
                bullet = "  "
            if text:
                items.append(self._indented(text, bullet, " " * len(bullet)))
        return "\n".join(items)

    def _indented(self, text: str, first: str, others: str) -> str:
        self._call.budget.check_size(len(text) + len(others) * text.count("\n"))
        return first + "\n".join(line.rstrip() for line in text.replace("\n", "\n" + others).split("\n"))

    def _table(self, table: Element) -> list[str]:
        strays: list[Element | str] = []
        rows = [list(_parts(row, ("td", "th"), strays)) for row in _parts(table, ("tr",), strays)]
        cells = [cell for row in rows for cell in row]
        if len(cells) <= len(rows) or any(map(_is_layout, cells)):
            return self.blocks([*strays, *cells])
        grid: list[list[str]] = []
        spanning: dict[int, tuple[int, str]] = {}  # by column: the last row that a cell reaches, and its text
        size = 0
        for number, row in enumerate(rows):
            self._call.tick()
            taken = {column: text for column, (_, text) in spanning.items()}
            column = 0
            for cell in row:
                text = " ".join(self.blocks(cell.children)).replace("\n", " ").replace("|", "\\|")
                while column in taken:
                    column += 1
                for _ in range(min(max(_number(cell, "colspan", 1), 1), WIDEST_SPAN)):
                    spanning[column] = number + _number(cell, "rowspan", 1) - 1, text
                    taken[column], column, text = text, column + 1, ""
                self._call.budget.check_size(ELEMENT_BYTES * column)
            spanning = {column: span for column, span in spanning.items() if span[0] > number}
            line = [taken.get(column, "") for column in range(max(taken, default=-1) + 1)]
            self._call.budget.check_size(size := size + 8 * len(line) + sum(map(len, line)))
            if any(line):
                grid.append(line)
        if grid:
            width = max(map(len, grid))
            grid[:1] = [grid[0] + [""] * (width - len(grid[0])), ["---"] * width]
        return [*self.blocks(strays), "\n".join(f"| {' | '.join(line)} |" for line in grid)]


def _paragraph(run: list[str]) -> str:
    lines = BLANKS.sub(" ", "".join(run)).split(BREAK)
    return re.sub("\n{3,}", "\n\n", "\n".join(map(str.strip, lines)).strip())


def _texts(element: Element) -> Iterator[str]:
    for child in element.children:
        if isinstance(child, str):
            yield child
        else:
            yield from _texts(child)
            yield "\n" if child.tag in ("br", "div", "p") else ""


def _parts(element: Element, tags: tuple[str, ...], strays: list[Element | str]) -> Iterator[Element]:
    """A table's rows or a row's cells. What else it holds goes to `strays`."""
    for child in sorted(element.children, key=lambda child: isinstance(child, Element) and child.tag == "tfoot"):
        if isinstance(child, Element) and child.tag in tags:
            yield child
        elif isinstance(child, Element) and child.tag in ("thead", "tbody", "tfoot", "form"):
            yield from _parts(child, tags, strays)
        else:
            strays.append(child)


def _is_layout(element: Element) -> bool:
    """Whether a cell holds what cannot be put on one line."""
    inner = (child for child in element.children if isinstance(child, Element))
    return any(child.tag in ("table", "pre", "h1", "h2") or _is_layout(child) for child in inner)


def _number(element: Element, attribute: str, default: int) -> int:
    text = (element.attributes.get(attribute) or "").strip()
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def _decode(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    declared = CHARSET.search(data, 0, 4096)
    name = declared[1].decode().lower() if declared else "utf-8"
    try:
        return data.decode("utf-8-sig")  # a page that was saved again often keeps its old declaration
    except UnicodeDecodeError:
        try:
            name = "utf-8" if name.startswith("utf-16") else name  # or it could not have been read as ASCII
            return data.decode("cp1252" if name in WESTERN or not declared else name, "replace")
        except (LookupError, UnicodeError):
            raise Failure(f"the page is in an unknown encoding: {name}") from None


@verb(
    "html2text",
    "Print the text, tables and links of HTML",
    Option("--ignore-links", help="leave out the links' URLs"),
    Option("--ignore-images", help="leave out the images"),
    Option("--base", value="URL", default="", help="make links absolute, for a page that came from URL"),
    Option("-b", "--body-width", value="0", convert=["0"].index, help="lines are never wrapped"),
)
def html2text(call: Call) -> int:
    for source in call.inputs():
        call.budget.check_size(COPIES * len(page := source.read()))
        root, base = parse(_decode(page).replace("\r\n", "\n"), call.budget)
        if blocks := Writer(call, base).blocks([root]):
            call.print("\n\n".join(blocks))
    return call.status
