"""Each quick way of matching gives what the machine gives, and none outruns the deadline."""

import random

import pytest

from tests.random_text import SEEDS, lines, pattern
from vcli.lib.regex import Regex, RegexError, blocks, compile_regex
from vcli.lib.regex import lines as line_matching
from vcli.lib.regex.blocks import BlockFinder, BlockReplacer
from vcli.lib.regex.lines import LineMatcher
from vcli.limits import Budget, LimitExceeded, Limits

PERL_ANCHORS = ("^", "$", r"\b", "(?=a)", "(?![^b])", "(?<=a)", r"(?<!\s)")
PERL_REPEATS = ("*", "+", "?", "*?", "+?", "{2}", "++")


@pytest.fixture
def budget():
    return Budget(Limits(seconds=600))


def regexes(rng, count):
    for _ in range(count):
        flavour = rng.choice(["extended", "extended", "perl"])
        text = pattern(rng, 1, PERL_ANCHORS, PERL_REPEATS) if flavour == "perl" else pattern(rng, rng.randint(0, 2))
        yield text, compile_regex(text, flavour, ignore_case=rng.random() < 0.25)


def some_lines(rng, count):
    """ASCII or not, and with the patterns' letters common or rare."""
    alphabet = rng.choice(["aaabbbcA  1-", "aabbcAB 1-éÉ\udcff", "abcA 1-" + "xyz" * 30])
    return lines(rng, count, alphabet)


def plain_matches(regex, line, budget):
    """The marks of each match, by the machine alone."""
    at, last_end = 0, -1
    while at <= len(line) and (marks := regex.machine.search(line, budget, at)):
        if marks[1] > last_end or not regex.posix:
            yield marks
        at, last_end = marks[1] + (marks[0] == marks[1]), marks[1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_one_text(seed, budget):
    rng = random.Random(seed)
    for text, regex in regexes(rng, 300):
        for line in some_lines(rng, 6):
            spans = [marks[:2] for marks in plain_matches(regex, line, budget)]
            assert [match.span() for match in regex.finditer(line, budget)] == spans, (text, line)
            assert regex.test(line, budget) == bool(spans), (text, line)
            assert regex.subn("x", line, budget)[1] == len(spans), (text, line)
            assert len(regex.split(line, budget)) == 1 + sum(start < end for start, end in spans), (text, line)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("text", ["^", "$", "^$", "^a", "ab$", "^ab$"])
def test_plain_text_at_an_end(seed, text, budget):
    regex, block = compile_regex(text, "basic"), lines(random.Random(seed), 40, "aab", 3)
    assert regex.pinned
    found = [list(plain_matches(regex, line, budget)) for line in block]
    for line, marks in zip(block, found, strict=True):
        assert [match.span() for match in regex.finditer(line, budget)] == marks
        assert regex.test(line, budget) == bool(marks)
        assert regex.sub("x", line, budget) == replaced(line, marks, ["x"])
    assert LineMatcher(regex).indexes("\n".join(block), budget) == [at for at, marks in enumerate(found) if marks]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("large", [0, 1 << 30])
def test_selecting_lines(seed, large, budget, monkeypatch):
    monkeypatch.setattr(line_matching, "LARGE", large)
    rng = random.Random(seed)
    plain = ["a|b", "(a|bc)(1|-|)", "ab|c|1|A ", "é|aa", "[ab]{2}$", r"\w\b$", "(a|[bc]).$", "[ab]{2,}", r"\<[ab]"]
    plain = [(text, compile_regex(text, "extended", ignore_case=fold)) for text in plain for fold in (False, True)]
    for text, regex in [*regexes(rng, 120), *plain]:
        block = some_lines(rng, 40) * rng.choice([1, 4, 30])
        matching = {line for line in set(block) if regex.machine.search(line, budget, 0)}
        matcher, joined = LineMatcher(regex), "\n".join(block)
        assert matcher.count(joined, budget) == sum(line in matching for line in block), text
        for invert in (False, True):
            indexes = [at for at, line in enumerate(block) if (line in matching) != invert]
            chosen = [block[at] for at in indexes]
            assert matcher.numbered(joined, budget, invert) == (indexes, chosen, len(block)), text
            assert matcher.select(joined, budget, invert) == chosen, text


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_finding_and_replacing_in_blocks(seed, budget, monkeypatch):
    rng = random.Random(seed)
    taken = 0
    for text, regex in regexes(rng, 300):
        block = some_lines(rng, 10)
        monkeypatch.setattr(blocks, "STRIDE", rng.choice([30, 1000]))
        joined, found = "\n".join(block), [list(plain_matches(regex, line, budget)) for line in block]
        if (matches := BlockFinder(regex).find(joined, budget)) is not None:
            expected = [line[marks[0] : marks[1]] for line, each in zip(block, found, strict=True) for marks in each]
            assert matches == list(filter(None, expected)), text
        template, every = rng.choice([[], ["x"], ["<", 0, ">"], [regex.groups, "\\"]]), rng.random() < 0.5
        if regex.posix and (new := BlockReplacer(regex, template, every, joined.isascii()).replace(joined, budget)):
            taken += 1
            expected = [
                replaced(line, each[: None if every else 1], template) for line, each in zip(block, found, strict=True)
            ]
            assert new.split("\n") == expected, (text, template, every)
    assert taken > 30


@pytest.mark.parametrize("seed", SEEDS)
def test_replacing_a_later_match_in_blocks(seed, budget, monkeypatch):
    rng = random.Random(seed)
    taken = 0
    for text, regex in regexes(rng, 300):
        block, skipped = some_lines(rng, 10), rng.randint(1, 3)
        monkeypatch.setattr(blocks, "STRIDE", rng.choice([30, 1000]))
        joined, template = "\n".join(block), rng.choice([[], ["x"], ["<", 0, ">"], [regex.groups, "\\", 0]])
        replacer = regex.posix and BlockReplacer(regex, template, False, joined.isascii(), skipped)
        if replacer and (new := replacer.replace(joined, budget)):
            taken += 1
            found = [list(plain_matches(regex, line, budget))[skipped : skipped + 1] for line in block]
            assert new.split("\n") == [replaced(*pair, template) for pair in zip(block, found, strict=True)], text
    assert taken > 30


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_short_matches_in_a_long_line(seed, budget):
    rng = random.Random(seed)
    for _ in range(100):
        before, after = (pattern(rng, 0, repeats=["?", "{0,3}", "{2}"]) for _ in "ab")
        regex = compile_regex(text := f"({before})c1({after}){rng.choice(['', 'a*', '[ab]+', '$'])}", "extended")
        regex = Regex(regex.node, regex.groups)
        regex.safe_length = 3 * regex.node.size + 5
        line = "".join(rng.choices([*"aab A-é", "c1"], k=300))
        spans = [marks[:2] for marks in plain_matches(regex, line, budget)]
        assert [match.span() for match in regex.finditer(line, budget)] == spans, text
        assert regex.test(line, budget) == bool(spans), text


def replaced(line, matches, template):
    new = line
    for marks in reversed(matches):
        parts = [part if isinstance(part, str) else line[slice(*marks[2 * part : 2 * part + 2])] for part in template]
        new = new[: marks[0]] + "".join(parts) + new[marks[1] :]
    return new


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("(a+)+$", "a" * 40 + "b"),
        ("(a|aa)*c", "a" * 200),
        ("[[:alpha:]é]*[0-9]", "é" * 100),
        ("[a-z]*=", "=" + "a" * 60_000 + "!"),
        (".*a.*b.*c", "cba" + "ab" * 400),
    ],
    ids=range(5),
)
def test_what_would_backtrack_for_long_is_answered(text, subject):
    match = compile_regex(text, "extended").search(subject, Budget(Limits(seconds=20)), 1)
    assert match is None


def test_a_hopeless_pattern_stops_at_the_deadline():
    regex = compile_regex(r"(a*)(a*)(a*)(a*)\4\3\2\1[bc]", "extended")
    with pytest.raises(LimitExceeded):
        regex.search("a" * 2000, Budget(Limits(seconds=0.1)))


@pytest.mark.parametrize("text", ["(" * 200 + ")" * 200, "((a{1000}){1000}){1000}", "a" * 200_000], ids=range(3))
def test_a_huge_pattern_is_refused(text):
    with pytest.raises(RegexError, match="too big"):
        compile_regex(text, "extended")
