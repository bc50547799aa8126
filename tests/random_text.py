"""Seeded patterns and text, and the comparison of many small scripts with the real tools.

For a longer run, set VCLI_FUZZ to the number of seeds.
"""

import os
import shlex

from tests.recorded import ask_bash, ask_vcli

SEEDS = range(int(os.environ.get("VCLI_FUZZ", "2")))
_ATOMS = [
    *"aaabbbc  1-",
    "A",
    "é",
    ".",
    ".",
    "[ab]",
    "[^a]",
    "[^ ]",
    "[a-c]",
    "[[:digit:]]",
    "[[:alpha:]]",
    r"\w",
    r"\s",
]
_REPEATS = ["*", "*", "+", "?", "{2}", "{1,2}", "{0,2}", "{2,}"]


def pattern(rng, depth=2, anchors=("^", "$", r"\b", r"\<", r"\>"), repeats=_REPEATS):
    """An extended regex. Anchors stand only at the top level: glibc errs on those in a repeated group."""
    branches = []
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        branch = ""
        for _ in range(rng.randint(1, 4)):
            if anchors and rng.random() < 0.1:
                branch += rng.choice(anchors)
            branch += (
                f"({pattern(rng, depth - 1, (), repeats)})" if depth and rng.random() < 0.2 else rng.choice(_ATOMS)
            )
            branch += rng.choice(repeats) if rng.random() < 0.35 else ""
        branches.append(branch + ("$" if anchors and rng.random() < 0.1 else ""))
    return "|".join(branches)


def as_basic(extended):
    return "".join("\\" + char if char in "(){}|+?" else char for char in extended)


def lines(rng, count, alphabet="aaabbbcA  1-é", longest=10):
    return ["".join(rng.choices(alphabet, k=rng.randint(0, longest))) for _ in range(count)]


def differences(scripts, files):
    """Each script on which vcli and the real tools disagree, with both answers. All run in one shell."""
    setup = "\n".join(f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items())
    joined = "".join(f"{script}; printf '[%s]\\1' $?\n" for script in scripts)
    real, own = (ask(joined, setup)["stdout"].split("\1") for ask in (ask_bash, ask_vcli))
    assert len(real) == len(own) == len(scripts) + 1
    return [found for found in zip(scripts, real, own, strict=False) if found[1] != found[2]]
