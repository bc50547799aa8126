"""Reading and setting variables, with all that their attributes ask for.

A plain variable is a bare str in `Process.variables`, so hot code tries that first and comes here for the rest.
"""

from __future__ import annotations

from vcli.shell.control import Exit, Fatal, Refused
from vcli.shell.expansion import characters
from vcli.shell.values import COMPUTED, Array, Associative, Frame, Indexed, Subscript, Variable
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.shell.expansion.context import (
        Context,
    )

    Item = str | tuple[str, bool, str]  # of `name=(...)`: a value, or a key, whether it appends, and a value

_LONGEST_CHAIN = 8  # of namerefs


def report(sh: Context, message: str) -> None:
    """An error that the command outlives, unless `set -e` is on."""
    sh.complain(message)
    if "errexit" in sh.options:
        raise Exit


def split_reference(text: str) -> tuple[str, str | None] | None:
    """`name` or `name[subscript]` in its two parts. None if it is neither."""
    name, bracket, rest = text.partition("[")
    if not is_name(name) or (bracket and (len(rest) < 2 or rest[-1] != "]")):
        return None
    if "][" in rest and "[" not in rest.partition("]")[0] and not {"'", '"', "\\"} & set(rest):
        return None
    return name, rest[:-1] if bracket else None


def flags_of(sh: Context, name: str) -> str:
    variable = sh.variables.get(name)
    return variable.flags if isinstance(variable, Variable) else ""


def resolve(sh: Context, name: str) -> str:
    """What `name` stands for after following namerefs: a name, an array's element, or nothing if they go round."""
    target = name
    for _ in range(_LONGEST_CHAIN):
        variable = sh.variables.get(target)
        if not (isinstance(variable, Variable) and "n" in variable.flags and variable.value):
            return target
        target = str(variable.value)
    sh.complain(f"warning: {name}: circular name reference")
    return ""


def lookup(sh: Context, name: str) -> str | Array | None:
    variable = sh.variables.get(name)
    if variable is None or isinstance(variable, str):
        return variable
    if COMPUTED in variable.flags:
        return sh.compute(name)
    if "n" in variable.flags and variable.value:
        name, bracket, rest = resolve(sh, name).partition("[")
        return get_element(sh, name, sh.subscript(rest[:-1])) if bracket else lookup(sh, name)
    return variable.value


def get(sh: Context, name: str) -> str | None:
    if (value := lookup(sh, name)) is None or isinstance(value, str):
        return value
    return value.items.get(value.first)


def get_element(sh: Context, name: str, subscript: Subscript, must_be_valid: bool = False) -> str | None:
    """A subscript that no element can have is reported. With `must_be_valid` it ends the line."""
    value = lookup(sh, name)
    if subscript.text in ("@", "*"):
        return " ".join(value.values()) if isinstance(value, Array) else value
    if isinstance(value, Associative) or (value is None and "A" in flags_of(sh, name)):
        if key := subscript.key(sh):
            return value.items.get(key) if value else None
    elif (index := subscript.number(sh)) >= 0 or (isinstance(value, Indexed) and (index := index + value.end) >= 0):
        return value.items.get(index) if isinstance(value, Array) else None if index else value
    if must_be_valid and isinstance(value, Array):
        raise sh.error(f"{subscript.text}]: bad array subscript")
    report(sh, f"{name}: bad array subscript")
    return None


def key_for(sh: Context, name: str, subscript: Subscript) -> int | str:
    return subscript.key(sh) if "A" in flags_of(sh, resolve(sh, name)) else subscript.number(sh)


def subscript_in(sh: Context, name: str, text: str, expanded: bool = False) -> Subscript:
    """The subscript of `name[text]`, met in a builtin's argument. A key that is `expanded` is not expanded again."""
    if (expanded or "assoc_expand_once" in sh.options) and "A" in flags_of(sh, resolve(sh, name)):
        return Subscript(text)
    return sh.subscript(text)


def is_set(sh: Context, text: str, expanded: bool = False) -> bool:
    """As `test -v`."""
    if text.isdecimal():
        return len(text) < 10 and int(text) <= len(sh.unshifted) - sh.shifted
    name, subscript = split_reference(text) or ("", None)
    if subscript is None:
        return get(sh, name) is not None
    if subscript in ("@", "*") and isinstance(array := lookup(sh, name), Array):
        return subscript in array.items if isinstance(array, Associative) else bool(array.items)
    return get_element(sh, name, subscript_in(sh, name, subscript, expanded)) is not None


def own(sh: Context, name: str) -> Variable:
    """The variable as an object that this process may change. It is made if need be."""
    variable = sh.variables.get(name)
    if not isinstance(variable, Variable):
        variable = sh.variables[name] = Variable(variable, "", sh.owner)
    elif variable.owner is not sh.owner:
        variable = sh.variables[name] = variable.copy(sh.owner)
    return variable


def writable(sh: Context, name: str) -> Variable:
    if not name:
        raise Refused
    variable = own(sh, name)
    if "r" in variable.flags:
        report(sh, f"{name}: readonly variable")
        raise Fatal if "posix" in sh.options else Refused
    return variable


def assign(sh: Context, name: str, value: str, append: bool = False) -> None:
    """Set a variable, or an element if `name` has a subscript."""
    variables = sh.variables
    old = variables.get(name, "")
    if isinstance(old, str) and name[-1] != "]" and "allexport" not in sh.options:
        if append:
            sh.budget.check_size(len(old) + len(value))
            variables[name] = ""  # leaves one reference to the text, which Python then extends in place
            old += value
            value = characters.rejoined(old) if characters.is_tail(value) else old
        variables[name] = value
        return
    del old
    name, bracket, rest = resolve(sh, name).partition("[")
    if bracket:
        assign_element(sh, name, subscript_in(sh, name, rest[:-1]), value, append)
    else:
        store(sh, name, writable(sh, name), value, append)


def store(sh: Context, name: str, variable: Variable, value: str, append: bool) -> None:
    flags = variable.flags
    if COMPUTED in flags:
        sh.accept(name, value)
    elif "a" in flags or "A" in flags:
        array = array_in(variable)
        _put(sh, flags, array, array.first, value, append)
    elif "n" in flags and not split_reference(value):
        raise sh.error(f"`{value}': not a valid identifier", Refused)
    else:
        is_plain = not flags.strip("xt") and not characters.is_tail(value)
        if append and is_plain and isinstance(text := variable.value, str):
            sh.budget.check_size(len(text) + len(value))
            variable.value = None  # as in `assign`
            text += value
            variable.value = text
        else:
            variable.value = converted(sh, flags, str(variable.value or "") if append else "", value)
        if "allexport" in sh.options:
            variable.add_flag("x")


def assign_element(sh: Context, name: str, subscript: Subscript, value: str, append: bool = False) -> None:
    name = resolve(sh, name)
    if "[" in name:
        raise sh.error(f"`{name}': not a valid identifier", Refused)
    key: int | str
    if "A" in flags_of(sh, name):
        valid = bool(key := subscript.key(sh))
    elif valid := subscript.text not in ("", "@", "*"):
        key = subscript.number(sh)
    variable = writable(sh, name)
    if valid and COMPUTED in variable.flags:
        sh.accept(name, value, str(key))
    if valid and isinstance(key, int) and key < 0 and isinstance(array := array_in(variable), Indexed):
        valid = (key := key + array.end) >= 0
    if not valid:
        raise sh.error(f"{name}[{subscript.text}]: bad array subscript", Refused)
    array = array_in(variable)
    _put(sh, variable.flags, array, key, value, append)


def assign_array(sh: Context, name: str, items: Sequence[Item], append: bool = False) -> None:
    name = resolve(sh, name)
    if "[" in name:
        raise sh.error(f"`{name}': not a valid identifier", Refused)
    variable = writable(sh, name)
    if "n" in variable.flags:
        sh.complain(f"warning: {name}: removing nameref attribute")
        variable.flags = variable.flags.replace("n", "")
    old = array_in(variable)
    if not append and variable.flags == "a" and all(isinstance(item, str) for item in items):
        whole = Indexed(items)  # type: ignore[arg-type]
        sh.budget.check_size(whole.size)
        variable.value = whole
        return
    array = variable.value = old if append else type(old)()
    if isinstance(array, Indexed):
        _fill_indexed(sh, variable.flags, array, items)
    else:
        _fill_associative(sh, name, variable.flags, array, old, items)


def _fill_indexed(sh: Context, flags: str, array: Indexed, items: Sequence[Item]) -> None:
    index = array.end
    for item in items:
        sh.budget.tick()
        if isinstance(item, str):
            _put(sh, flags, array, index, item, False)
        else:
            key, append, value = item
            if key in ("@", "*"):
                report(sh, f"[{key}]={value}: cannot assign to non-numeric index")
                continue
            if not key or ((place := sh.evaluate(key)) < 0 and (place := place + array.end) < 0):
                report(sh, f"[{key}]={value}: bad array subscript")
                continue
            _put(sh, flags, array, index := place, value, append)
        index += 1


def _fill_associative(sh: Context, name: str, flags: str, array: Array, old: Array, items: Sequence[Item]) -> None:
    if items and isinstance(items[0], str):  # keys and values by turns
        words = [item if isinstance(item, str) else f"[{item[0]}]={item[2]}" for item in items] + [""]
        items = [(key, False, value) for key, value in zip(words[::2], words[1::2], strict=False)]
    for item in items:
        sh.budget.tick()
        if isinstance(item, str):
            report(sh, f"{name}: {item}: must use subscript when assigning associative array")
        elif not item[0]:
            report(sh, f"[]={item[2]}: bad array subscript")
        else:
            key, append, value = item
            _put(sh, "A", array, key, converted(sh, flags, old.items.get(key, "") if append else "", value), False)


def array_in(variable: Variable) -> Array:
    """The variable's array. A scalar becomes the first element of one."""
    value = variable.value
    if isinstance(value, Array):
        return value
    array = variable.value = Associative() if "A" in variable.flags else Indexed()
    variable.add_flag("A" if "A" in variable.flags else "a")
    if value is not None:
        Array.put(array, array.first, value)
    return array


def _put(sh: Context, flags: str, array: Array, key: int | str, value: str, append: bool) -> None:
    extends = append and len(flags) == 1 and key in array.items and not characters.is_tail(value)
    if not extends and (append or len(flags) > 1):
        value = converted(sh, flags, array.items.get(key, "") if append else "", value)
    sh.budget.check_size(array.size + len(value))
    (array.extend if extends else array.put)(key, value)


def converted(sh: Context, flags: str, before: str, value: str) -> str:
    """`value` added to `before`, as a variable with these attributes holds it."""
    if "i" in flags:
        from vcli.syntax.arithmetic import wrap

        return str(wrap(sh.evaluate(before) + sh.evaluate(value)))
    sh.budget.check_size(len(before) + len(value))
    value = characters.rejoined(before + value) if characters.is_tail(value) else before + value
    if "c" in flags:
        return characters.change_case(sh, value[:1], str.upper) + characters.change_case(sh, value[1:], str.lower)
    if "l" in flags or "u" in flags:
        return characters.change_case(sh, value, str.lower if "l" in flags else str.upper)
    return value


def hide(sh: Context, frame: Frame, name: str, replacement: str | Variable) -> None:
    """Give `name` a new variable until `frame` ends."""
    if name not in frame.hidden:
        frame.hidden[name] = sh.variables.get(name)
    sh.variables[name] = replacement


def reveal(sh: Context, name: str, hidden: str | Variable | None) -> None:
    if hidden is None:
        sh.variables.pop(name, None)
    else:
        sh.variables[name] = hidden


def swap_hidden(sh: Context, frame: Frame, names: list[str]) -> None:
    """Exchange some of a frame's variables with those that they hide. A second call puts them back."""
    for name in names:
        hidden, frame.hidden[name] = frame.hidden[name], sh.variables.get(name)
        reveal(sh, name, hidden)


def pop_frame(sh: Context) -> None:
    for name, hidden in sh.frames.pop().hidden.items():
        reveal(sh, name, hidden)


def own_frame(sh: Context, index: int) -> Frame:
    """A frame as an object that this process may change."""
    if sh.frames[index].owner is not sh.owner:
        sh.frames[index] = sh.frames[index].copy(sh.owner)
    return sh.frames[index]


def function_frame(sh: Context) -> Frame | None:
    if sh.frames and (last := sh.frames[-1]).is_function and last.owner is sh.owner:
        return last
    for back, frame in enumerate(reversed(sh.frames)):
        if frame.is_function:
            return own_frame(sh, ~back)
    return None


def holder(sh: Context, name: str) -> Frame | None:
    """The frame that the visible variable of this name belongs to. None for a global."""
    for back, frame in enumerate(reversed(sh.frames)):
        if name in frame.hidden:
            return own_frame(sh, ~back)
    return None


def unset(sh: Context, name: str) -> None:
    """A function's own local stays local. Any other frame's goes, and what it hid shows again."""
    frame = holder(sh, name)
    if frame is None:
        sh.variables.pop(name, None)
    elif frame is function_frame(sh) or (frame.is_function and "localvar_unset" in sh.options):
        sh.variables[name] = Variable(None)
    else:
        reveal(sh, name, frame.hidden.pop(name))
