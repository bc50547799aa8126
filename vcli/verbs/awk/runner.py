"""Runs a program's sections in order, and its rules on each record."""

from __future__ import annotations

from contextlib import suppress
from time import monotonic

from vcli.verbs.awk.reading import FNR, NR, RT
from vcli.verbs.awk.statements import NEXT_FILE, Exit, Skip, sequence
from vcli.verbs.awk.tree import Node
from vcli.verbs.awk.values import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.reading import Reader
    from vcli.verbs.awk.tree import Code

LEAST_FOR_COLUMNS = 100  # records in a batch


def run(compiler: Compiler) -> None:
    machine = compiler.machine
    sections = {name: sequence(compiler, Node("block", None, body)) for name, body in machine.program.sections.items()}
    machine.input.begin_file = sections.get("BEGINFILE", _nothing)
    machine.input.end_file = sections.get("ENDFILE", _nothing)
    try:
        with suppress(Exit):
            sections.get("BEGIN", _nothing)()
            if sections.keys() - {"BEGIN"}:
                _read_input(compiler, sections.get("main", _nothing))
        if machine.input.in_place:
            machine.input.in_place.finish()
        with suppress(Exit):
            sections.get("END", _nothing)()
    except Skip:
        raise Fatal("`next' and `nextfile' cannot be called from a BEGIN or END rule") from None


def _nothing() -> None:
    pass


def _read_input(compiler: Compiler, rules: Code) -> None:
    machine, columns = compiler.machine, None
    while reader := machine.input.current():
        _run_pending(machine, reader, rules)
        if reader is not machine.input.reader:
            continue
        machine.tick()
        machine.files.flush_full_buffers()
        if not (batch := reader.refill()):
            machine.input.close_file()
        elif len(batch) >= LEAST_FOR_COLUMNS and not compiler.case_can_vary:
            from vcli.verbs.awk.batches import BatchRunner

            columns = columns or BatchRunner(machine)
            if columns.run(batch[:-1]):  # the last record runs alone, to leave its fields behind
                reader.pending = iter(batch[-1:])


def _run_pending(machine: Machine, reader: Reader, rules: Code) -> None:
    """getline takes records from the same iterator, and may leave the reader on a later batch or file."""
    slots, record, pending = machine.slots, machine.record, None
    while pending is not reader.pending:
        pending, terminator = reader.pending, reader.terminator
        for record.text in pending:
            record.fields = None
            slots[NR] += 1.0
            slots[FNR] += 1.0
            slots[RT] = terminator
            try:
                jump = rules()
            except Skip as skip:
                jump = skip.jump
            if jump is NEXT_FILE:
                machine.input.close_file()
            if monotonic() >= machine.next_round:
                machine.tick()
