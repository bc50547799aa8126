"""A page's markup to a tree of what a reader sees, with the end tags that HTML lets a writer leave out."""

from __future__ import annotations

import re
from collections import Counter
from html.parser import HTMLParser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
UNSEEN = frozenset("script style template svg iframe datalist".split())
BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol option p pre section summary table "
    "tbody td tfoot th thead title tr ul".split()
)
# A start tag: the open elements that it ends, and those past which it does not look.
ENDS = {
    "a": ("a", "td th"),
    "li": ("li", "ul ol menu td th"),
    "option": ("option", "select"),
    **dict.fromkeys(["dt", "dd"], ("dt dd", "dl td th")),
    **dict.fromkeys(["td", "th"], ("td th", "table")),
    "tr": ("tr td th caption", "table"),
    **dict.fromkeys(["tbody", "thead", "tfoot"], ("tbody thead tfoot tr td th caption", "table")),
}
PARAMETER = re.compile(r"&(?=[\w.%\[\]-]++=)")  # the library would read the &reg of &region= as a character
DEEPEST = 100  # what lies deeper is laid side by side
ELEMENT_BYTES, PIECE = 200, 1 << 18


class Element:
    __slots__ = ("attributes", "children", "tag")

    def __init__(self, tag: str, attributes: dict[str, str | None]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children: list[Element | str] = []


class _Builder(HTMLParser):
    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.open = [Element("body", {})]
        self.base = ""
        self._budget = budget
        self._counts: Counter[str] = Counter()
        self._elements = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._elements += 1
        self._budget.tick()
        self._budget.check_size(ELEMENT_BYTES * self._elements)
        if tag in BLOCKS and self._counts["p"]:
            self._end(["p"], ["td", "th"])
        if tag in ENDS:
            self._end(ENDS[tag][0].split(), ENDS[tag][1].split())
        element = Element(tag, dict(attrs))
        if tag == "base":
            self.base = element.attributes.get("href") or ""
        if len(self.open) > DEEPEST and not any(self._counts[unseen] for unseen in UNSEEN):
            self._close(DEEPEST)
        if tag not in UNSEEN:
            self.open[-1].children.append(element)
        if tag not in VOID and len(self.open) <= DEEPEST + 1:
            self.open.append(element)
            self._counts[tag] += 1

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("br", "p") and not self._counts[tag]:  # browsers supply the start tag
            self.handle_starttag(tag, [])
        if self._counts[tag]:
            self._end([tag], [] if tag == "table" else ["table"], outermost=False)

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """As browsers do. The library's own raises at a keyword that it does not know."""
        return self.rawdata.find(">", i) + 1 or -1

    def _end(self, tags: list[str], fences: list[str], outermost: bool = True) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag in fences:
                return
            if self.open[depth].tag in tags:
                self._close(depth)
                if not outermost:
                    return

    def _close(self, depth: int) -> None:
        while len(self.open) > depth:
            self._counts[self.open.pop().tag] -= 1


def parse(markup: str, budget: Budget) -> tuple[Element, str]:
    """The tree, and the URL that its links are relative to, if it says."""
    builder, markup = _Builder(budget), PARAMETER.sub("&amp;", markup)
    for start in range(0, len(markup), PIECE):
        budget.tick()
        builder.feed(markup[start : start + PIECE])
    if not builder.rawdata.startswith("<"):  # an unfinished tag shows nothing, and `close` is quadratic on it
        builder.close()
    return builder.open[0], builder.base
