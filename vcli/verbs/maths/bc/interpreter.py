"""Runs bc's trees."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal, localcontext

from vcli.core.stack import with_stack_room
from vcli.lib.relations import RELATIONS
from vcli.lib.text import decode, encode
from vcli.verbs.maths.bc import numbers
from vcli.verbs.maths.bc.numbers import ONE, ZERO, MathError
from vcli.verbs.maths.bc.parser import Halt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vcli.core.call import Call
    from vcli.verbs.maths.bc.parser import Tree

_SCALED = {"*": numbers.multiply, "/": numbers.divide, "%": numbers.remainder, "^": numbers.power}
_RANGES = {"scale": (0, (1 << 31) - 1), "ibase": (2, 36), "obase": (2, (1 << 31) - 1)}
_MOST_SUBSCRIPT = (1 << 24) - 1
_ELEMENT_BYTES = 128  # what an array's element counts for against the value limit, beside its digits


class _Array(dict[int, Decimal]):
    size = 0


class Interpreter:
    """Names are scoped dynamically: a call hides the values of its own names, and puts them back at its end."""

    def __init__(self, call: Call, line_length: int, with_library: bool) -> None:
        self._call = call
        self.budget = call.budget
        self._line_length = line_length
        self._column = 0
        self._library = "scalej" if with_library else ""
        self._values: dict[str, Any] = {"scale": Decimal(20 * with_library), "ibase": Decimal(10), "obase": Decimal(10)}
        self._functions: dict[str, Tree] = {}
        self._calls: list[tuple[str, int]] = []  # each function that is running, and the ibase that it began with

    def run(self, statements: list[Tree]) -> None:
        try:
            self._execute(("block", statements))
        except MathError as error:
            self._diagnose("error", str(error))
            self._calls.clear()

    def complain(self, message: str) -> None:
        with suppress(OSError):
            self._call.stderr.write(encode(message + "\n"))

    def _diagnose(self, level: str, message: str) -> None:
        self.complain(f"Runtime {level} (func={self._calls[-1][0] if self._calls else '(main)'}): {message}")

    def _execute(self, tree: Tree) -> Decimal | str | None:
        """Gives None to carry on, "break" or "continue", or a function's result."""
        match tree:
            case ("block", statements):
                for statement in statements:
                    if (jump := self._execute(statement)) is not None:
                        return jump
            case ("show", ("call", name, _) as call) if name in self._functions and self._functions[name][-1]:
                self._evaluate(call)
            case ("show", expression):
                self._print(expression)
                self._write("\n")
            case ("print", items):
                for item in items:
                    self._print(item)
            case ("if", cases, otherwise):
                for condition, then in cases:
                    if self._evaluate(condition):
                        return self._execute(then)
                return self._execute(otherwise)
            case ("loop", start, condition, step, body):
                self._execute(start)
                while self._evaluate(condition):
                    if (jump := self._execute(body)) is not None and jump != "continue":
                        return None if jump == "break" else jump
                    self._execute(step)
            case ("return", expression):
                return self._evaluate(expression)
            case ("break" | "continue" as kind,):
                return str(kind)
            case ("halt",):
                raise Halt
            case ("define", name, *definition):
                self._functions[name] = tuple(definition)
            case _:
                self._evaluate(tree)
        return None

    def _evaluate(self, tree: Tree) -> Decimal:
        self.budget.tick()
        match tree:
            case ("number", text):
                base = self._calls[-1][1] if self._calls else self._setting("ibase")
                return numbers.read_number(text, base, self.budget)
            case ("group", inner):
                return self._evaluate(inner)
            case ("chain", first, rest):
                value = self._evaluate(first)
                for symbol, operand in rest:
                    if symbol in ("&&", "||"):
                        value = Decimal(bool(value if bool(value) == (symbol == "||") else self._evaluate(operand)))
                    else:
                        value = self._operate(symbol, value, self._evaluate(operand))
                return value
            case ("assign", symbol, target, source):
                holder, key = self._locate(target)
                before, value = holder.get(key, ZERO), self._evaluate(source)
                return self._store(holder, key, self._operate(symbol, before, value) if symbol else value)
            case ("step", symbol, target, gives_old_value):
                holder, key = self._locate(target)
                after = self._store(holder, key, self._operate(symbol[0], before := holder.get(key, ZERO), ONE))
                return before if gives_old_value else after
            case ("call", name, arguments) if name in self._functions:
                return self._invoke(name, arguments)
            case ("call", name, arguments):
                return self._builtin(name, [self._evaluate(argument) for argument in arguments])
        holder, key = self._locate(tree)
        return holder.get(key, ZERO)

    def _operate(self, symbol: str, left: Decimal, right: Decimal) -> Decimal:
        if symbol in RELATIONS:
            return Decimal(RELATIONS[symbol](left, right))
        if symbol == "^" and numbers.scale_of(right):
            self._diagnose("warning", "non-zero scale in exponent")
        if symbol in _SCALED:
            return _SCALED[symbol](left, right, self._setting("scale"))
        return left + right if symbol == "+" else left - right

    def _setting(self, name: str) -> int:
        return int(self._values[name])

    def _locate(self, target: Tree) -> tuple[dict[Any, Decimal], str | int]:
        if target[0] == "variable":
            return self._values, target[1]
        if target[0] == "array":
            raise MathError(f"Array {target[1][:-2]} used as a number.")
        subscript = self._evaluate(target[2])
        if not 0 <= subscript <= _MOST_SUBSCRIPT:
            raise MathError(f"Array {target[1][:-2]} subscript out of bounds.")
        return self._array(target[1]), int(subscript)

    def _array(self, name: str) -> _Array:
        array: _Array = self._values.setdefault(name, _Array())
        return array

    def _store(self, holder: dict[Any, Decimal], key: str | int, value: Decimal) -> Decimal:
        if isinstance(holder, _Array):
            holder.size += numbers.length_of(value)
            holder.size += -numbers.length_of(holder[key]) if key in holder else _ELEMENT_BYTES  # type: ignore[index]
            self.budget.check_size(holder.size)
        elif key in _RANGES:
            low, high = _RANGES[str(key)]
            wanted = numbers.small_integer(value)
            value = Decimal(min(max(wanted, low), high))
            if wanted != value:
                fault = f"{key} too large" if wanted > high else f"{key} too small" if low else "negative scale"
                self._diagnose("warning", f"{fault}, set to {value}")
        holder[key] = value
        return value

    def _invoke(self, name: str, arguments: list[Tree]) -> Decimal:
        parameters, autos, body, _ = self._functions[name]
        if len(arguments) != len(parameters):
            raise MathError("Parameter number mismatch")
        own = {local: _Array() if local.endswith("]") else ZERO for local, _ in autos}
        for (local, by_reference), argument in zip(parameters, arguments, strict=True):
            own[local] = self._argument(local, by_reference, argument)
        hidden = {local: self._values.get(local, _Array() if local.endswith("]") else ZERO) for local in own}
        self._calls.append((name, self._setting("ibase")))
        self.budget.check_depth(len(self._calls))
        self._values.update(own)
        try:
            result = with_stack_room(lambda: self._execute_exactly(body), self.budget)
        finally:
            self._values.update(hidden)
        self._calls.pop()
        return result if isinstance(result, Decimal) else ZERO

    def _execute_exactly(self, body: Tree) -> Decimal | str | None:
        with localcontext(numbers.EXACT):  # a deep call is on a new thread, which has a context of its own
            return self._execute(body)

    def _argument(self, parameter: str, by_reference: bool, argument: Tree) -> Decimal | _Array:
        if parameter.endswith("]") != (argument[0] == "array"):
            raise MathError(f"Parameter type mismatch, parameter {parameter}.")
        if argument[0] != "array":
            return self._evaluate(argument)
        array = self._array(argument[1])
        if by_reference:
            return array
        copy = _Array(array)
        copy.size = array.size
        return copy

    def _builtin(self, name: str, arguments: list[Decimal]) -> Decimal:
        match name, arguments:
            case "sqrt", [number]:
                return numbers.square_root(number, self._setting("scale"))
            case "length", [number]:
                return Decimal(numbers.length_of(number))
            case "scale", [number]:
                return Decimal(numbers.scale_of(number))
            case "read", []:
                return self._read()
        if len(name) > 1 or name not in self._library:
            raise MathError(f"Function {name} not defined.")
        from vcli.verbs.maths.bc.library import calculate

        return calculate(name, arguments, self._setting("scale"), self.budget)

    def _read(self) -> Decimal:
        found = re.match(r"\s*(-?)([0-9A-Z]*\.?[0-9A-Z]*)", decode(self._call.stdin.readline()))
        if not found or not found[2].strip("."):
            raise MathError("read() found no number")
        number = numbers.read_number(found[2], self._setting("ibase"), self.budget)
        return -number if found[1] else number

    def _print(self, item: Tree) -> None:
        if item[0] == "string":
            self._write(item[1])
        else:
            self._values["last"] = number = self._evaluate(item)
            self._write(numbers.write_number(number, self._setting("obase"), self.budget))

    def _write(self, text: str) -> None:
        """A long line is broken with a backslash, which with the newline takes two of its columns."""
        lines, width = encode(text).split(b"\n"), self._line_length - 2
        for number, line in enumerate(lines if width > 0 else ()):
            room = width - (0 if number else self._column)
            pieces = [line[:room], *(line[at : at + width] for at in range(room, len(line), width))]
            self._column = len(pieces[-1]) + (width - room if len(pieces) == 1 else 0)
            lines[number] = b"\\\n".join(pieces)
        self._call.stdout.write(b"\n".join(lines))
