"""awk's fast paths against its plain ones, and its printf against gawk's, on seeded random input."""

import random
import re
import shlex

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli import Shell
from vcli.lib.regex import compile_regex
from vcli.limits import Budget, Limits
from vcli.verbs.awk import batches, formatting, hash_order, runner, splitting

NO_GAWK = missing("gawk", r"GNU Awk 5\.2")
# With `#` or a precision of 0, gawk departs from C on what rounds to zero, and in octal.
ODD_IN_GAWK = r"""#.*\..*o\]|(#.*|\.0?)[diouxX]\]\\n", (-?0(\.|$)|.*e-|"[é"]|unset)"""
WORDS = ["a", "b", "ab", "k=1", "x=2=y", "7", "10", "9", "-3", "2.5", "0"]
ODD_WORDS = ["", " 4", "1e2", "0x1", "é", "É9", "1_0", "nan", "+inf", "a\r", "\0", "a b", "\x1c", "٣", "010", "\udce9"]
SETTINGS = [(",", "-F,"), (" ", ""), ("\t", r"-F'\t'"), (",", "-F'[,=]'"), (",", "-F', *'"), (",", "-F, -v OFS=,")]
VALUES = """$1; $2; $3; $3; $0; $NF; $5; $(NF-1); NF; NR; 1; 2.5; "a"; "10"; x; y; given; unset; s[$1]; known[$1]
    length($2); toupper($1); substr($0, 2, 3); substr($1, $3); index($0, $1); int($3); p[1]; p[2]; p[n]; seen[$2]++
    sprintf("%5s|%d", $1, $3); substr($0, RSTART, RLENGTH); match($0, /[0-9]+/); ($1 in known)
    (/a/); (/^[ab].*[0-9]$/)"""
FORMS = """@ + @; @ * @; @ % 3; @ / @; @ @; @ < @; @ == @; @ >= @; @ && @; @ || @; !@; @ ? @ : @; @ ~ /b|1/; @ ~ "=" """
STATEMENTS = r"""print; print @; print @, @; printf "%s %.1f\n", @, @; x = @; y = @; x += @; y++; x = x + @; y *= 0.5
    s[@] += @; s[$1]++; s[$1, $2] = @; s[$2] = s[$2] + @; $2 = @; $5 = @; $0 = @; $3 *= 2; $3++; $NF = @; $1 = $1
    if ($3 > m[$1]) m[$1] = $3; if (!($2 in m) || $3 + 0 < m[$2]) m[$2] = $3 + 0; n = split($2, p, "=")
    split($0, p, /[ab]/); sub(/a/, "XY"); gsub(/[0-9]+/, "N"); gsub(/=/, "", $2); sub(/./, "1", $3); gsub(/b*/, "-")
    sub(/^/, "&1", $1); match($2, /=+/); seen[@]"""
REPORT = """END {
    print NR, NF, $0, $2, x, typeof(x), y, typeof(y), n, RSTART, RLENGTH
    for (k in s) print k, s[k]; for (k in m) print k, m[k], typeof(m[k]); for (k in p) print k, p[k]
    for (k in seen) print k, seen[k]; for (k in known) print k
}"""


def one_of(rng, choices):
    return rng.choice(choices.replace("\n", ";").split(";")).strip()


def filled(rng, form, depth):
    first, *rest = form.split("@")
    return first + "".join(expression(rng, depth) + text for text in rest)


def expression(rng, depth):
    return f"({filled(rng, one_of(rng, FORMS), depth - 1)})" if rng.random() < 0.3 * depth else one_of(rng, VALUES)


def block(rng, depth):
    statements = []
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.2 * depth:
            then = block(rng, depth - 1)[:-1] + rng.choice(["}", "}", "; next}"])
            otherwise = rng.choice(["", f" else {block(rng, depth - 1)}"])
            statements.append(f"if ({expression(rng, 2)}) {then}{otherwise}")
        else:
            statements.append(filled(rng, one_of(rng, STATEMENTS), 1))
    return "{" + "\n".join(statements) + "}"


def table(rng, separator):
    is_odd, is_ragged = rng.random() < 0.3, rng.random() < 0.2
    rows = []
    for _ in range(12):
        row = [rng.choice(WORDS[:3]), rng.choice(WORDS), rng.choice(WORDS[5:])]
        if is_odd and rng.random() < 0.3:
            row[rng.randrange(3)] = rng.choice(ODD_WORDS)
        rows.append(separator.join(row[: rng.randint(0, 3)] if is_ragged else row) + "\n")
    return "".join(rows).encode(errors="surrogateescape")


@pytest.mark.parametrize("seed", range(4))
def test_batches_give_what_single_records_give(seed, monkeypatch):
    rng, run_batch, batched = random.Random(seed), batches.BatchRunner.run, []

    def watched(self, records):
        batched.append(run_batch(self, records))
        return batched[-1]

    monkeypatch.setattr(batches.BatchRunner, "run", watched)
    for _ in range(300):
        separator, flags = rng.choice(SETTINGS)
        shell = Shell(files={"/a": table(rng, separator), "/b": table(rng, separator)})
        program = 'BEGIN {known["a"] = 1; known["b"] = "x"; known["ab"]}' + block(rng, 2) + REPORT
        answers = []
        for least in (2, 1000):
            monkeypatch.setattr(runner, "LEAST_FOR_COLUMNS", least)
            result = shell.run(f"awk {flags} -v given=9 {shlex.quote(program)} /a /b")
            answers.append((result.stdout_bytes, result.stderr, result.status))
        assert answers[0] == answers[1], (flags, program, shell.run("cat /a /b").stdout)
        assert result.status == 0 or "fatal" in result.stderr
    assert sum(batched) > len(batched) / 3


def test_hashes_in_lanes_are_those_of_single_keys():
    rng, tick = random.Random(1), Budget(Limits()).tick
    for width in (0, 1, 5, 30, 100):
        keys = ["".join(map(chr, rng.choices(range(128), k=rng.randint(0, width)))) for _ in range(200)]
        assert list(hash_order.string_hashes(keys, tick)) == [hash_order.string_hash(key, tick) for key in keys]


def test_listed_separators_cut_as_their_regex_does():
    rng, budget, listed = random.Random(1), Budget(Limits()), 0
    for _ in range(500):
        separator = "[" + "".join(rng.choices(" \t,:=|.$*-^]a\\", k=rng.randint(1, 3))) + "]"
        text = "".join(rng.choices(" \t,:=|.$*-^]a\\é", k=20))
        if characters := splitting.listed_characters(separator):
            listed += 1
            assert splitting.split_at_any(characters, text) == compile_regex(separator, "awk").split(text, budget)
    assert listed > 100


def conversion(rng, letters):
    flags = "".join(rng.sample("-+ #0", rng.choice([0, 0, 1, 2])))
    return f"%{flags}{rng.choice(['', 1, 5, 12])}{rng.choice(['', '', '.', '.0', '.2', '.9'])}{rng.choice(letters)}"


def number(rng):
    digits = rng.choice([rng.randint(0, 300), round(rng.uniform(0, 100), 3), rng.random() * 10 ** rng.randint(-9, 20)])
    return rng.choice([digits, digits, -digits, 0, 0.5, 2.5, -0.25, 1e6])


def test_native_formats_give_what_conversions_give():
    rng, budget, native = random.Random(1), Budget(Limits()), 0
    for _ in range(3000):
        known = formatting.Format(conversion(rng, "difegs"))
        value = rng.choice(WORDS + ODD_WORDS) if known.template.endswith("s") else float(number(rng))
        if known.native:
            native += 1
            assert known.native % value == known.apply([value], str, budget), (known.template, value)
    assert native > 1000


@pytest.mark.skipif(bool(NO_GAWK), reason=str(NO_GAWK))
@pytest.mark.parametrize("seed", range(3))
def test_printf_agrees_with_gawk(seed):
    rng = random.Random(seed)
    values = [rng.choice([number(rng)] * 4 + ['"é12"', '"3x"', '""', "unset"]) for _ in range(1500)]
    lines = [f'printf "[{conversion(rng, "diouxXeEfFgGs")}]\\n", {value}' for value in values]
    lines = [line for line in lines if not re.search(ODD_IN_GAWK, line)]
    lines += [f'printf "[%{size}c]\\n", {value}' for size in ("", 4, -4) for value in (65, 233, '"éa"', '"65"', 128512)]
    script = "awk 'BEGIN {\n" + "\n".join(lines) + "\n}'"
    ours, real = (ask(script)["stdout"].split("\n")[:-1] for ask in (ask_vcli, ask_bash))
    assert [row for row in zip(lines, ours, real, strict=True) if row[1] != row[2]] == []
