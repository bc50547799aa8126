"""grep, sed, sort, join and comm beside the real ones, on seeded random input."""

import random
from shlex import quote

import pytest

from tests.random_text import SEEDS, as_basic, differences, lines, pattern
from tests.recorded import missing
from vcli.lib.regex import compile_regex, tree

pytestmark = pytest.mark.parametrize("seed", SEEDS)


def needs(tool, version):
    if reason := missing(tool, version):
        pytest.skip(reason)


@pytest.mark.slow
def test_regexes(seed):
    needs("grep", r"GNU grep\) 3\.")
    rng = random.Random(seed)
    scripts = []
    for _ in range(150):
        flags, regex = rng.choice(["-on", "-on", "-onb", "-n", "-oni", "-nx", "-cv", "-nw"]), pattern(rng)
        if flags == "-nw":
            regex = f"[ab]({pattern(rng, anchors=())})"  # GNU tries an empty word only where nothing longer matches
        scripts.append(f"grep {flags} " + (f"-Ee {quote(regex)} f" if seed % 2 else f"-e {quote(as_basic(regex))} f"))
    assert not differences(scripts, {"f": "\n".join(lines(rng, 12))})


def repeats_nothing(regex):
    """Perl leaves a loop after an empty turn, where vcli may go on with a longer one."""
    nodes = compile_regex(regex, "perl").node.walk()
    return any(isinstance(node, tree.Repeat) and not node.body.shortest for node in nodes)


@pytest.mark.slow
def test_perl_regexes(seed):
    needs("grep", r"GNU grep\) 3\.8")
    rng = random.Random(seed)
    anchors = ["^", r"\b", "(?=a)", "(?!b)", "(?<=a)", "(?<! )", r"\B"]
    repeats = ["*", "+", "?", "*?", "+?", "{1,2}", "*+"]
    regexes = [pattern(rng, 1, anchors, repeats) for _ in range(120)]
    regexes = [regex for regex in regexes if not repeats_nothing(regex)]
    scripts = [f"grep {rng.choice(['-on', '-n', '-oi'])} -Pe {quote(regex)} f" for regex in regexes]
    assert not differences(scripts, {"f": "\n".join(lines(rng, 12))})


def sed_address(rng):
    def single():
        return rng.choice([str(rng.randint(1, 7)), "$", "/a/", "/^b/", "/c$/", "/1/", "2~3"])

    start = single()
    address = rng.choice(["", "", start, start, f"{start},{single()}", f"{start},+1", f"{start},~3", "0,/b/"])
    return address + "!" * (bool(address) and rng.random() < 0.2)


def sed_command(rng, depth=1):
    if depth and rng.random() < 0.15:
        return f"{sed_address(rng)}{{\n{sed_command(rng, 0)}\n{sed_command(rng, 0)}\n}}"
    if rng.random() < 0.35:
        regex = rng.choice(["a", "b*", "[ab]+", "^", "$", r"\n", ".", "a|ab", " +", "^.", r"\w+$", "c?"])
        new = rng.choice(["", "X", "&&", r"[\1]", r"\n", r"\U&", r"\u\1-"])
        return f"{sed_address(rng)}s/({regex})/{new}/{rng.choice(['', '', 'g', 'g', '2', '2g', 'p', 'I'])}"
    return sed_address(rng) + rng.choice([*"ppddgGhHxnNPDzl=", "y/ab/bc/", "a A", "i I", "c C", "tend", "Tend", "bend"])


@pytest.mark.slow
def test_sed_scripts(seed):
    needs("sed", r"GNU sed\) 4\.9")
    rng = random.Random(seed)
    scripts = []
    while len(scripts) < 150:
        script = "\n".join(sed_command(rng) for _ in range(rng.randint(1, 4)))
        if "D" not in script or not any(adds_line in script for adds_line in ("G", "g", "x", r"/\n/")):  # may not end
            script += rng.choice(["", "", "", "\n4q", "\n/c/Q"]) + "\n:end"
            scripts.append(f"sed -E {rng.choice(['', '', '-n', '-s'])} {quote(script)} f g")
    files = {"f": "\n".join(lines(rng, 6, "aabbc A1")) + "\n", "g": "\n".join(lines(rng, 3, "aabbc 1"))}
    assert not differences(scripts, files)


def sort_key(rng):
    def position(first_character):
        offset = f".{rng.randint(first_character, 3)}" if rng.random() < 0.25 else ""
        return f"{rng.randint(1, 4)}{offset}" + "b" * (rng.random() < 0.15)

    order = rng.choice(["", "", "", "n", "n", "r", "nr", "f", "g", "h", "V", "M", "d", "fr"])
    return f"-k{position(1)}" + (f",{position(0)}" if rng.random() < 0.7 else "") + order


@pytest.mark.slow
def test_sort_keys(seed):
    needs("sort", r"GNU coreutils\) 9\.")
    rng = random.Random(seed)
    words = "1 2 10 -3 2.50 2.5 .5 007 1e2 2K 1M a B b ab A-b é jan Feb v1.10 v1.9 1.2.a x~ -0 +4 0x1f".split() + [
        "",
        " ",
    ]
    text = "".join(
        "".join(rng.choice(words) + rng.choice(",,  \t") for _ in range(rng.randint(0, 4))) + "\n" for _ in range(25)
    )
    scripts = []
    for _ in range(150):
        flags = rng.sample(["-r", "-u", "-s", "-b", "-f", rng.choice(["-n", "-V", "-h"])], rng.randint(0, 2))
        keys = [sort_key(rng) for _ in range(rng.randint(0, 2))]
        scripts.append(" ".join(["sort", rng.choice(["", "-t,", "-t' '"]), *flags, *keys, "f"]))
    assert not differences(scripts, {"f": text})


def two_files(rng):
    """Scripts of join and comm, and files that are sorted or nearly so."""
    files = {name: sorted(lines(rng, 12, rng.choice(["aab, ", "abB,", "ab \t"]), 4)) for name in "efgh"}
    files["h"].insert(rng.randrange(12), "b a")
    joins = ["-t,", "-t,", "-a1", "-a2", "-v1", "-j2", "-e_", "-o0,2.2,1.1", "-oauto", "--header", "--check-order"]
    comms = ["-1", "-2", "-3", "--total", "--check-order", "--nocheck-order"]
    scripts = [
        " ".join([verb, *rng.sample(flags, rng.randint(0, 2)), *rng.sample(list(files), 2)])
        for verb, flags in [("join", joins), ("join", joins), ("comm", comms)] * 50
    ]
    return scripts, {name: "\n".join(rows) + "\n" for name, rows in files.items()}


@pytest.mark.slow
def test_join_and_comm(seed):
    needs("join", r"GNU coreutils\) 9\.")
    assert not differences(*two_files(random.Random(seed)))
