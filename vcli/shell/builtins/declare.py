"""Declaring variables and their attributes, listing them, and unsetting them."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.assignments import compile_items
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.control import Refused
from vcli.shell.values import COMPUTED, Array, Frame, Indexed, Variable
from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError, is_name, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.assignments import Items
    from vcli.shell.process import Process
    from vcli.shell.variables import Item
    from vcli.syntax.tree import Assignment

_ATTRIBUTES = "aAcilnrtux"
_RIVALS = {"A": "a", "c": "lu", "l": "cu", "u": "cl"}  # the attributes that each one takes away
_MARKERS = ("export", "readonly")  # these only mark a variable: they make no local, and take no element
_USAGE = "[-aAfFgiIlnrtux] [name[=value] ...] or {} -p [-aAfFilnrtux] [name ...]"


class _Declaration:
    """One run of `declare` or its kin. `on` and `off` are the letters given after `-` and after `+`."""

    def __init__(self, sh: Process, command: str, on: str, off: str, frame: Frame | None) -> None:
        self._sh = sh
        self._command = command
        self._on = on
        self._off = off
        self._frame = frame  # of the function that the variables are to be local to

    def run(self, operands: list[str]) -> int:
        if "f" in self._on or "F" in self._on or not operands or "p" in self._on:
            from vcli.shell.builtins import listings

            if "f" in self._on or "F" in self._on:
                return listings.declare_functions(self._sh, self._command, self._on, self._off, operands)
            return listings.show_variables(self._sh, self._command, self._on, operands)
        status = 0
        for operand in operands:
            self._sh.budget.tick()
            try:
                self._declare(operand)
            except Failure as failure:
                self._sh.complain(f"{self._command}: {failure}")
                status = 1
        return status

    def _declare(self, operand: str) -> None:
        target, append, value = _split_operand(operand)
        if operand == "-" and self._frame:
            self._frame.options = self._sh.options
            return
        reference = variables.split_reference(target)
        if reference is None or (reference[1] and self._command in _MARKERS):
            raise Failure(f"`{target if reference else operand}': not a valid identifier")
        name, subscript = reference
        if "n" in self._on and subscript:
            raise Failure(f"{target}: reference variable cannot be an array")
        if "n" in self._on and value is not None:
            self._check_reference(name, value)
            if value == name:  # it stands for the variable that it would hide
                self._sh.complain(f"{self._command}: warning: {name}: circular name reference")
                return
        self.within_scope(name, lambda name, element: self._define(name, subscript or element, append, value))

    def within_scope(self, name: str, work: Callable[[str, str | None], None]) -> None:
        """Call `work` with the name and subscript that `name` stands for, while that variable is the visible one."""
        sh, written = self._sh, name
        places = [at for at, frame in enumerate(sh.frames) if name in frame.hidden] if "g" in self._on else []
        hiding = [variables.own_frame(sh, at) for at in places[:1]]
        for frame in hiding:
            variables.swap_hidden(sh, frame, [written])
        try:
            subscript = None
            self._make_local(name)
            if "n" not in self._on + self._off:
                name, subscript = variables.split_reference(variables.resolve(sh, name)) or (name, None)
                self._make_local(name)
            work(name, subscript)
        finally:
            for frame in hiding:
                variables.swap_hidden(sh, frame, [written])
        if ("x" in self._on or "r" in self._on) and (holder := variables.holder(sh, name)) and not holder.name:
            del holder.hidden[name]  # `x=1 export x` lasts

    def _make_local(self, name: str) -> None:
        sh, frame = self._sh, self._frame
        if not frame or name in frame.hidden:
            return
        outer, holder = sh.variables.get(name), variables.holder(sh, name)
        local = Variable(None, "", sh.owner)
        if isinstance(outer, Variable):
            if "r" in outer.flags and not holder:
                raise Failure(f"{name}: readonly variable")
            local.flags = "x" * ("x" in outer.flags)
        is_temporary = holder is not None and not holder.name
        if outer is not None and (is_temporary or "I" in self._on or "localvar_inherit" in sh.options):
            local = outer.copy(sh.owner) if isinstance(outer, Variable) else Variable(outer, "", sh.owner)
        if holder and is_temporary and sh.frames.index(holder) >= sh.frames.index(frame) - 1:  # it takes over
            frame.hidden[name] = holder.hidden.pop(name)
        variables.hide(sh, frame, name, local)

    def _check_reference(self, name: str, target: str) -> None:
        if not variables.split_reference(target):
            problem = "invalid variable name for name reference" if target else "not a valid identifier"
            raise Failure(f"`{target}': {problem}")
        if target == name and not self._frame:
            raise Failure(f"{name}: nameref variable self references not allowed")

    def _define(self, name: str, subscript: str | None, append: bool, value: str | None) -> None:
        sh, marks = self._sh, self._command in _MARKERS
        if marks and self._off and value is None and name not in sh.variables:
            return
        if marks and value is not None and "xtrace" in sh.options:
            from vcli.shell.traps import trace_assignment

            trace_assignment(sh, name + ("+=" if append else "="), value)
        variable = variables.own(sh, name)
        if "r" in variable.flags and (value is not None or "r" in self._off):
            if marks:
                variables.report(sh, f"{name}: readonly variable")
                raise Refused
            raise Failure(f"{name}: readonly variable")
        on = self._on.replace("a", "").replace("A", "") if marks and value is None else self._on
        self.set_attributes(name, on, is_array=subscript is not None)
        kinds = on if marks else variable.flags
        if value is not None and subscript is not None:
            variables.assign_element(sh, name, sh.subscript(subscript), value, append)
        elif value and ("a" in kinds or "A" in kinds) and value.startswith("(") and value.endswith(")"):
            variables.assign_array(sh, name, _parse_items(sh, value, "A" in variable.flags), append)
        elif value is not None:
            variables.store(sh, name, variable, value, append)
        if "r" in on:
            variable.add_flag("r")
        if not variable.flags and isinstance(variable.value, str):
            sh.variables[name] = variable.value

    def set_attributes(self, name: str, on: str, is_array: bool) -> None:
        variable = variables.own(self._sh, name)
        flags = variable.flags
        if not (on or self._off or is_array):
            return
        if "A" in on and "a" in flags:
            raise Failure(f"{name}: cannot convert indexed to associative array")
        if "a" in on and "A" in flags:
            raise Failure(f"{name}: cannot convert associative to indexed array")
        if any(kind in self._off and kind in flags for kind in "aA"):
            raise Failure(f"{name}: cannot destroy array variables in this way")
        if "n" in on and ("a" in flags or "A" in flags):
            raise Failure(f"{name}: reference variable cannot be an array")
        if "n" in on and isinstance(variable.value, str) and "n" not in flags:
            self._check_reference(name, variable.value)
        added = set(on) & set(_ATTRIBUTES) - {"r"} | ({"a"} if is_array and "A" not in on + flags else set())
        removed = self._off + "".join([_RIVALS.get(letter, "") for letter in on])
        variable.flags = "".join(sorted((set(flags) | added) - set(removed)))
        if added & {"a", "A"} and variable.value is not None:
            variables.array_in(variable)


def declare_list(sh: Process, command: str, letters: str, node: Assignment, expand: Items) -> str:
    """Carry out `name=(...)` among the arguments of `command`, and give what is left for the builtin."""
    if node.index:
        raise sh.error(f"{node.target.rstrip('+=')}: cannot assign list to array member")
    frame = None if "g" in letters or command in _MARKERS else variables.function_frame(sh)
    is_new = frame is not None and node.name not in frame.hidden
    flags = "" if is_new else variables.flags_of(sh, variables.resolve(sh, node.name))
    items = expand(sh, "A" in letters + flags)
    declaration = _Declaration(sh, command, "".join(set(letters) & set("aAcgIilu")), "", frame)
    if "xtrace" in sh.options:
        _trace_list(sh, node.target, items)

    def assign(name: str, subscript: str | None) -> None:
        declaration.set_attributes(name, "".join(set(letters) & set("aAcilu")), is_array=False)
        variables.assign_array(sh, name, items, node.append)

    try:
        declaration.within_scope(node.name, assign)
    except Failure as failure:
        if not is_new:  # else the builtin will say why it cannot be local
            raise sh.error(str(failure)) from None
    return node.name


def _trace_list(sh: Process, target: str, items: list[Item]) -> None:
    from vcli.lib.quoting import single_quoted
    from vcli.shell.traps import trace

    shown = [
        single_quoted(item) if isinstance(item, str) else f"[{single_quoted(item[0])}]={single_quoted(item[2])}"
        for item in items
    ]
    trace(sh, f"{target}({' '.join(shown)})")


def _split_operand(operand: str) -> tuple[str, bool, str | None]:
    """The name with its subscript, whether it is `+=`, and the value if there is one."""
    target, equals, value = operand.partition("=")
    if "[" in target and "]" not in target and (found := regex(r"(?s)(.*?\]\+?)=(.*)").fullmatch(operand)):
        target, value = found[1], found[2]
    return (target.removesuffix("+"), target.endswith("+"), value) if equals else (target, False, None)


def _parse_items(sh: Process, text: str, associative: bool) -> list[Item]:
    """`declare -a name='(1 2)'` reads its value as a list."""
    parser = Parser("list=" + text, sh.budget)
    try:
        parser.advance()
        node = parser.assignment()
    except ParseError as error:
        raise Failure(str(error)) from None
    return compile_items(node.value)(sh, associative) if node and isinstance(node.value, list) else [text]


def _declare(sh: Process, command: str, args: list[str]) -> int:
    on = off = ""
    index = 0
    while index < len(args) and len(arg := args[index]) > 1 and arg[0] in "-+":
        index += 1
        if arg == "--":
            break
        if unknown := arg[1:].lstrip(_ATTRIBUTES + "fFgIp"):
            raise Misuse(f"{arg[0]}{unknown[0]}: invalid option")
        on, off = (on + arg[1:], off) if arg[0] == "-" else (on, off + arg[1:])
    frame = None if "g" in on else variables.function_frame(sh)
    return _Declaration(sh, command, on, off, frame).run(args[index:])


@builtin("declare", "Set variables and their attributes, or show them", _USAGE.format("declare"))
def declare(sh: Process, args: list[str]) -> int:
    return _declare(sh, "declare", args)


@builtin("typeset", "The same as declare", _USAGE.format("typeset"))
def typeset(sh: Process, args: list[str]) -> int:
    return _declare(sh, "typeset", args)


@builtin("local", "Declare variables that last until the function returns", "[option] name[=value] ...")
def local(sh: Process, args: list[str]) -> int:
    frame = variables.function_frame(sh)
    if frame is None:
        raise Failure("can only be used in a function")
    if not args or sh.frames[-1] is not frame or "allexport" in sh.options or "localvar_inherit" in sh.options:
        return _declare(sh, "local", args)
    for index, operand in enumerate(args):  # plain names, where no attribute has a say
        name, equals, value = operand.partition("=")
        if not is_name(name) or not isinstance(sh.variables.get(name, ""), str):
            rest = args[index:]
            return _Declaration(sh, "local", "", "", frame).run(rest) if index else _declare(sh, "local", rest)
        if equals or name not in frame.hidden:
            variables.hide(sh, frame, name, value if equals else Variable(None))
    return 0


@builtin("export", "Pass variables or functions on to programs", "[-fn] [name[=value] ...] or export -p")
def export(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "fnpaA")
    letters = "".join(flags.keys() - {"n", "p"})
    on, off = (letters, "x") if "n" in flags and operands else (letters + "x", "")
    return _Declaration(sh, "export", on, off, None).run(operands)


@builtin("readonly", "Forbid changes to variables or functions", "[-aAf] [name[=value] ...] or readonly -p")
def readonly(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "aAfp")
    return _Declaration(sh, "readonly", "".join(flags.keys() - {"p"}) + "r", "", None).run(operands)


@builtin("unset", "Remove variables, elements of arrays, or functions", "[-f] [-v] [-n] [name ...]")
def unset(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "fvn")
    if "f" in flags and "v" in flags:
        raise Failure("cannot simultaneously unset a function and a variable")
    status = 0
    for operand in operands:
        sh.budget.tick()
        try:
            reference = variables.split_reference(operand)
            if "f" in flags or (not flags and (not reference or reference[0] not in sh.variables)):
                _unset_function(sh, operand)
            elif reference is None:
                raise Failure(f"`{operand}': not a valid identifier")
            elif "n" not in flags:
                name, subscript = variables.split_reference(variables.resolve(sh, reference[0])) or reference
                _unset_variable(sh, name, reference[1] or subscript)
            elif "n" in variables.flags_of(sh, operand):
                _unset_variable(sh, operand, None)
        except Failure as failure:
            sh.complain(f"unset: {failure}")
            status = 1
    return status


def _unset_function(sh: Process, name: str) -> None:
    if name in sh.functions and "r" in sh.functions[name].flags:
        raise Failure(f"{name}: cannot unset: readonly function")
    sh.functions.pop(name, None)


def _unset_variable(sh: Process, name: str, subscript: str | None) -> None:
    flags = variables.flags_of(sh, name)
    if "r" in flags:
        raise Failure(f"{name}: cannot unset: readonly variable")
    if subscript is None:
        variables.unset(sh, name)
    elif "a" in flags and subscript in ("@", "*"):
        variables.own(sh, name).value = Indexed()
    elif "A" not in flags and subscript in ("@", "*") and name in sh.variables:
        raise Failure(f"{name}: not an array variable")
    elif name in sh.variables and COMPUTED not in flags:
        _unset_element(sh, name, subscript)


def _unset_element(sh: Process, name: str, subscript: str) -> None:
    array = variables.lookup(sh, name)
    if isinstance(array, Array) and subscript in array.items:
        key: int | str = subscript  # it has been expanded already, as in `unset "map[$key]"`
    else:
        key = variables.key_for(sh, name, variables.subscript_in(sh, name, subscript))
    if isinstance(array, Array):
        if isinstance(array, Indexed) and isinstance(key, int) and key < 0 and (key := key + array.end) < 0:
            raise Failure(f"[{subscript}]: bad array subscript")
        variables.array_in(variables.own(sh, name)).remove(key)
    elif key == 0:
        variables.unset(sh, name)
    elif array is not None:
        raise Failure(f"{name}: not an array variable")
