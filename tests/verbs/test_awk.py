"""awk's fast paths against its plain ones, and its printf against gawk's, on seeded random input."""

import os
import random
import re
import shlex

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli import Shell
from vcli.lib.regex import compile_regex
from vcli.limits import Budget, Limits
from vcli.verbs.awk import batches, contents, formatting, hash_order, reading, runner, shortcuts, splitting, terms

NO_GAWK = missing("gawk", r"GNU Awk 5\.2")
# With `#` or a precision of 0, gawk departs from C on what rounds to zero, and in octal.
ODD_IN_GAWK = r"""#.*\..*o\]|(#.*|\.0?)[diouxX]\]\\n", (-?0(\.|$)|.*e-|"[é"]|unset)"""
WORDS = ["a", "b", "ab", "k=1", "x=2=y", "7", "10", "9", "-3", "2.5", "0"]
ODD_WORDS = ["", " 4", "1e2", "0x1", "é", "É9", "1_0", "nan", "+inf", "a\r", "\0", "a b", "\x1c", "٣", "010", "\udce9"]
ODD_WORDS += ['"a,b"', "A"]
SETTINGS = [(",", "-F,"), (" ", ""), ("\t", r"-F'\t'"), (",", "-F'[,=]'"), (",", "-F', *'"), (",", "-F, -v OFS=,")]
SETTINGS += [(",", "--csv"), (",", "-v FPAT='[^,]*'"), (" ", "-v IGNORECASE=1 -v CONVFMT=%.2f")]
ROUNDS = int(os.environ.get("VCLI_FUZZ", "1"))
VALUES = """$1; $2; $3; $3; $0; $NF; $5; $(NF-1); NF; NR; 1; 2.5; "a"; "10"; x; y; given; unset; s[$1]; known[$1]
    length($2); toupper($1); substr($0, 2, 3); substr($1, $3); index($0, $1); int($3); p[1]; p[2]; p[n]; seen[$2]++
    sprintf("%5s|%d", $1, $3); substr($0, RSTART, RLENGTH); match($0, /[0-9]+/); ($1 in known)
    (/a/); (/^[ab].*[0-9]$/); $NR; $(NR % 3); $given; $x; FNR; RT; twice($3); bump(); length(s); length(p); (2 in p)
    (x = $3); (y += 2); x++; split($2, p, "="); sub(/a/, "b", x); typeof($2); typeof(x); gensub(/(.)=/, "\\1\\1", 1)
    sprintf("%c%x", $1, $3); -$3; m[$1]; size(s); (($1, $2) in s); count; RSTART; tolower($2); sum[$1]; length
    ++seen[$1]; (sum[$2] += $3); seen[$1]--; $(seen[$1]++ % 3); p[$3]; ($1 == "a"); ($2 ~ /=/); ($1 == word); $3 / 3"""
FORMS = """@ + @; @ * @; @ % 3; @ / @; @ @; @ < @; @ == @; @ >= @; @ && @; @ || @; !@; @ ? @ : @; @ ~ /b|1/; @ ~ "="
    @ ~ @; @ > @; @ != @; @ - @ + @; @ ? @ : @ ? @ : @; @ || @ || @; @ % @"""
STATEMENTS = r"""print; print @; print @, @; printf "%s %.1f\n", @, @; x = @; y = @; x += @; y++; x = x + @; y *= 0.5
    s[@] += @; s[$1]++; s[$1, $2] = @; s[$2] = s[$2] + @; $2 = @; $5 = @; $0 = @; $3 *= 2; $3++; $NF = @; $1 = $1
    if ($3 > m[$1]) m[$1] = $3; if (!($2 in m) || $3 + 0 < m[$2]) m[$2] = $3 + 0; n = split($2, p, "=")
    split($0, p, /[ab]/); sub(/a/, "XY"); gsub(/[0-9]+/, "N"); gsub(/=/, "", $2); sub(/./, "1", $3); gsub(/b*/, "-")
    sub(/^/, "&1", $1); match($2, /=+/); seen[@]; sub(/a/, /b/); gsub(/a|=/, @); gsub(/^a/, "[&]"); sub(/.$/, "", x)
    gsub(@, "-", $2); sub(/b/, "b"); x = x @; s[$1] = s[$1] @; delete s[@]; delete p; p[2] = @; sum[$1] += @; count++
    while (y++ < 3) x = x $2; for (k in p) y = y p[k] $1; do {x += $3} while (0); grow(p); NF = 2
    OFS = @; $x = @; getline y
    if (NR == 7) exit; if (FNR == 5) nextfile; print @ > "/dev/stdout"; switch (@) {case "a": x = $2}; first()
    if (!seen[@]++) print; if ($2 == "ab" && @) print @; if ($1 ~ /b/ && @ && @) y++; if ($3 > x) x = $3"""
LOOPS = ["for (i = 1; i <= NF; i++)", "for (i = NF; i > 1 && i < 9; i -= 2)", "for (i = y = 0; i < $3 % 4; y += ++i)"]
IN_LOOPS = """y += $i; s[$i]++; $i = i; print i, @; if ($i == "a") break; if ($i > 8) continue; if ($i == 7) next
    if (seen[$i]++) x = i; x = x $i; if (@) i++; y = p[i]"""
# Rules that each need one of the planner's precautions, and that chance would seldom write.
DELICATE = """{print ($1 in seen), seen[$1]++}
    {if (y++ % 2) x = x $(seen[$1]++ % 3)}
    FNR < 9 {x = FNR; if (FNR == 3) x = $1}
    FNR < 9 {x = y++; x = $1}
    $1 == "a" {next} $1 == "b" {$2 = 1} {print}
    {for (i = 0; i < 40; i++) y += $3}""".splitlines()
FUNCTIONS = """function twice(n) {return 2 * n} function bump() {return y++} function size(a) {return length(a)}
    function grow(a) {a[1] = a[1] "+"} function first() {x = $1}"""
REPORT = """END {
    print NR, NF, $0, $2, x, typeof(x), y, typeof(y), n, RSTART, RLENGTH
    for (k in s) print k, s[k]; for (k in m) print k, m[k], typeof(m[k]); for (k in p) print k, p[k]
    for (k in seen) print k, seen[k]; for (k in known) print k; for (k in sum) print k, sum[k]; print count, i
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
        elif rng.random() < 0.15:
            body = [filled(rng, one_of(rng, IN_LOOPS), 1) for _ in range(rng.randint(1, 2))]
            statements.append(rng.choice(LOOPS) + "{" + "\n".join(body) + "}")
        else:
            statements.append(filled(rng, one_of(rng, STATEMENTS), 1))
    return "{" + "\n".join(statements) + "}"


def table(rng, separator):
    is_odd, is_ragged = rng.random() < 0.3, rng.random() < 0.2
    rows, copies = [], rng.choice([1, 1, 3])
    for _ in range(12):
        row = [rng.choice(WORDS[:3]), rng.choice(WORDS), rng.choice(WORDS[5:])]
        if is_odd and rng.random() < 0.3:
            row[rng.randrange(3)] = rng.choice(ODD_WORDS)
        rows.append(separator.join(row[: rng.randint(0, 3)] if is_ragged else row * copies) + "\n")
    return "".join(rows).encode(errors="surrogateescape")


def random_runs(seed):
    """Shells with two tables, each with a command line to run on them."""
    rng = random.Random(seed)
    for fixed in DELICATE * 3 + [""] * 150 * ROUNDS:
        separator, flags = rng.choice(SETTINGS)
        files = {"/a": table(rng, separator), "/b": table(rng, separator)}
        shell = Shell(files=files, limits=Limits(value_bytes=1 << 20))
        rules = [
            rng.choice(["", "", "", "NR == FNR", "$3 > 8, /b/"]) + block(rng, 2) for _ in range(rng.choice([1, 1, 2]))
        ]
        program = 'BEGIN {known["a"] = 1; known["b"] = "x"; known["ab"]}' + "\n".join(
            [fixed or "\n".join(rules), REPORT, FUNCTIONS]
        )
        yield shell, f"awk {flags} -v given=9 -v word=ab {shlex.quote(program)} /a /b /a"


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_batches_give_what_single_records_give(seed, monkeypatch):
    run_batch, batched = batches.BatchRunner.run, []

    def watched(self, records):
        batched.append(run_batch(self, records))
        return batched[-1]

    monkeypatch.setattr(batches.BatchRunner, "run", watched)
    monkeypatch.setattr(batches, "_BATCHES_PER_HOPE", 3)
    for shell, command in random_runs(seed):
        answers = []
        for least in (2, 1000):
            monkeypatch.setattr(runner, "LEAST_FOR_BATCH", least)
            result = shell.run(command)
            answers.append((result.stdout_bytes, result.stderr, result.status))
        if result.limit:
            continue
        assert answers[0] == answers[1], (command, shell.run("cat /a /b").stdout)
        assert result.status == 0 or "fatal" in result.stderr, (command, result.stderr)
    assert sum(batched) > len(batched) / 4


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_each_shortcut_gives_what_its_function_gives(seed, monkeypatch):
    make, compared = terms.Apply.__init__, []

    def watched(self, *arguments, **named):
        make(self, *arguments, **named)
        function, shortcut = self.function, self.shortcut

        def both(*columns):
            if (column := shortcut(*columns)) is not None:
                compared.append((shortcut, repr(column), repr(list(map(function, *columns)))))
            return column

        self.shortcut = shortcut and both

    monkeypatch.setattr(terms.Apply, "__init__", watched)
    monkeypatch.setattr(runner, "LEAST_FOR_BATCH", 2)
    for shell, command in random_runs(100 + seed):
        shell.run(command)
    assert [row for row in compared if row[1] != row[2]] == []
    assert len(compared) > 300


def test_a_regex_as_a_replacement_is_a_match_on_every_record():
    assert Shell().run("yes a | head -300 | awk '{sub(/a/,/b/)}1' | uniq -c").stdout.split() == ["300", "0"]


def test_a_class_is_replaced_in_a_block_as_in_each_line():
    rng, budget = random.Random(1), Budget(Limits())
    classes = ["[0-9]", "[^a]", ".", "a", "[[:space:]]", "([ a])", "\\w", "[aé]", "\\n"]
    for _ in range(500):
        pattern = rng.choice(classes) + rng.choice(["", "+", "+", "{2,}", "+b"])
        regex = compile_regex(pattern, "awk", ignore_case=rng.random() < 0.2)
        texts = ["".join(rng.choices("aaAb  \t12\0\x7f", k=rng.randint(0, 9))) for _ in range(4)]
        new = rng.choice(["", "a", "A", " ", "é\x80", "--"])
        each = [regex.subn(new, text, budget) for text in texts]
        together = shortcuts.substituted(True, budget, [regex] * 4, [(new,)] * 4, texts)
        assert together == [text if count else None for text, count in each], (pattern, texts)


def test_fields_by_branches_are_those_of_the_whole_pattern():
    rng, budget = random.Random(1), Budget(Limits())
    branches = ["[^,]*", "([^,]+)", '"[^"]*"', '("([^"]|"")+")', "[a-z]+", "a*", "^a", "b$", "[^ ]*", "(a|ab)c?", "x?"]
    for _ in range(400):
        regex = compile_regex("|".join(rng.sample(branches, rng.randint(1, 3))), "awk", ignore_case=rng.random() < 0.2)
        split = contents.ContentSplitter(regex, budget).split
        for text in ("".join(rng.choices('abcA,,"" \né', k=rng.randint(1, 9))) for _ in range(5)):
            assert split(text) == contents.split_by_content(regex, text, budget)[0], text


def test_csv_is_read_alike_however_it_is_cut_into_batches(monkeypatch):
    rng = random.Random(1)
    for _ in range(100):
        shell, answers = Shell(files={"/a": "".join(rng.choices(["a", ",", '"', "\n", "\n", "\r\n"], k=30))}), set()
        for size in (1, 7, 1000):
            monkeypatch.setattr(reading, "BATCH_SIZE", size)
            answers.add(shell.run("awk --csv '{print NR, NF, $2, $0, length(RT)}' /a").stdout)
        assert len(answers) == 1


@pytest.mark.parametrize(
    ("script", "output"),
    [  # the answers are gawk 5.4's
        (
            r"""printf 'a,"b,c",d\r\n"x""y",,"1\r\n2"\r\n' | awk --csv '{print NF, $1, $2, $3}'""",
            '3 a b,c d\n3 x"y  1\n2\n',
        ),
        (r"""printf '\n,\n""\n' | awk -k '{print NF}'""", "0\n2\n1\n"),
        (r"""printf 'a"b,c"d\n"a"b,c\n "a,b" \n' | awk --csv '{print $1}'""", 'a"b\na"b,c\n "a\n'),
        (r"""printf '"open,x\nmore\n' | awk --csv '{print NR, $1}'""", "1 open,x\nmore\n\n"),
        (r"""echo '1,"2,3"' | awk --csv '{print; $1 = $1; print; print PROCINFO["CSV"]}'""", '1,"2,3"\n1 2,3\n1\n'),
        (r"""awk --csv 'BEGIN {s = "a,\"b,c\""; print split(s, p), p[2], split(s, p, ",")}'""", "2 b,c 3\n"),
        (r"""yes '"a""b"' | head -300 | awk --csv '$1 == "a\"b" {n++} END {print n}'""", "300\n"),
        (r"""printf '"a\nb",c\n' > q; awk --csv 'BEGIN {getline < "q"; print $2}'""", "c\n"),
        (
            "echo 'a;b,c' | awk --csv -F';' '{print $1}' 2>&1",
            "awk: warning: assignment to FS/FIELDWIDTHS/FPAT has no effect when using --csv\na;b\n",
        ),
    ],
)
def test_csv(script, output):
    assert Shell().run(script).stdout == output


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
@pytest.mark.slow
def test_printf_agrees_with_gawk(seed):
    rng = random.Random(seed)
    values = [rng.choice([number(rng)] * 4 + ['"é12"', '"3x"', '""', "unset"]) for _ in range(1500)]
    lines = [f'printf "[{conversion(rng, "diouxXeEfFgGs")}]\\n", {value}' for value in values]
    lines = [line for line in lines if not re.search(ODD_IN_GAWK, line)]
    lines += [f'printf "[%{size}c]\\n", {value}' for size in ("", 4, -4) for value in (65, 233, '"éa"', '"65"', 128512)]
    script = "awk 'BEGIN {\n" + "\n".join(lines) + "\n}'"
    ours, real = (ask(script)["stdout"].split("\n")[:-1] for ask in (ask_vcli, ask_bash))
    assert [row for row in zip(lines, ours, real, strict=True) if row[1] != row[2]] == []
