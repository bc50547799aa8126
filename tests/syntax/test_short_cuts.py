"""Each short cut in the parser gives the tree that the general path gives, on seeded random text."""

import random

from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError

PIECES = [
    *'ab1_ \n"""\'\'$$\\{}();;<>&&||#é\t*=',
    "$a",
    "${b}",
    "$1",
    "\\\n",
    "cat <<a\n",
    "cat <<'a'\n",
    "\na\n",
    "a)",
    "  ",
    "| ",
    " \\\n",
    "> ",
    "( ",
    "; ",
    "x=(",
    "[a]=",
    "${a[",
    "]}",
    "$(",
]


class GeneralParser(Parser):
    scan_word = Parser.scan_any_word
    scan_subscript = Parser.scan_any_subscript
    _document_text = Parser._document_by_lines

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.marks = b""


def shape(node):
    if isinstance(node, list | tuple):
        return list(map(shape, node))
    slots = [slot for kind in type(node).__mro__ for slot in getattr(kind, "__slots__", ())]
    return [type(node).__name__, *[shape(getattr(node, slot)) for slot in slots]] if slots else node


def parsed(parser):
    try:
        return shape(list(iter(parser.next_command, None))), parser.warnings
    except ParseError as error:
        return str(error), error.line


def test_easy_tokens_words_and_documents_parse_as_any_others():
    rng = random.Random(1)
    for _ in range(4000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 8)))
        text = rng.choice(["{}", 'echo "{}"', "x={}"]).format(text)
        assert parsed(Parser(text)) == parsed(GeneralParser(text)), text
