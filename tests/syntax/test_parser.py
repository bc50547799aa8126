from pathlib import Path

import pytest

from tests.recorded import read_table
from vcli.syntax import ParseError, is_incomplete, parse, pipeline_stages
from vcli.syntax.printer import function_text, one_line

TABLES = sorted((Path(__file__).parent.parent / "shell" / "cases").glob("*.cases"))


@pytest.mark.parametrize(
    "text",
    ["echo 'a", 'echo "a', "echo $(a", "echo ${a", "a |", "a &&", "a \\", "if a; then", "for x", "case a in", "a=(1",
     "f() {", "cat <<E", "cat <<E\nbody", "[[ a &&", "((1 +", "echo done\nwhile a; do"],
)  # fmt: skip
def test_text_that_more_lines_could_finish(text):
    assert is_incomplete(text)


@pytest.mark.parametrize("text", ["", "# it's", "a &", "a\\\\", "cat <<E\nE", "fi", "a >", "a | | b", "a; b\nc"])
def test_text_that_is_finished_or_past_mending(text):
    assert not is_incomplete(text)


def test_the_stages_of_a_pipeline_are_located():
    text = "x=1 grep 'a|b' f | { cat; } |& wc -l;\n"
    stages = [(word, text[start:end]) for word, start, end in pipeline_stages(text)]
    assert stages == [("grep", "x=1 grep 'a|b' f"), (None, "{ cat; }"), ("wc", "wc -l")]


@pytest.mark.parametrize("text", ["a; b", "a && b", "a\nb", "a &", "it's", ""])
def test_other_text_has_no_stages(text):
    assert pipeline_stages(text) is None


def test_an_error_names_its_line():
    with pytest.raises(ParseError, match="unexpected token `done'") as caught:
        parse("a\nb 'c\nd'\ne; done\nf")
    assert (caught.value.line, caught.value.context, caught.value.incomplete) == (4, "e; done", False)


def test_a_list_is_shown_on_one_line():
    (command,) = parse("if a;then b|c;fi  >f;{ d&&e;};(f)")
    assert one_line(command) == "if a; then\n    b | c;\nfi > f; { d && e; }; ( f )"


def shape(node):
    """The tree without its positions and its text, and with each `elif` as a nested `if`."""
    if isinstance(node, list | tuple):
        return [shape(item) for item in node]
    if node is None or isinstance(node, str | bool):
        return node
    kind = type(node).__name__
    if kind == "If":
        first, *rest = node.branches
        return shape([first, type(node)(rest, node.otherwise) if rest else node.otherwise])
    if kind == "Group":
        return shape(node.body)
    if kind == "Redirect":
        return [node.operator.replace("<&", ">&"), shape(node.body if "<<" in node.operator[:3] else node.target)]
    if kind == "ArithmeticFor":
        return [[clause.text.strip() or "1" for clause in node.clauses], shape(node.body)]
    fields = {field for base in type(node).__mro__[:-1] for field in base.__slots__} - {"line", "spans"}
    return [kind, *[shape(getattr(node, field)) for field in sorted(fields) if field != "text" or len(fields) == 1]]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
@pytest.mark.slow
def test_a_printed_function_parses_back_to_itself(table):
    for case in read_table(table):
        if "<<E)" in case.script:
            continue  # the body lies outside the substitution, whose text is printed as it was written
        try:
            (function,) = parse(f"f() {{ {case.script}\n}}")
        except (ParseError, ValueError):
            continue  # a case about a syntax error
        assert shape(parse(function_text(function))) == shape([function]), case.script
