"""jq's fast paths against its plain ones, on seeded random input."""

import gc
import json
import random
import shlex

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli import Shell
from vcli.core import streams
from vcli.verbs.jq import inputs, output, windows

NO_JQ = missing("jq", r"jq-1\.8")
SCALARS = ["null", "true", "false", "0", "1", "2", "-1", "1.50", "1e2", '"a"', '"b"', '""', '"é,b"']
ODD_SCALARS = ["-0", "01", "nan", "NaN", "1.", "tru", "1" * 25, '"\t"', "}"]
ODD_SCALARS += [r'"\ud83d\ude00"', r'"\udc00"', r'"\\ud800"']
PATHS = ". | .a | .b | .[0] | .[-1] | .[] | .[]? | .a? | .a.b | .a[0] | .[1:] | .. | (.a, .b) | .[]?.a?".split(" | ")
BUILTINS = """length keys add sort unique min max reverse flatten tojson tostring type not to_entries paths any all
    first last empty values numbers tostream [] {} $v""".split()
FORMS = """@ | @; @ | @; @, @; [@]; {a: @, b: @}; @ + @; @ - @; @ * @; @ == @; @ < @; @ // @; @ and @; @ or @; (@)?
    if @ then @ else @ end; select(@); map(@); map_values(@); sort_by(@); group_by(@); unique_by(@); "<\\(@)>"
    # = @; # |= @; # += @; # //= @; del(#); [path(#)]; first(@); limit(2;; @); try @ catch 0; @ as $v | @; any(@)
    reduce .[]? as $v ([@];; # = @); reduce (1, [2]) as $v (.;; # += @ | # = @); reduce (.[]?, .) as $v ([];; . + [@])
    foreach (1, 2) as $v (.;; # |= @); def f(g): g | @;; f(@); walk(@); has("a"); contains(@)
    reduce ({a: {b: @}}, {a: {c: .}}, .) as $v ({};; . * $v); reduce (1, 2) as $v ({a: {a: .}};; . * .a | .b *= .)
    # *= @; max_by(@); with_entries(.value |= @)"""


def document(rng, depth, scalars=SCALARS, blank=""):
    if rng.random() > 0.35 * depth:
        return rng.choice(scalars)
    parts = [document(rng, depth - 1, scalars, blank) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.5:
        return "[" + f",{blank}".join(parts) + "]"
    return "{" + f",{blank}".join(f'"{key}":{blank}{part}' for key, part in zip("bac", parts, strict=False)) + "}"


def program(rng, depth, wrapping="({})"):
    if rng.random() > 0.45 * depth:
        return wrapping.format(rng.choice(rng.choice([PATHS, PATHS, BUILTINS, SCALARS])))
    form = rng.choice(FORMS.replace(";;", "\0").replace("\n", ";").split(";")).replace("\0", ";")
    parts = {"@": lambda: program(rng, depth - 1, wrapping), "#": lambda: f"({rng.choice(PATHS)})"}
    return wrapping.format("".join(parts[mark]() if mark in parts else mark for mark in form))


def script_for(seeds, wrapping="({})"):
    """For each seed a line, with the outputs of a random program on some random inputs."""
    lines = []
    for rng in map(random.Random, seeds):
        values = ", ".join(document(rng, 3) for _ in range(4))
        text = f'[({values}) | . as $v | [try {program(rng, 3, wrapping)} catch "failed"], .]'
        lines.append(f"jq -nc {shlex.quote(text)}")
    return "\n".join(lines)


def differences(script, first, second):
    rows = zip(script.split("\n"), first["stdout"].splitlines(), second["stdout"].splitlines(), strict=True)
    return [row for row in rows if row[1] != row[2]]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (200, 400, 600))])
def test_single_outputs_and_edits_in_place_give_what_generators_give(seed):
    script, forking = script_for(range(seed, seed + 200)), script_for(range(seed, seed + 200), "(({}), empty)")
    assert differences(script, ask_vcli(script), ask_vcli(forking)) == []


@pytest.mark.skipif(bool(NO_JQ), reason=str(NO_JQ))
@pytest.mark.slow
def test_programs_agree_with_jq():
    script = script_for(range(300))
    assert differences(script, ask_vcli(script), ask_bash(script)) == []


def test_the_json_module_reads_what_the_scanner_reads(monkeypatch):
    rng, fast = random.Random(1), inputs._fast_scanner
    for _ in range(600):
        scalars, blank = SCALARS * 3 + rng.sample(ODD_SCALARS, 2), rng.choice(["", " ", "\n", "\r\n"])
        text = rng.choice(["", " ", "\n"]).join(document(rng, 3, scalars, blank) for _ in range(4))
        shell, answers = Shell(files={"/in": text[: rng.choice([None, None, rng.randrange(len(text))])]}), []
        for scanner, block in ((fast, 1 << 16), (fast, 8), (lambda text: None, 1 << 16)):
            monkeypatch.setattr(inputs, "_fast_scanner", scanner)
            monkeypatch.setattr(streams, "BLOCK", block)
            result = shell.run("jq -c . /in")
            answers.append((result.stdout, result.stderr, result.status))
        assert answers[0] == answers[1] == answers[2], text


def test_windows_read_what_one_call_reads(monkeypatch):
    rng = random.Random(1)
    for _ in range(150):
        scalars = [*SCALARS, '"},{"', '"], ["', r'"\",\""', "12345"] * 9 + rng.sample(ODD_SCALARS, 1)
        blank, row = rng.choice(["", " ", "\n"]), document(rng, 2)
        rows = [rng.choice([row, document(rng, 3, scalars, blank)]) for _ in range(12)]
        pairs = [f'"k{rng.randrange(20)}":{blank}{row}' for row in rows]
        text = rng.choice(["[" + f",{blank}".join(rows) + "]", '{"a": {' + f"{blank},".join(pairs) + "}} [1]"])
        at = rng.randrange(4 * len(text))
        shell, answers = Shell(files={"/in": text[:at] + text[at + 1 :]}), []
        for long_text, window in ((1 << 20, 1 << 20), (0, 8), (0, 60)):
            monkeypatch.setattr(inputs, "LONG_TEXT", long_text)
            monkeypatch.setattr(windows, "WINDOW", window)
            result = shell.run("jq -c . /in")
            answers.append((result.stdout, result.stderr, result.status))
        assert answers[0] == answers[1] == answers[2], text


def test_values_written_together_are_as_those_written_alone(monkeypatch):
    rng = random.Random(1)
    for _ in range(60):
        shapes = [document(rng, 4, [*SCALARS, '"%s\x7f"', '{"%": 1}']) for _ in range(rng.randint(1, 4))]
        shell = Shell(files={"/in": "[" + ",".join(rng.choices(shapes, k=8)) + "]"})
        command, answers = f"jq {rng.choice(['', '-c', '-S', '-C', '-a --tab', '-r'])} '., .[]' /in", set()
        for many in (1, 1000):
            monkeypatch.setattr(output, "MANY", many)
            answers.add(shell.run(command).stdout)
        assert len(answers) == 1
        assert "" not in answers


def test_a_document_of_many_blocks_is_read_whole():
    rows = [{"id": number, "name": f"é{number}"} for number in range(50_000)]
    shell = Shell(files={"/in": json.dumps(rows, indent=2, ensure_ascii=False)})
    assert json.loads(shell.run("jq . /in").stdout) == rows
    assert gc.isenabled()
