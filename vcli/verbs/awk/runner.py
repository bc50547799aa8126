"""Runs a program's sections in order, and its rules on each record."""

from __future__ import annotations

from time import monotonic

from vcli.lib.collector import without_collector
from vcli.verbs.awk.reading import FNR, NR, RT
from vcli.verbs.awk.statements import NEXT_FILE, Exit, Skip, sequence
from vcli.verbs.awk.terms import NOTHING
from vcli.verbs.awk.values import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.reading import Reader
    from vcli.verbs.awk.terms import Stream, Term

LEAST_FOR_BATCH = 100  # records


def run(compiler: Compiler) -> None:
    machine = compiler.machine
    sections: dict[str, Term] = {name: sequence(compiler, body) for name, body in machine.program.sections.items()}
    if "BEGINFILE" in sections:
        machine.input.begin_file = sections["BEGINFILE"].stream.__next__
    if "ENDFILE" in sections:
        machine.input.end_file = sections["ENDFILE"].stream.__next__
    try:
        try:
            next(sections.get("BEGIN", NOTHING).stream)
            if len(sections) > ("BEGIN" in sections):
                _read_input(compiler, sections.get("main", NOTHING))
        except Exit:
            pass
        if machine.input.in_place:
            machine.input.in_place.finish()
        next(sections.get("END", NOTHING).stream)
    except Exit:
        pass
    except Skip:
        raise Fatal("`next' and `nextfile' cannot be called from a BEGIN or END rule") from None


def _read_input(compiler: Compiler, rules: Term) -> None:
    machine, stream, batches = compiler.machine, rules.stream, None
    while reader := machine.input.current():
        _run_pending(machine, reader, stream)
        if reader is not machine.input.reader:
            continue
        machine.tick()
        machine.files.flush_full_buffers()
        if not (batch := reader.refill()):
            machine.input.close_file()
        elif len(batch) >= LEAST_FOR_BATCH:
            from vcli.verbs.awk.batches import BatchRunner

            batches = batches or BatchRunner(machine, rules, [routine.body for routine in compiler.functions.values()])
            machine.slots[RT] = reader.terminator
            if without_collector(batches.run, batch[:-1]):  # the last record runs alone, to leave its fields behind
                reader.pending = iter(batch[-1:])


def _run_pending(machine: Machine, reader: Reader, rules: Stream) -> None:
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
                jump = next(rules)
            except Skip as skip:
                jump = skip.jump
            if jump is NEXT_FILE:
                machine.input.close_file()
            if monotonic() >= machine.next_round:
                machine.tick()
