"""Where yq parts from the real one on purpose: `-i` keeps the layout, and what it cannot do right it refuses."""

import pytest

from vcli import Shell

CONFIG = """\
# Top

name:   'app'    # aligned

ports:
- 80   # http
# - 81
- 443

env:
    # why
    A: 1

    B: [ x,  y ]
"""
ANCHORS = "base: &b\n  k: 1  # one\nuse: *b\nmix:\n  <<: *b\n  j: 2\n"
PROJECT = '[a]\nversion = "1"  # same\n\n# About b\n[b]\nversion = "1"\nl = [\n    "x",\n]\n'
POM = "<p n='1'><!-- <v>1</v> -->\n\t<d><v>1</v></d><d><v>1</v></d></p>"
PACKAGE = '{\n    "a": [1,2],\n    "b": {\n        "c": 1.0\n    }\n}'


def run(arguments, text, name="f.yaml"):
    shell = Shell({f"/home/user/{name}": text})
    return shell.run(f"yq {arguments} {name}"), shell.fs.read_text(name)


@pytest.mark.parametrize(
    "text, expression, old, new",
    [
        (CONFIG, ".", "", ""),
        (CONFIG, '.name = "it"', "'app'", "'it'"),
        (CONFIG, '.name = "a\\nb"', "  'app'    # aligned", "|- # aligned\n    a\n    b"),
        (CONFIG, '.name = {"a": [1]}', "  'app'    # aligned", "# aligned\n    a:\n    - 1"),
        (CONFIG, '(.name | key) = "id"', "name", "id"),
        (CONFIG, '.env |= with_entries(.key |= sub("A"; "a"))', "A:", "a:"),
        (CONFIG, ".ports += 8", "- 443\n", "- 443\n- 8\n"),
        (CONFIG, ".ports = [1] + .ports", "- 80", "- 1\n- 80"),
        (CONFIG, ".ports[0] = 443", "- 80", "- 443"),
        (CONFIG, "del(.ports[0])", "- 80   # http\n", ""),
        (CONFIG, "del(.env.B)", "\n    B: [ x,  y ]\n", ""),
        (CONFIG, "del(.name)", "name:   'app'    # aligned\n\n", ""),
        (CONFIG, '.env.B += "z" | .env.C = "no"', "y ]\n", 'y,  z ]\n    C: "no"\n'),
        (CONFIG, "del(.env.B[0])", "x,  ", ""),
        ("\ufeff" + CONFIG.replace("\n", "\r\n"), ".env.A = [2]", "A: 1", "A:\r\n    - 2"),
        ("a: 1", ".b = 2", "1", "1\nb: 2"),
        ("a: 1", ".a = 2, .b = 3, .c = 4", "1", "2\nb: 3\nc: 4"),  # the real one writes the document twice
        ("# only\n", ".a = 1", "\n", "\na: 1\n"),
        ("a: []  # c\nb:\n", '.a += "x" | .b = 1', "[]  # c\nb:", "# c\n  - x\nb: 1"),
        ("- a: 1\n  b: 2\n", "del(.[0].a)", "a: 1\n  ", ""),
        ("a: !Ref x\n", '.a = "y"', "x", "y"),
        ("---\na: 1\n...\n# c\n---\na: 2\n", "select(di == 1).a = 3", "2", "3"),
        (ANCHORS, ".base.k = 5", "1", "5"),
        (ANCHORS, "(.. | select(. == 1)) = 5", "1", "5"),
        (ANCHORS, ".mix.k = 5", "j: 2\n", "j: 2\n  k: 5\n"),
        (ANCHORS, ".use.k = 5", "use: *b", "use:\n  k: 5"),
        ("a: &a {k: 1}\nb:\n  <<: *a\n", ".a.k = 5 | .b.k = 1", "1}\nb:\n  <<: *a", "5}\nb:\n  <<: *a\n  k: 1"),
        ("a: &a 1\nb: *a\n", ".a = 5, .b = 1", "1\nb: *a", "5\nb: 1"),
    ],
)
def test_yaml_in_place(text, expression, old, new):
    result, edited = run(f"-i '{expression}'", text)
    assert (result.stderr, edited) == ("", text.replace(old, new, 1))


@pytest.mark.parametrize(
    "name, text, expression, old, new",
    [
        ("f.json", PACKAGE, '.a[0] = "x"', "[1,", '["x",'),
        ("f.json", PACKAGE, '.b.d = {"e": null}', "1.0", '1.0,\n        "d": {\n            "e": null\n        }'),
        ("f.json", PACKAGE, "del(.a)", '"a": [1,2],\n    ', ""),
        ("f.jsonl", '{"a":1}\n{"a":2}\n', ".a |= . * 2", '1}\n{"a":2', '2}\n{"a":4'),
        ("f.toml", PROJECT, '.b.version = "2"', '"1"\nl', '"2"\nl'),
        ("f.toml", PROJECT, ".a.n = 1", "same\n", "same\nn = 1\n"),
        ("f.toml", PROJECT, '.b.l += "y"', '"x",', '"x",\n    "y",'),
        ("f.toml", PROJECT, ".c.d = true", ",\n]\n", ",\n]\n\n[c]\nd = true\n"),
        ("f.toml", PROJECT, "del(.b.version)", 'version = "1"\nl', "l"),
        ("f.toml", 'l = [\n  "a",  # why\n  "b",\n]\n', '.l += "c"', '"b",', '"b",\n  "c",'),
        ("f.toml", 'l = [ "a", "b" ]\n', '.l[1] = "c"', "b", "c"),
        ("f.toml", "[[t]]\nn=1\n[[t]]\nn=1 # c\n", ".t[1].n = 2", "1 #", "2 #"),
        ("f.xml", POM, '.p.d[1].v = "2 & 3"', "<v>1</v></d></p>", "<v>2 &amp; 3</v></d></p>"),
        ("f.xml", POM, ".p.+@n = 2", "'1'", "'2'"),
        ("f.csv", "a,b\r\n007,x\r\n", '.[0].b = "y,z"', "x", '"y,z"'),
        ("f.xml", "<a>\n  <b>1</b>\n</a>\n", ".a.b = 2", "1", "2"),
    ],
)
def test_other_formats_in_place(name, text, expression, old, new):
    result, edited = run(f"-i '{expression}'", text, name)
    assert (result.stderr, edited) == ("", text.replace(old, new, 1))


@pytest.mark.parametrize(
    "name, text, arguments, said",
    [
        ("f.yaml", ANCHORS, "-i 'del(.base)'", "unknown anchor"),
        ("f.yaml", ANCHORS, "-i 'del(.mix.k)'", "comes from a merge"),
        ("f.yaml", "a: [1, # one\n 2]\n", "-i 'del(.a[0])'", "comments"),
        ("f.yaml", CONFIG, "-i 'select(.none)'", "no result"),
        ("f.yaml", CONFIG, "-i -o json .", "comments would be lost"),
        ("f.yaml", CONFIG, "-i .a=1 f.yaml", "once for each"),
        ("f.yaml", "a: 1\r\nb: 2\n", "-i .a=2", "line endings"),
        ("f.yaml", "a: 1\n---\na: [\n", "-i .a=2", "line 4"),
        ("f.xml", "<a><!-- c --><b>1</b></a>", "-i .a.c=2", "comments"),
        ("f.toml", PROJECT, "-i .a.version=null", "cannot hold null"),
        ("f.yaml", CONFIG, "'.name style=\"double\"'", "style is not supported"),
        ("f.yaml", CONFIG, "'.name | line_comment'", "line_comment"),
        ("f.yaml", CONFIG, "'.name > 1'", "cannot compare"),
        ("f.yaml", "a: 1\na: 2\n", ".", "twice"),
        ("f.yaml", "a: {{ b }}\n", ".", "template"),
        ("f.yaml", "a:\n\tb: 1\n", ".", "line 2"),
        ("f.yaml", "a: b: c\n", ".", "needs quotes"),
        ("f.yaml", "a: &a [*a]\n", ".", "its own anchor"),
        ("f.yaml", "a: .inf\n", "-o json .", "JSON cannot hold"),
        ("f.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', ".", "entity b"),
        ("f.csv", "a,b\n1\n", ".", "line 2"),
        ("f.csv", "a;b\n1;2\n", ".[].a", "--csv-separator ';'"),
        ("f.csv", "a\tb\n1\t2\n", ".[].a", "--csv-separator '\\t'"),
    ],
)
def test_refusals_change_nothing(name, text, arguments, said):
    result, after = run(arguments, text, name)
    assert (result.status, result.stdout, after) == (1, "", text) and said in result.stderr


@pytest.mark.parametrize(
    "text, arguments, output",
    [
        (ANCHORS, "'explode(.) | .base.k = 5 | del(.mix)'", "base:\n  k: 5 # one\nuse:\n  k: 1 # one\n"),
        (ANCHORS, "'.base.k = 5 | [.use.k, .mix.k]'", "- 5\n- 5\n"),
        ("a: 1\n---\na: &a 2\nb: *a\n", "'.c = 3 | select(.b)'", "a: &a 2\nb: *a\nc: 3\n"),
        (ANCHORS, ".mix", "k: 1\nj: 2\n"),
        (ANCHORS, "'.mix | keys'", "- k\n- j\n"),
        ("a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc: {y: 3, <<: [*a, *b]}", "-oj -I0 .c", '{"y":3,"x":1}\n'),
        ("a: 2", "'.a * 3 + 1, .a+1, 10-2-3'", "7\n3\n5\n"),
        ("- {a: 1}\n- {a: 2, off: true}", "'.[] | select(.off | not) | .a'", "1\n"),
        ("a: xy", "'if .a | startswith(\"x\") then {b: .a} else empty end'", "b: xy\n"),
        (
            "a: [0x10, 1_000, 1.10, +1, .5, 12345678901234567890]",
            "-oj -I0 .a",
            "[16,1000,1.10,1,0.5,12345678901234567890]\n",
        ),
        ('a: "$(x) \'"', "-o shell .", "a='$(x) '\"'\"''\n"),
    ],
)
def test_values(text, arguments, output):
    result, _ = run(arguments, text)
    assert (result.stderr, result.stdout) == ("", output)


def test_a_code_in_a_table_keeps_its_digits():
    codes = ["01234", "+4712345678", "0x10", "1_0", "00.5", "0" + "9" * 20]
    text = "a,b\n" + "".join(f"{code},0.5\n \n" for code in codes)
    assert run("-oj '.[].a'", text, "f.csv")[0].stdout == "".join(f'"{code}"\n' for code in codes)
    assert run("-oj '.[0] | .a + .b'", text, "f.csv")[0].stdout == "1234.5\n"


@pytest.mark.parametrize("other", [b"e", b"\xe9"])
def test_xml_stays_in_the_encoding_that_it_declares(other):
    data = b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>\n  <b>%s</b>\n  <c>x</c>\n</a>\n' % other
    shell = Shell({"/f.xml": data})
    assert "was not changed" in shell.run("""yq -i '.a.c = "é"' /f.xml""").stderr
    assert shell.run("""yq -i '.a.c = "y"' /f.xml""").stderr == ""
    assert shell.fs.read_bytes("/f.xml") == data.replace(b">x<", b">y<")


@pytest.mark.parametrize("level", ["[*a{0}, *a{0}, *a{0}]", "{{<<: *a{0}, x{0}: *a{0}, y{0}: *a{0}}}"])
@pytest.mark.parametrize("arguments", ["-o json .", "'explode(.)'", "'[..] | length'", "-i '.b = .a40 | .c = 1'"])
def test_aliases_cannot_blow_up(level, arguments):
    text = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {level.format(n)}\n" for n in range(40))
    assert run(arguments, text)[0].limit == "value_bytes"


def test_nesting_past_the_limit_is_named():
    assert run(".", "[" * 100_000)[0].limit == "depth"
