"""Each short cut in expansion gives what the general path gives, on seeded random input."""

import random
import shlex

import pytest

from tests.shell.generated import SHOW, VALUES, Generator
from vcli import Limits, Shell
from vcli.lib.globs import compile_glob, escape_glob
from vcli.lib.regex.wildcards import TreeGlob
from vcli.limits import Budget


def texts(alphabet, count, longest=7):
    rng = random.Random(1)
    return ["".join(rng.choices(alphabet, k=rng.randint(0, longest))) for _ in range(count)]


def answer(script):
    result = Shell().run(f"{SHOW}\n{script}")
    return result.stdout_bytes, result.status


@pytest.mark.parametrize("ifs", [" \t\n", " ", "\n", ":", "é"])
@pytest.mark.slow
def test_a_lone_expansion_splits_as_one_among_others(ifs):
    for text in texts("ab :\t\n\ré\x1f", 100):
        start = f"x={shlex.quote(text)} e= IFS={shlex.quote(ifs)}"
        assert answer(f"{start}; p $x") == answer(f"{start}; p $x$e")


@pytest.mark.parametrize("names", ["a", "a b", "a b c", "-a a"])
@pytest.mark.slow
def test_read_with_one_separator_splits_as_with_several(names):
    for text in texts("ab :\\", 100):
        rest = f'read {names} <<< {shlex.quote(text)}; p "${{a[@]}}" "$b" "$c"'
        assert answer(f"IFS=: {rest}") == answer(f"IFS=:, {rest}")


@pytest.mark.parametrize("names", ["a", "a b", "a b c", "-a a"])
def test_read_with_the_usual_blanks_splits_as_with_any(names):
    for text in texts("ab   \t\r\\é\x1f", 60):
        rest = f'read {names} <<< {shlex.quote(text)}; p "${{a[@]}}" "$b" "$c"'
        assert answer(rest) == answer(f"IFS=$'\\n\\t ' {rest}")


def test_a_redirection_that_only_reads_variables_is_as_one_in_a_process_of_its_own():
    rng = random.Random(1)
    for _ in range(150):
        setting = rng.choice(["", "set -u", "set -C", "set -e", "shopt -s failglob"])
        value = rng.choice(["v=f", "v=", "", "v='a b'", "v='z*'", "v=/dev/null", "v=no/f", "v=(f g)"])
        target = rng.choice(["<", ">", ">>", "2>", "<<<"]) + rng.choice(['"$vE"', '"x$vE"', "$vE", '"$1E"'])
        script = f"exec 2>&1; echo one >f; {value}\n{setting}\ncat {target} </dev/null; echo $?; ls; cat f"
        plain, general = (answer(script.replace("E", ending)) for ending in ("", "${e-}"))
        assert (plain[0].count(b"\n"), plain[1]) == (general[0].count(b"\n"), general[1]), script
        assert plain == general or b"ambiguous" in plain[0], script


def test_patterns_of_stars_match_as_their_trees_do():
    budget = Budget(Limits())
    for pattern in texts(["a", "b", "*", "*", "\\*", "\\\\", "\\a", "\\["], 300, 5):
        quick, general = compile_glob(pattern), TreeGlob(pattern, False, False)
        for text in texts("aab*\\[", 30):
            assert quick.matches(text, budget) == general.matches(text, budget), (pattern, text)
            assert list(quick.spans(text, budget)) == list(general.spans(text, budget)), (pattern, text)
            for longest in (False, True):
                assert quick.prefix(text, budget, longest) == general.prefix(text, budget, longest), (pattern, text)
                assert quick.suffix(text, budget, longest) == general.suffix(text, budget, longest), (pattern, text)


def test_an_escaped_text_matches_only_itself():
    for text in texts("a*?[]\\(|)!@+", 300):
        assert compile_glob(escape_glob(text), extglob=True).literal == text


def test_a_variable_that_starts_its_own_value_is_appended_to():
    generator = Generator(1)
    for _ in range(200):
        start = f"x={generator.value()} y={generator.value()}; set -- a b"
        tail = generator.pick(lambda: generator.word(1), "$((x = 5))", "${u=b}$x", "$'\\xa9'")
        assert answer(f'{start}; x="$x"{tail}; p "$x"') == answer(f'{start}; x=""$x""{tail}; p "$x"')


@pytest.mark.slow
def test_arithmetic_with_numbers_put_in_is_as_if_parsed_again():
    generator = Generator(1)
    for _ in range(300):
        text, start = generator.sum(3), f"i=1 k=2 j={generator.pick('0', '7', '12', '-3', '010')}; exec 2>&1"
        assert answer(f"{start}; echo $(({text}))") == answer(f'{start}; t="{text}"; echo $(($t))')


def test_a_step_of_a_plain_number_is_as_that_of_any():
    for value in ["0", "7", "-1", "010", "", "x", "999999999999999999", "9223372036854775807", "1+1"]:
        for step in ["i++", "i--", "++i", "--i"]:
            assert answer(f"i='{value}'; echo $(({step})) $i") == answer(f"export i='{value}'; echo $(({step})) $i")


@pytest.mark.slow
def test_plain_locals_are_as_declared_ones():
    rng = random.Random(1)
    for _ in range(200):
        ending = ["", "=" + shlex.quote(rng.choice(VALUES))]
        operands = " ".join(rng.choice("xyzn1") + rng.choice(ending) for _ in range(3))
        script = f"x=g; export y=g; declare -i n; f() {{ local DASHES {operands}; echo $?; declare -p x y z n; }}; f"
        assert answer(script.replace("DASHES", "")) == answer(script.replace("DASHES", "--"))


def test_slices_of_an_array_without_gaps_are_as_with_them():
    for start in range(-4, 7):
        for count in ("", ":0", ":1", ":3"):
            dense = answer(f'a=(a b c d); p "${{a[@]: {start}{count}}}"')
            assert dense == answer(f'a=([9]=a b c d); p "${{a[@]: {start + 9 if start >= 0 else start}{count}}}"')
