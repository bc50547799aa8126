"""The ways that grep, sed and the text filters take for large input give what their plain ways give."""

import random
from shlex import quote

import pytest

from tests.random_text import SEEDS, lines, pattern
from tests.verbs.test_against_gnu import sed_command, sort_key, two_files
from vcli import Shell
from vcli.core import streams
from vcli.lib.regex import lines as line_matching
from vcli.verbs.grep import search
from vcli.verbs.grep.printer import Printer
from vcli.verbs.grep.search import Search
from vcli.verbs.sed import run as sed_run
from vcli.verbs.text import common, cut, sort, sort_keys, tabs, uniq, wc
from vcli.verbs.text import fields as field_picking
from vcli.verbs.text.sort_keys import Key

pytestmark = pytest.mark.parametrize("seed", SEEDS)


def assert_same(scripts, files, monkeypatch, *changes):
    """Each of `changes` is an object, the name of one of its attributes, and another value for it."""

    def answers():
        shell = Shell(files=files, cwd="/")
        return [(result.stdout_bytes, result.stderr, result.status) for result in map(shell.run, scripts)]

    before = answers()
    for change in changes:
        monkeypatch.setattr(*change)
    for script, one, other in zip(scripts, before, answers(), strict=True):
        assert one == other, script
    assert any(stdout for stdout, _, _ in before)


def table(rng, count, ragged):
    cells = ["", "1", "10", "-2", "2.5", "a", "B", "é", " b", "3K"]
    width = rng.randint(2, 10)
    rows = [rng.choices(cells, k=rng.randint(1, 10) if rng.random() < ragged else width) for _ in range(count)]
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.slow
def test_sed_by_block(seed, monkeypatch):
    rng = random.Random(seed)
    actions = ["d", "!d", "p", "s/a/x/", "!s/.$//", "a A", "!i I", "c C"]
    commands = [
        f"s/{pattern(rng, 1)}/{rng.choice(['', 'x', '<&>'])}/{rng.choice(['', *'gp23', '2p', '2g'])}"
        for _ in range(100)
    ]
    commands += [f"s/{rng.choice('ab.')}/x/2p" for _ in range(20)]
    commands += [f"/{pattern(rng, 0)}/{rng.choice(actions)}" for _ in range(70)]
    commands += [f"{rng.randint(0, 9)}~{rng.randint(1, 4)}{rng.choice(actions)}" for _ in range(50)]
    commands += [command for _ in range(300) if "D" not in (command := sed_command(rng))]
    commands += [f"{rng.randint(1, 40)}{rng.choice(['q', 'd', ',30d', ',/b/p', '!d', ',+9=', 'N'])}" for _ in range(80)]
    scripts = ["\n".join([*rng.sample(commands, rng.choice([1, 1, 2])), ":end"]) for _ in range(250)]
    scripts = [f"(sed -E {rng.choice(['', '-n'])} {quote(script)}; cat) <{rng.choice('fg')}" for script in scripts]
    files = {"/f": "\n".join(lines(rng, 40)), "/g": "\n".join(lines(rng, 40, "aabbc 1")) + "\n"}
    assert_same(scripts, files, monkeypatch, (sed_run, "LARGE_BLOCK", 0), (streams, "BLOCK", 40 << seed % 3))


def test_sed_replaces_a_word(seed):
    rng = random.Random(seed)
    shell = Shell({"/f": "\n".join(lines(rng, 20, "aab "))}, cwd="/")
    for _ in range(30):
        word, rest = rng.choice(["a", "aa", "b a"]), f"/{rng.choice(['', 'a', 'xyz'])}/{rng.choice(['', 'g'])};t;d"
        one, other = (shell.run(f"sed -E 's/{regex}{rest}' f").stdout for regex in (word, f"({word})"))
        assert one == other


def test_grep_across_blocks(seed, monkeypatch):
    rng = random.Random(seed)
    flags = ["-n", "-b", "-o", "-v", "-c", "-i", "-w", "-A2", "-B3", "-C1", "-m9"]
    scripts = [f"grep -E {' '.join(rng.sample(flags, 2))} -e {quote(pattern(rng, 1))} f" for _ in range(100)]
    assert_same(scripts, {"/f": "\n".join(lines(rng, 300))}, monkeypatch, (streams, "BLOCK", 50), (search, "BLOCK", 50))


def test_grep_cuts_out_sparse_context(seed, monkeypatch):
    rng = random.Random(seed)
    flags = ["-n", "-v", "-o", "-x", "-A2", "-B3", "-m9", "--color=always"]
    scripts = [f"grep -EC1 {' '.join(rng.sample(flags, 2))} -e {quote(pattern(rng, 1))} f" for _ in range(60)]
    monkeypatch.setattr(streams, "BLOCK", 90)
    monkeypatch.setattr(search, "BLOCK", 90)
    monkeypatch.setattr(line_matching, "_NARROW", 0)
    monkeypatch.setattr(line_matching, "LARGE", 0)
    files = {"/f": "\n".join(lines(rng, 100, "abcA 1-" + "xyz" * 9))}
    assert_same(scripts, files, monkeypatch, (line_matching.LineMatcher, "spans", lambda *_: None))


def test_grep_many_lines_at_once(seed, monkeypatch):
    rng = random.Random(seed)
    flags = ["-n", "-H", "-o", "-oi", "-v", "-Z", "-A2", "-B3", "-C1", "-m9", "--no-group-separator"]
    scripts = [f"grep -E {' '.join(rng.sample(flags, 3))} -e {quote(pattern(rng, 1))} %f" for _ in range(100)]
    assert_same(scripts, {"/%f": "\n".join(lines(rng, 50))}, monkeypatch, (Printer, "plain", False))


def test_grep_at_a_glance(seed, monkeypatch):
    rng = random.Random(seed)
    flags = ["-l", "-L", "-c", "-v", "-i", "-x", "-w", "-q", "-I", "-m1", "-z", "-n"]
    patterns = [rng.choice([pattern(rng, 0), "ab", "é", "a b", ""]) for _ in range(150)]
    scripts = [f"grep -rE {' '.join(rng.sample(flags, 2))} -e {quote(text)} d" for text in patterns]
    files = {
        f"/d/{name}": "\n".join(lines(rng, rng.randint(0, 4))) + rng.choice(["", "\n", "\0"]) for name in range(15)
    }
    assert_same(
        scripts,
        files,
        monkeypatch,
        (Search, "run_on", lambda search, data: search.run_blocks(filter(None, [data]), None)),
    )


def test_cut_by_block(seed, monkeypatch):
    rng = random.Random(seed)
    files = {f"/{name}": table(rng, 200, rng.choice([0, 0, 0.005, 0.5])) for name in range(10)}
    lists = ["1", "2", "3", "2-", "-2", "1,3", "2,4-", "1,2", "2-3,5", "9"]
    scripts = [
        f"cut -d, -f{fields} {flag} {name}" for fields in lists for name in files for flag in ("", "--complement")
    ]
    monkeypatch.setattr(field_picking, "LARGE", 0)
    assert_same(scripts, files, monkeypatch, (cut, "picked_lines", lambda *_: None))


@pytest.mark.parametrize("shortcut", ["_has_many_repeats", "_has_few_values"])
@pytest.mark.parametrize("is_taken", [True, False])
def test_sort_by_block_and_by_counting(seed, shortcut, is_taken, monkeypatch):
    rng = random.Random(seed)
    files = {f"/{name}": table(rng, 20, rng.choice([0, 0.1])) * 3 for name in range(5)}
    scripts = [
        f"sort {rng.choice(['', '-t,', '-t,'])} {rng.choice(['', '-u', '-r', '-s'])} {keys} {rng.choice(list(files))}"
        for keys in (" ".join(sort_key(rng) for _ in range(rng.randint(0, 2))) for _ in range(100))
    ]
    monkeypatch.setattr(field_picking, "LARGE", 0)
    monkeypatch.setattr(sort, "FEW", 1000)
    monkeypatch.setattr(sort_keys, "FEW", 1000)
    by_line = (Key, "_texts", lambda key, texts, end: key.texts_by_line(texts))
    assert_same(
        scripts,
        files,
        monkeypatch,
        by_line,
        (sort, "BATCH", 59),
        (sort, "RUN", 4),
        (sort, "FEW", 0),
        (sort_keys, "FEW", 0),
        (sort, shortcut, lambda *_: is_taken),
    )


def test_uniq_by_long_runs(seed, monkeypatch):
    rng = random.Random(seed)
    runs = [
        [f"{rng.choice(['a', 'A', 'aa', ''])}\n" * rng.choice([1, 2, 7, 64, 300]) for _ in range(20)] for _ in range(8)
    ]
    files = {f"/{name}": "".join(parts) + rng.choice(["", "a"]) for name, parts in enumerate(runs)}
    scripts = [f"uniq {flags} {name}" for name in files for flags in ("-c", "-ci", "-u", "-d -w1")]
    assert_same(scripts, files, monkeypatch, (uniq, "_LARGE", 0), (streams, "BLOCK", 500))


def test_filters_across_blocks(seed, monkeypatch):
    rng = random.Random(seed)
    text = "\n".join(lines(rng, 300, "aab é\t", 2)) + rng.choice(["", "\n"])
    filters = ["uniq -c", "uniq -D", "uniq -u -w1", "cat -sn", "nl", "paste - -", "paste -sd,+", "rev", "tac", "wc -L"]
    filters += ["fold -w1", "expand", "cut -c2-", "sort", "upper", "wc -w"]
    scripts = [f"{command} < f" for command in filters]
    assert_same(scripts, {"/f": text}, monkeypatch, (streams, "BLOCK", 7), (wc, "LARGE", 0))


def test_two_files_across_blocks(seed, monkeypatch):
    scripts, files = two_files(random.Random(seed))
    assert_same(scripts, {f"/{name}": text for name, text in files.items()}, monkeypatch, (streams, "BLOCK", 9))


def test_numbers_by_the_hundred(seed):
    rng = random.Random(seed)
    for _ in range(60):
        start, width = rng.choice([-250, 0, 1, 100, 950, 99_801]), rng.randint(1, 7)
        numbers = range(start, start + rng.randrange(900), rng.choice([1, 1, 2]))
        assert common.each_number(numbers, width, b"%\n") == b"".join(b"%*d%%\n" % (width, n) for n in numbers)


def test_filters_a_block_at_once(seed, monkeypatch):
    """A block that is too long goes the plain way."""
    rng = random.Random(seed)
    files = {f"/{name}": "\n".join(lines(rng, 20, rng.choice(["ab é", "ab\t"]), 30)) + "\n" for name in range(6)}
    filters = ["expand", "expand -t3", "fold -w1", "fold -w7", "fold -b -w10"]
    assert_same([f"{command} {name}" for command in filters for name in files], files, monkeypatch, (tabs, "BLOCK", 0))
    for name in files:
        for command, plain in {
            "nl -s%": "nl -s% -bp.",
            "cat -n": "nl -bp^",
            "nl -ba": "nl -bp^",
            "cat -b": "nl -bp. | sed 's/^ *$//'",
        }.items():
            one, other = (Shell(files).run(f"<{name} {script}").stdout for script in (command, plain))
            assert one == other != ""
