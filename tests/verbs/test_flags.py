"""Every flag that a verb declares is used in a recorded case.

List those that are not with:  python -m tests.verbs.test_flags [VERB ...]
"""

import functools
import re
import sys
from unittest import mock

import pytest

from tests.recorded import TABLES, ask_vcli, read_table
from vcli import verbs
from vcli.core.options import OptionParser
from vcli.core.verb import Verb

# These need a server, so tests/verbs/web holds their flags.
RECORDED = [name for name, module in verbs.MODULES.items() if ".web." not in module]


@functools.cache
def used_in(table):
    """The options that the cases of a table use."""
    used = set()
    store, run = OptionParser._store, Verb.run

    def watch_store(parser, options, option, *rest):
        used.add(option)
        return store(parser, options, option, *rest)

    def watch_run(verb, process, name, args):
        if verb.raw:
            words = {arg.partition("=")[0] for arg in args}
            words |= {f"-{letter}" for arg in args if re.match(r"-\w", arg) for letter in arg[1:]}
            used.update(option for option in verb.options if words.intersection(option.flags))
        return run(verb, process, name, args)

    with mock.patch.object(OptionParser, "_store", watch_store), mock.patch.object(Verb, "run", watch_run):
        for case in read_table(table):
            ask_vcli(case.script, case.setup)
    return used


def unused_flags(name):
    unused = set(verbs.load(name).options)
    for table in sorted(TABLES, key=lambda table: table.stem != name):
        if unused and re.search(rf"\b{re.escape(name)}\b", table.read_text("utf-8")):
            unused -= used_in(table)
    return sorted(option.flags[0] for option in unused)


@pytest.mark.parametrize("name", RECORDED)
@pytest.mark.slow
def test_every_flag_has_a_case(name):
    assert not unused_flags(name)


if __name__ == "__main__":
    for name in sys.argv[1:] or RECORDED:
        if flags := unused_flags(name):
            print(name, *flags)
