"""Random scripts, compared with real bash on stdout and status.

A long run:  python -m tests.shell.generated [COUNT] [SEED]
"""

import random
import shlex
import sys

from tests.recorded import ask_bash, ask_vcli

BATCH = 200
END = "\x1e"
SETUP = "touch a ab b.c 'a b'"
SHOW = """p() { printf '<%s>' "$@"; echo " $#"; }"""
VALUES = ["", "a", "a b", " a  b ", "a:b", ":a::b:", " : ", "*", "a*", "[ab]", "a\\b", "a\tb\nc", "é", "'", "abab"]
SEPARATORS = ["IFS=", "IFS=:", "IFS=' :'", "IFS=': '", "IFS=b", "IFS=$'\\n'", "unset IFS", "", "", ""]
BINARY = "+ - * / % << >> < <= > >= == != & | ^ && || ,".split()
CONVERSIONS = [*"sssbqcddiuoxXfeEgG%"]
OPERANDS = ["", "0", "7", "-12", "010", "0x1f", "'a", "3.75", "-0.5", "1e3", "2.5e-7", "123456789012345678901", "a b"]
OPERANDS += ["é", "1x", "a\\tb", "\\0101", "0.125", "99999.5", "~*"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.separators = ""
        self.in_operand = False

    def pick(self, *choices):
        """One of the choices; a function is called, so that only the chosen branch is built."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def some(self, make, most, least=1, between=""):
        return between.join(make() for _ in range(self.random.randint(least, most)))

    def value(self):
        return shlex.quote(self.pick(*VALUES))

    def script(self):
        return self.pick(self.expansions, self.expansions, self.expansions, self.sums, self.failures, self.reading)

    def expansions(self):
        state = f"x={self.value()} y={self.value()} e=; v=({self.some(self.value, 3, 0, ' ')})"
        arguments = f"set -- {self.some(self.value, 3, 0, ' ')}"
        use = self.pick("p {}", "p {}", "p {}", 'z={}; p "$z"', 'z=({}); p "${{z[@]}}"', "[[ $x == {} ]]")
        self.separators = self.pick(*SEPARATORS)
        word = self.operand(2, quoted=False) if "[[" in use else self.word(2)
        return "\n".join([state, arguments, self.separators, use.format(word)])

    def word(self, depth):
        return self.some(lambda: self.part(depth), 3)

    def part(self, depth):
        return self.pick(
            lambda: self.pick("a", "b", ":", "*", "?", "\\ ", "\\*", "''", '""', "'a b'", "$'\\t'", "{a,b}", "[ab]"),
            lambda: self.expansion(depth, quoted=False),
            lambda: self.expansion(depth, quoted=False),
            lambda: f'"{self.quoted(depth)}"',
        )

    def quoted(self, depth):
        return self.some(lambda: self.pick(" ", ":", "*", "\\$", *[lambda: self.expansion(depth, quoted=True)] * 5), 2)

    def expansion(self, depth, quoted):
        scalar = self.pick("x", "x", "y", "e", "u", "1", "2", "v[1]")
        name = self.pick(scalar, scalar, "@", "*", "v[@]", "v[*]")
        # Some faults of bash's are avoided here. The documentation lists them among the differences.
        if self.in_operand and "=" in self.separators:
            return f"${{{scalar}}}"
        if not depth or (quoted and "*" in name):
            return f"${{{name}}}"
        trimmed = scalar if self.separators == "IFS=" and not quoted else name
        return self.pick(
            f"${{{name}}}",
            f"${{{name}}}",
            lambda: self.pick("$@", "$*", "$#", f"${{#{name}}}"),
            lambda: f"${{{scalar}{self.pick('-', ':-', '+', ':+')}{self.operand(depth - 1, quoted)}}}",
            lambda: f"${{{name}{self.pick('-', ':-', '+', ':+')}{self.pick('a', 'a b', '$x')}}}",
            lambda: f"${{{trimmed}{self.pick('#', '##', '%', '%%')}{self.pattern()}}}",
            lambda: f"${{{name}{self.pick('/', '//', '/#', '/%')}{self.pattern()}/{self.pattern()}}}",
            lambda: f"${{{name}:{self.pick('1', '2', ' -1')}{self.pick('', ':0', ':1', ':2')}}}",
            lambda: f"${{{name}{self.pick('^', '^^', ',,', '@Q', '@U')}}}",
            lambda: f"$(printf %s. {self.operand(0, quoted=False)})",
        )

    def operand(self, depth, quoted):
        outer, self.in_operand = self.in_operand, True
        text = self.quoted(depth) if quoted else self.word(depth)
        self.in_operand = outer
        return text

    def pattern(self):
        return self.some(lambda: self.pick("a", "b", "*", "?", "[a:]", "[!a]", "\\*", "' '", "${y}", '"$y"', "é"), 2)

    def sums(self):
        start = " ".join(f"{name}={self.pick('0', '1', '-3', '7', '010', '', '2+3', str(2**62))}" for name in "ijk")
        use = self.pick("echo $(( {} ))", "(( {} )); echo $?", 'let "{}"; echo $?', "declare -i n; n='{}'; echo $n")
        return f"{start}; v=(4 5 6)\n{use.format(self.sum(3))}\necho $i $j $k ${{v[@]}}"

    def sum(self, depth):
        name = self.pick("i", "j", "k", "u", "v[1]", "v[i&1]")
        if not depth:
            return self.pick(name, name, "0", "1", "2", "13", "0x7f", "8#17", "9223372036854775807", "${j:-1}")
        inner = lambda: self.sum(self.random.randrange(depth))  # noqa: E731
        return self.pick(
            *[lambda: f"{inner()} {self.pick(*BINARY)} {inner()}"] * 4,
            lambda: f"({inner()})",
            lambda: f"{self.pick('-', '!', '~', '+')} {inner()}",
            lambda: f"({inner()} ? {inner()} : {inner()})",
            lambda: f"({name} {self.pick('=', '+=', '-=', '*=', '/=', '%=', '<<=', '|=')} {inner()})",
            lambda: self.pick(f"{name}++", f"{name}--", f"++{name}", f"--{name}", f"{name} ** 3"),
        )

    def failures(self):
        options = self.pick("set -e", "set -e", "set -eo pipefail", "set -eu", "set -e; shopt -s inherit_errexit")
        return f"{options}\nf() {{ {self.commands(1)}; }}\n{self.commands(3, 'f')}\necho end $?"

    def commands(self, depth, *extra):
        return self.some(lambda: self.command(depth, *extra), 2, between="; ")

    def command(self, depth, *extra):
        if not depth:
            return self.pick("true", "false", "(exit 3)", "echo $?", "echo a", "((0))", "[[ a ]]", "z=$u", *extra)
        one, several = lambda: self.command(depth - 1, *extra), lambda: self.commands(depth - 1, *extra)
        return self.pick(
            one,
            lambda: f"{one()} {self.pick('&&', '||')} {{ {several()}; }}",
            lambda: f"{{ ! {{ {several()}; }}; }}",
            lambda: f"( {several()} )",
            lambda: f"{{ {several()}; }} | cat",
            lambda: f"if {several()}; then {several()}; else {several()}; fi",
            lambda: f"for i in 1 2; do {several()}; done",
            lambda: f"while {one()}; do {several()}; break; done",
            lambda: f"case a in a) {several()};; esac",
            lambda: self.pick("z=$( {} )", 'echo "$( {} )"', "declare z=$( {} )").format(several()),
            lambda: f"eval {shlex.quote(several())}",
        )

    def reading(self):
        line = self.some(lambda: self.pick("a", "b", "c", " ", " ", ":", ":", "\t", "\\", "\n"), 9, 0)
        flags = self.pick("", "-r", "-r", "-d :", "-n 4", "-N 4", "-rd ''")
        names = self.pick("", "x", "x y", "x y z", "-a v")
        show = 'p $? "$REPLY" "$x" "$y" "$z" "${v[@]}"'
        return f"{self.pick(*SEPARATORS)}\nread {flags} {names} <<< {shlex.quote(line)}\n{show}"

    def printf(self):
        operands = self.some(lambda: shlex.quote(self.pick(*OPERANDS)), 4, 0, " ")
        return f"printf {shlex.quote(self.some(self.directive, 3, between='|'))} {operands}"

    def directive(self):
        flags = self.some(lambda: self.pick(*"-+ #0"), 2, 0)
        sizes = self.pick("", "", "1", "6", "12") + self.pick("", "", ".", ".0", ".2", ".9", ".21")
        return self.pick("", "", "a", "\\n", "\\101", "\\x4") + f"%{flags}{sizes}{self.pick(*CONVERSIONS)}"


def differences(scripts):
    """Each script on which the shells disagree, with bash's answer and vcli's. One shell runs a batch, in subshells."""
    found = []
    for start in range(0, len(scripts), BATCH):
        batch = scripts[start : start + BATCH]
        text = "\n".join([SHOW, *[f'(\n{script}\n) 2>/dev/null; echo "[$?]{END}"' for script in batch]])
        expected, actual = (ask(text, SETUP)["stdout"].split(END)[:-1] for ask in (ask_bash, ask_vcli))
        found += [row for row in zip(batch, expected, actual, strict=True) if row[1] != row[2]]
    return found


def main(count=20_000, seed=1):
    generator = Generator(seed)
    found = differences([generator.script() for _ in range(count)])
    for script, expected, actual in found:
        print(f"{script}\n  bash: {expected!a}\n  vcli: {actual!a}\n")
    print(f"{len(found)} of {count} scripts differ")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
