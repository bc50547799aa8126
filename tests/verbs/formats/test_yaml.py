"""The YAML reader and writers, on seeded random documents and on the files of real packages."""

import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from tests.verbs.formats.yaml_judge import ours, theirs, typed
from vcli import Shell
from vcli.verbs.yq.scanner import YamlError

ROUNDS = int(os.environ.get("VCLI_FUZZ", "1"))
PIECES = [*"ab1 \n\t:#-'\"[]{},&*!|>%@?\\é\x85\x7f", ": ", " #", "true", "~", "1e3", "0x1", "---", "<<", "\n\n", "\n "]
SPELLINGS = [
    "a", "b c", "1", "-2.50", "0o17", "1e3", ".inf", "true", "~", "", "a:b", "a#b", "-x", "'it''s'", '"\\t\\u00e9"',
    "'a\n@b\n\n@c'", '"a \\\n@b  \n@c"', "a\n@b\n\n@c", "!t v", "!!str 1", "[]", "{}", "[a, 'b', {c: 1}]",
    "{a: [1], b: }", "[\n@a, #\n@b\n@]", "|\n@a\n@ b\n\n@# c", ">-\n@a\n@b\n\n@ c\n@d", "|+\n@a\n", ">\n\n@a",
]  # fmt: skip


def random_value(chance, depth=2):
    kind = chance.choice(["text", "text", "other", "list", "map"][: 5 if depth else 3])
    if kind == "text":
        return "".join(chance.choices(PIECES, k=chance.randrange(4)))
    if kind == "other":
        return chance.choice([None, True, 0, -7, 2.5])
    members = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return members if kind == "list" else {str(random_value(chance, 0)): member for member in members}


def random_block(chance, column=0, depth=2, is_list=False):
    lines = []
    for number in range(chance.randrange(1, 4)):
        lines += chance.choices([[], [""], [" " * chance.randrange(column + 1) + "# above"]], [4, 1, 1])[0]
        head = " " * column + ("-" if is_list else chance.choice([f"k{number}:", f"'k {number}' :"]))
        if depth and chance.random() < 0.5:
            inner_is_list = chance.random() < 0.5
            step = chance.choice([0 if inner_is_list and not is_list else 2, 2, 4])
            inner = random_block(chance, column + step, depth - 1, inner_is_list)
            is_compact = is_list and inner[column + step : column + step + 1] not in ("", "#") and inner[:1] == " "
            lines.append(
                head + inner[column + 1 :]
                if is_compact and not inner[: column + step].strip(" ")
                else f"{head}\n{inner}"
            )
        else:
            spelling = chance.choice(SPELLINGS).replace("@", " " * (column + 2))
            lines.append(f"{head} {spelling}" + "  # beside" * ("\n" not in spelling and chance.random() < 0.3))
    return "\n".join(lines)


def random_path(chance, value):
    path = []
    while isinstance(value, (dict, list)) and value and (not path or chance.random() < 0.7):
        path.append(chance.choice(list(value) if isinstance(value, dict) else range(len(value))))
        value = value[path[-1]]
    return path


def yq(arguments, text, **env):
    shell = Shell({"/f.yaml": text}, env=env)
    return shell.run(f"yq {arguments} /f.yaml"), shell.fs.read_text("/f.yaml")


def test_any_value_is_read_back_as_it_was_written():
    chance = random.Random(1)
    values = [[random_value(chance)] for _ in range(400 * ROUNDS)]
    result, _ = yq("-p json '.[] | split_doc'", json.dumps(values))
    assert typed(ours(result.stdout)) == typed(values)


def test_a_document_is_printed_with_its_values_and_comments():
    chance = random.Random(2)
    for _ in range(60 * ROUNDS):
        text = random_block(chance) + "\n"
        printed = yq(chance.choice(["", "-P", "-I4", "-c"]) + " .", text)[0].stdout
        assert typed(ours(printed)) == typed(ours(text)), text
        assert sorted(re.findall("# (above|beside)", printed)) == sorted(re.findall("# (above|beside)", text)), text


def test_an_edit_in_place_changes_that_value_alone():
    chance, refused, rounds = random.Random(3), 0, 150 * ROUNDS
    for _ in range(rounds):
        text = random_block(chance) + chance.choice(["\n", "\n", ""])
        (wanted,), new = ours(text), random_value(chance, 1)
        *above, last = path = random_path(chance, wanted)
        parent = wanted
        for key in above:
            parent = parent[key]
        old, action = parent[last], chance.choice(["set", "delete", "add"])
        if action == "delete":
            del parent[last]
        elif action == "add" and isinstance(parent, list):
            path[-1] = len(parent)
            parent.append(new)
        else:
            path[-1] = last if action == "set" else "new"
            parent[path[-1]] = new
        call = "delpaths([env(P)])" if action == "delete" else "setpath(env(P); env(V)[0])"
        result, edited = yq(f"-i '{call}'", text, P=json.dumps(path), V=json.dumps([new]))
        if result.status:
            refused += 1
            assert edited == text and "was not changed" in result.stderr, text
            continue
        assert typed(ours(edited)) == typed([wanted]), (text, path)
        if action == "add" or (parent and not isinstance(old, (dict, list))):
            assert edited.count("# above") == text.count("# above"), (text, path)
        if action == "add" and "[" not in text and "{" not in text:
            rest = iter(edited.split("\n"))
            assert all(line in rest for line in text.split("\n")), (text, path)
    assert refused < rounds / 15


def test_damaged_text_is_read_or_refused():
    chance = random.Random(4)
    for _ in range(800 * ROUNDS):
        text = list(random_block(chance, depth=1))
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(["", *PIECES])
        try:
            assert ours("".join(text))
        except YamlError as error:
            assert re.match(r"line \d+: ", str(error))


@pytest.mark.slow
def test_random_documents_have_the_values_that_a_yaml_library_gives():
    pytest.importorskip("ruamel.yaml")
    chance = random.Random(5)
    for _ in range(400 * ROUNDS):
        text = random_block(chance) + "\n"
        assert typed(ours(text)) == typed(theirs(text)), text
    values = [[random_value(chance)] for _ in range(400 * ROUNDS)]
    assert typed(theirs(yq("-p json '.[] | split_doc'", json.dumps(values))[0].stdout)) == typed(values)


@pytest.mark.slow
def test_the_files_of_real_packages():
    """Each one that the library reads is read alike or refused, and can be edited without another change."""
    pytest.importorskip("ruamel.yaml")
    if not (folder := os.environ.get("VCLI_TEST_YAML")):
        pytest.skip("VCLI_TEST_YAML names no folder of YAML files: .ci/yaml.sh makes one")
    paths = sorted(path for path in Path(folder).rglob("*.y*ml") if path.is_file() and path.stat().st_size < 100_000)
    judged, refused = 0, []
    for path in paths:
        wanted = None
        with suppress(Exception):  # a template, most often
            wanted = theirs(text := path.read_bytes().decode())
        if wanted is None:
            continue
        result, _ = yq("-o json -I0 .", text)
        if result.status:
            refused.append(f"{path}: {result.stderr}")
        else:
            assert typed([json.loads(line) for line in result.stdout.split("\n")[:-1]]) == typed(wanted), path
            if all(isinstance(document, dict) for document in wanted):
                assert typed(theirs(yq(".", text)[0].stdout)) == typed(wanted), path
                result, edited = yq("-i '.vcli = [1]'", text)
                assert typed(theirs(edited)) == typed([document | {"vcli": [1]} for document in wanted]), path
                assert edited.count("#") == text.count("#"), path
        judged += 1
    print(f"{judged} judged; refused:", *refused, sep="\n")
    assert judged >= 200 and len(refused) <= judged // 50
