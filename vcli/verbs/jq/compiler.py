"""A program's tree to one Filter. Names are resolved here: a variable becomes a place in the environment."""

from __future__ import annotations

from functools import lru_cache

from vcli.verbs.jq import builtins, control, expressions, filters, functions
from vcli.verbs.jq.assignment import assign
from vcli.verbs.jq.filters import IDENTITY, UNREACHED, Filter, apply, constant, pipe
from vcli.verbs.jq.functions import Function
from vcli.verbs.jq.lexer import CompileError, located
from vcli.verbs.jq.numbers import NUMBERS
from vcli.verbs.jq.operators import negative
from vcli.verbs.jq.output import to_text
from vcli.verbs.jq.parser import Parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.jq.control import Shape
    from vcli.verbs.jq.modules import Library
    from vcli.verbs.jq.parser import Definition, Import, Node, Pattern, Span
    from vcli.verbs.jq.values import Value

    # `$name` or `name/arity`, to its place in the environment, its definition, or a filter to stand for it.
    Names = dict[str, int | Function | Filter]


class NeedsLibrary(Exception):
    """The program imports files, so what it compiles to cannot be cached."""


@lru_cache(maxsize=32)
def compile_cached(text: str, variables: tuple[str, ...]) -> Filter:
    return Compiler(text, variables, None).program()


class Compiler:
    """The program's environment is the Run, then a value for each of `variables`. A node's kind names its method."""

    def __init__(self, text: str, variables: tuple[str, ...], library: Library | None) -> None:
        self._text = text
        self._variables = variables
        self._library = library
        self._names: Names = {f"${name}": slot for slot, name in enumerate(variables, 1)}
        self._size = len(variables) + 1
        self._errors: list[str] = []
        self._recursive_calls = 0

    def program(self) -> Filter:
        body = self._top_level()
        if body is None:
            raise CompileError('Top-level program not given (try ".")')
        compiled = self.compile(body)
        if self._errors:
            raise CompileError(*self._errors)
        return compiled

    def _top_level(self) -> Node | None:
        imports, definitions, body = Parser(self._text).program()
        for module in imports:
            self._import(module)
        for definition in definitions:
            self._add(definition)
        return body

    def _import(self, module: Import) -> None:
        if self._library is None:
            raise NeedsLibrary
        path, alias = module
        if alias.startswith("$"):
            self._names[alias] = self._names[f"{alias}::{alias[1:]}"] = constant(self._library.data(path))
            return
        if path in self._library.importing:
            raise CompileError(f"circular import of {path}\n")
        self._library.importing.append(path)
        inner = Compiler(self._library.code(path), self._variables, self._library)
        inner._top_level()
        self._library.importing.pop()
        self._errors += inner._errors
        prefix = alias and f"{alias}::"
        self._names |= {prefix + name: meaning for name, meaning in inner._names.items() if name[0] != "$"}

    def compile(self, node: Node) -> Filter:
        method: Callable[..., Filter] = getattr(self, node[0])
        return method(*node[1:])

    def _within(self, names: Sequence[str], node: Node) -> Filter:
        """Compile `node` with more places in the environment."""
        outer, size = self._names, self._size
        self._names = outer | {name: slot for slot, name in enumerate(names, size)}
        self._size += len(names)
        compiled = self.compile(node)
        self._names, self._size = outer, size
        return compiled

    def _undefined(self, name: str, span: Span) -> Filter:
        self._errors.append(located(f"{name} is not defined", self._text, *span))
        return IDENTITY

    def _add(self, definition: Definition) -> None:
        name, parameters, body = definition
        function = self._names[f"{name}/{len(parameters)}"] = Function(parameters, self._size)
        function.body = self._within([name if name[0] == "$" else f"{name}/0" for name in parameters], body)
        function.is_compiled = True

    def _binding(self, source: Node, patterns: list[Pattern]) -> tuple[control.Binding, list[str]]:
        names: dict[str, int] = {}

        def shape(pattern: Pattern) -> Shape:
            if isinstance(pattern, str):
                return names.setdefault(pattern, len(names))
            return [(self.compile(key), shape(inner)) for key, inner in pattern]

        return control.Binding(self.compile(source), list(map(shape, patterns)), len(names)), list(names)

    def identity(self) -> Filter:
        return IDENTITY

    def constant(self, value: Value) -> Filter:
        return constant(value)

    def variable(self, name: str, span: Span) -> Filter:
        meaning = self._names.get(name)
        if isinstance(meaning, int):
            return Filter(one=lambda value, env: env[meaning], reach=UNREACHED)
        if isinstance(meaning, Filter):
            return meaning
        return builtins.find("env/0")() if name == "$ENV" else self._undefined(name, span)

    def call(self, name: str, nodes: list[Node], span: Span) -> Filter:
        signature, arguments = f"{name}/{len(nodes)}", list(map(self.compile, nodes))
        meaning = self._names.get(signature)
        if isinstance(meaning, int):
            return functions.parameter(meaning)
        if isinstance(meaning, Function):
            self._recursive_calls += not meaning.is_compiled
            return functions.call(meaning, arguments)
        try:
            return builtins.find(signature)(*arguments)
        except KeyError:
            return self._undefined(signature, span)

    def define(self, definition: Definition, rest: Node) -> Filter:
        outer, self._names = self._names, self._names.copy()
        self._add(definition)
        compiled, self._names = self.compile(rest), outer
        return compiled

    def pipe(self, stages: list[Node]) -> Filter:
        return filters.associated(pipe, list(map(self.compile, stages)))

    def comma(self, nodes: list[Node]) -> Filter:
        branches = list(map(self.compile, nodes[:-1]))
        calls_before, last = self._recursive_calls, self.compile(nodes[-1])
        whole = filters.comma([*branches, last])
        if self._recursive_calls == calls_before:
            return whole
        return functions.then_deferred(filters.comma(branches), last, whole)

    def index(self, target: Node, key: Node, optional: bool) -> Filter:
        return filters.lookup(self.compile(target), self.compile(key), optional)

    def iterate(self, target: Node, optional: bool) -> Filter:
        return pipe(self.compile(target), filters.MEMBERS_IF_ANY if optional else filters.MEMBERS)

    def array(self, inside: Node) -> Filter:
        return filters.array_of(list(map(self.compile, inside[1] if inside[0] == "comma" else [inside])))

    def object(self, fields: list[tuple[Node, Node]]) -> Filter:
        return expressions.construct_object([(self.compile(key), self.compile(member)) for key, member in fields])

    def interpolation(self, texts: list[str], insertions: list[Node]) -> Filter:
        return expressions.interpolate(texts, list(map(self.compile, insertions)))

    def format(self, name: str) -> Filter:
        return apply(to_text, [IDENTITY]) if name == "text" else builtins.find("format/1")(constant(name))

    def negation(self, node: Node) -> Filter:
        operand = self.compile(node)
        if type(operand.constant) in NUMBERS:
            return constant(negative(operand.constant))
        return apply(lambda run, value: negative(value), [operand], UNREACHED)

    def chain(self, symbols: list[str], operands: list[Node]) -> Filter:
        return expressions.chain(symbols, list(map(self.compile, operands)))

    def assignment(self, symbol: str, target: Node, source: Node) -> Filter:
        return assign(symbol, self.compile(target), self.compile(source))

    def conditional(self, conditions: list[Node], branches: list[Node]) -> Filter:
        parts = [self.compile(node) for pair in zip(conditions, branches, strict=False) for node in pair]
        return control.first_that_holds(parts[::2], [*parts[1::2], self.compile(branches[-1])])

    def attempt(self, body: Node, handler: Node | None) -> Filter:
        return control.attempt(self.compile(body), self.compile(handler) if handler else control.EMPTY)

    def label(self, name: str, body: Node) -> Filter:
        return control.label(self._within([name], body))

    def leave(self, label: Node) -> Filter:
        return builtins.find("error/1")(self.compile(label))

    def bind(self, source: Node, patterns: list[Pattern], body: Node) -> Filter:
        binding, names = self._binding(source, patterns)
        return control.bind(binding, self._within(names, body))

    def reduce(self, source: Node, patterns: list[Pattern], initial: Node, update: Node) -> Filter:
        binding, names = self._binding(source, patterns)
        return control.reduce(binding, self.compile(initial), self._within(names, update))

    def foreach(self, source: Node, patterns: list[Pattern], initial: Node, update: Node, extract: Node) -> Filter:
        binding, names = self._binding(source, patterns)
        return control.foreach(
            binding, self.compile(initial), self._within(names, update), self._within(names, extract)
        )
