"""Further inputs, stderr, the environment, and stopping."""

from __future__ import annotations

import time

from vcli.verbs.jq.builtins import form, function, generator, signatures
from vcli.verbs.jq.filters import IDENTITY, Filter
from vcli.verbs.jq.numbers import NUMBERS, whole
from vcli.verbs.jq.output import to_json, to_text
from vcli.verbs.jq.run import SLOT, Halt
from vcli.verbs.jq.values import JqError, from_argument, wrong

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.jq.filters import Env
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value


@function("input/0")
def _input(run: Run, value: Value) -> Value:
    for following in run.inputs.values:
        return following
    raise JqError("break")


@generator("inputs/0")
def _inputs(run: Run, value: Value) -> Iterator[Value]:
    return run.inputs.values


@function("input_filename/0")
def _input_filename(run: Run, value: Value) -> str | None:
    return run.inputs.reader.location()[0]


@function("input_line_number/0")
def _input_line_number(run: Run, value: Value) -> int:
    return run.inputs.reader.location()[1]


@form("debug/0", "debug/1")
def _debug(messages: Filter = IDENTITY) -> Filter:
    def one(value: Value, env: Env) -> Value:
        for message in messages.each(value, env):
            _stderr(env[0], to_json(env[0], ["DEBUG:", message]) + "\n")
        return value

    return Filter(one=one)


@function("stderr/0")
def _stderr(run: Run, value: Value) -> Value:
    run.call.stderr.write(to_text(run, value).encode())
    return value


@function("halt/0")
def _halt(run: Run, value: Value) -> Value:
    raise Halt(0)


@function("halt_error/0", "halt_error/1")
def _halt_error(run: Run, value: Value, status: Value = 5) -> Value:
    if type(status) not in NUMBERS or status != status:
        raise wrong(value, "halt_error/1: number required")
    if value is not None:
        _stderr(run, value if type(value) is str else to_json(run, value) + "\n")
    raise Halt(whole(status))


@function("env/0")
def _env(run: Run, value: Value) -> dict[str, str]:
    run.allocate(SLOT * len(run.call.env))
    return {from_argument(name): from_argument(text) for name, text in run.call.env.items()}


function("now/0")(lambda run, value: round(time.time(), 6))
function("builtins/0")(lambda run, value: signatures())
function("have_decnum/0", "have_literal_numbers/0")(lambda run, value: True)
