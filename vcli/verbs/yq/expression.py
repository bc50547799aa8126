"""A yq expression to a jq program. The two look alike, but differ in precedence and in many meanings."""

from __future__ import annotations

import re
from functools import reduce
from itertools import count
from json.encoder import encode_basestring

from vcli.lib.problems import Failure
from vcli.verbs.yq.meanings import EDITS, FUNCTIONS, NEED_A_VALUE, PLACED, REFUSED, TESTS
from vcli.verbs.yq.terms import IDENTITY, PARENT, Term, assignment, before_key, formed, pipe, rename, string, update

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    (?: (?P<field>\.(?!\.)(?:\+(?=[@a-z]))?(?:[\w@$~%-]|[/*](?![/=])|<<)++)
      | (?P<number>0x[0-9a-fA-F]+|0o[0-7]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)
      | (?P<name>@?[a-zA-Z_]\w*)
      | (?P<variable>\$\w+)
      | (?P<mark>\.{1,3}|//|\*=?(?:[+?dnc]{1,4}(?!\w))?|[-+|=!<>]=|[-+/%|=<>,:;?"~()\[\]{}])
      | (?P<other>.|) )""",
    re.VERBOSE | re.DOTALL,
)
STRING_PART = re.compile(r'[^"\\]+|\\(?s:.)|"')
ESCAPES = dict(zip('"\\ntrabfv', '"\\\n\t\r\a\b\f\v', strict=True))
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
RETAGS = {"!!str": "to_string", "!!int": "to_number", "!!float": "to_number", "!!bool": "toboolean"}


class Parser:
    """`restyles` gains "anchors", "comments" or "styles" where the expression drops them all."""

    def __init__(self, text: str) -> None:
        self.restyles: set[str] = set()
        self.splits = False
        self._text = text
        self._is_testing = False
        self._names = (f"$__{number}" for number in count())
        self._kind = self._token = ""
        self._start = self._end = 0
        self._advance()

    def whole(self) -> Term:
        term = self._union() if self._token else IDENTITY
        self._expect("")
        return term

    def _advance(self) -> str:
        passed, found = self._token, TOKEN.match(self._text, self._end)
        assert found and found.lastgroup
        self._kind, self._token = found.lastgroup, found[found.lastgroup]
        self._start, self._end = found.span(self._kind)
        return passed

    def _accept(self, *tokens: str) -> str:
        return self._advance() if self._token in tokens else ""

    def _expect(self, token: str) -> None:
        if self._token != token:
            raise self._unexpected(token and f", expected '{token}'")
        self._advance()

    def _unexpected(self, more: str = "") -> Failure:
        what = f"'{self._token}' at character {self._start + 1}" if self._token else "end"
        return Failure(f"bad expression: unexpected {what}{more}")

    def _union(self) -> Term:
        terms = [self._logical()]
        while self._accept(","):
            terms.append(self._logical())
        if len(terms) == 1 or all(term.assigns for term in terms):  # `.a = 1, .b = 2` gives one document
            return reduce(pipe, terms)
        term = formed(", ".join(["{}"] * len(terms)), *terms)
        term.is_path = all(part.is_path for part in terms)
        return term

    def _logical(self) -> Term:
        """As in the real one, `and` and `or` bind more loosely than `|`. Between the two, `and` binds tighter."""
        return self._chain(("or",), lambda: self._chain(("and",), self._pipeline))

    def _chain(self, operators: tuple[str, ...], operand: Callable[[], Term]) -> Term:
        term = operand()
        while self._token.rstrip("+?dnc" if self._token[:1] == "*" else "") in operators:
            term = self._binary(self._advance(), term, operand())
        return term

    def _binary(self, operator: str, left: Term, right: Term) -> Term:
        if operator in ("and", "or"):
            return formed(f"_some({{}}) {operator} _some({{}})", left, right)
        name = next(self._names)
        term = formed(f'_some({{}}) as {name} | _operate("{operator}"; {name}; _some({{}}))', left, right)
        term.is_edit = left.is_edit and operator[0] in "*+-"
        term.is_new = left.is_new
        return term

    def _pipeline(self) -> Term:
        term = self._assignment()
        if self._accept("as"):
            if self._kind != "variable":
                raise self._unexpected(", expected a variable")
            name = "$_" + self._advance()[1:]
            if self._accept("ireduce"):
                self._expect("(")
                first = self._union()
                self._expect(";")
                step = self._union()
                self._expect(")")
                braced = [part.text.replace("{", "{{").replace("}", "}}") for part in (first, step)]
                term = formed(f"reduce {{}} as {name} ({braced[0]}; {braced[1]})", term)
            else:
                self._expect("|")
                body = self._pipeline()
                term = formed(f"{{}} as {name} | {{}}", term, body)
                term.is_edit, term.is_new = body.is_edit, body.is_new
        return pipe(term, self._pipeline()) if self._accept("|") else term

    def _assignment(self) -> Term:
        left = self._arithmetic()
        if self._kind == "name" and re.fullmatch(r"style|tag|type|anchor|alias|comments|\w+_?[cC]omment", self._token):
            return self._restyle(left)
        if self._token in COMPARISONS:
            return self._binary(self._advance(), left, self._assignment())
        if self._token in ("=", "|=") and (owner := before_key(left)):
            return rename(owner, self._advance() == "=", self._assignment())
        if self._accept("|="):
            return update(left, self._assignment())
        if self._token not in ("=", "+=", "-=") and not self._token.startswith("*="):
            return left
        operator, right, name = self._advance().replace("=", ""), self._assignment(), next(self._names)
        given = "_present({})" if right.is_path else "{}"
        new = f'_operate("{operator}"; .; $new)' if operator else "$new"
        change = f"{left.text} |= reduce {name}[] as $new (.; {new})".replace("{", "{{").replace("}", "}}")
        term = assignment(f"[{given}] as {name} | {change}".format(right.text), left, right)
        if "select(" in right.text:  # it may pick another document
            term.form = f"= [{{}}] as {name} | {{}} | {change}"
        return term

    def _restyle(self, target: Term) -> Term:
        what = self._advance()
        if not self._accept("=", "|="):
            raise self._unexpected()
        setting = self._assignment().literal
        if what in ("tag", "type") and setting in RETAGS:
            return update(target, self._function(RETAGS[setting], []))
        if what not in ("style", "comments") or setting != "" or target.text != "(recurse)":
            raise Failure(f"setting {what} is not supported: edit the text with replace or sed")
        self.restyles.add("styles" if what == "style" else what)
        return IDENTITY

    def _arithmetic(self) -> Term:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/", "%"), self._alternative))

    def _alternative(self) -> Term:
        term = self._postfix()
        return formed("_either({}; {})", term, self._arithmetic()) if self._accept("//") else term

    def _postfix(self) -> Term:
        term = self._primary()
        while True:
            if self._kind == "field":
                term = self._index(term, string(self._advance()[1:]))
            elif self._accept("["):
                term = self._brackets(term)
            elif self._accept("?"):
                term = Term(f"{term.text}?", term, is_path=term.is_path)
            elif not self._accept("."):
                return term
            elif self._token == '"':
                term = self._index(term, self._string())
            elif self._token != "[":
                raise self._unexpected()

    def _index(self, target: Term, key: Term) -> Term:
        if key.literal is not None:
            step = Term(f".[_keys({key.text})]", is_path=True)
            return step if target is IDENTITY else pipe(target, step)
        name = next(self._names)
        return Term(f"{key.text} as {name} | {target.text} | .[_keys({name})]", key, target, is_path=target.is_path)

    def _brackets(self, target: Term) -> Term:
        if self._accept("]"):
            return pipe(target, Term(".[]?", is_path=True))
        first = Term("null") if self._token == ":" else self._union()
        if not self._accept(":"):
            self._expect("]")
            return self._index(target, first)
        last = Term("null") if self._token == "]" else self._union()
        self._expect("]")
        return Term(f"{target.text}[{first.text}:{last.text}]", target, first, last)

    def _primary(self) -> Term:
        kind, token = self._kind, self._token
        if kind == "field":
            return IDENTITY
        if token == '"':
            return self._string()
        if token not in (".", "..", "...", "(", "[", "{", "~", "-") and kind not in ("name", "number", "variable"):
            raise self._unexpected()
        self._advance()
        if kind == "name":
            return self._conditional() if token == "if" else self._call(token)
        if kind == "variable":
            return Term(token if token == "$ENV" else "$_" + token[1:])
        if token == ".":
            return self._index(IDENTITY, self._string()) if self._token == '"' else IDENTITY
        if token in ("..", "..."):
            return Term("recurse", is_path=True) if token == ".." or self._kind == "name" else Term("_with_keys")
        if token == "(":
            term = self._union()
            self._expect(")")
            return term
        if token == "-" and self._kind != "number":
            return self._binary("-", Term("0"), self._postfix())
        if token == "[":
            term = Term("[]") if self._token == "]" else formed("[{}]", self._union())
            self._expect("]")
        else:
            term = self._object() if token == "{" else self._literal(token)
        term.is_new = token != "{"
        return term

    def _literal(self, token: str) -> Term:
        digits = self._advance() if token == "-" else ""
        return Term(f'_scalar("{token}{digits}")')

    def _conditional(self) -> Term:
        condition = self._union()
        self._expect("then")
        chosen = self._union()
        if self._accept("elif"):
            other = self._conditional()
        else:
            other = self._union() if self._accept("else") else IDENTITY
            self._expect("end")
        text = f"if _some({condition.text}) then {chosen.text} else {other.text} end"
        return Term(text, condition, chosen, other, is_edit=chosen.is_edit and other.is_edit)

    def _object(self) -> Term:
        parts: list[Term] = []
        while not self._accept("}"):
            after = self._text[self._end : self._end + 99].lstrip()[:1]
            is_computed = self._token in (*PLACED, "filename") and after == ":"
            is_bare = self._kind == "name" and after in ":,}" and not is_computed
            key = string(self._advance()) if is_bare else self._logical()
            if key.literal is not None and self._token in (",", "}"):
                parts += [key, self._index(IDENTITY, key)]
            else:
                self._expect(":")
                parts += [key, self._logical()]
            if self._token != "}":
                self._expect(",")
        return formed("{{" + ", ".join(["({} | _text): {}"] * (len(parts) // 2)) + "}}", *parts)

    def _string(self) -> Term:
        texts, inserted = [""], []
        while (part := STRING_PART.match(self._text, self._end)) and part[0] != '"':
            self._end = part.end()
            if part[0] == "\\(":
                self._advance()
                inserted.append(self._union())
                texts.append("")
                if self._token != ")":
                    raise self._unexpected(", expected ')'")
            else:
                texts[-1] += ESCAPES.get(part[0][1], part[0]) if part[0][0] == "\\" else part[0]
        if not part:
            raise Failure("bad expression: a string is not closed")
        self._end += 1
        self._advance()
        if not inserted:
            return string(texts[0])
        holes = [f"\\(_some({term.text}) | _text)" for term in inserted]
        body = "".join(encode_basestring(text)[1:-1] + hole for text, hole in zip(texts, [*holes, ""], strict=True))
        term = Term(f'"{body}"', *inserted)
        term.is_new = True
        return term

    def _call(self, name: str) -> Term:
        arguments = []
        if name in ("env", "strenv") and self._accept("("):
            arguments = [self._string() if self._token == '"' else string(self._advance())]
            self._expect(")")
        elif self._accept("("):
            outer, self._is_testing = self._is_testing, self._is_testing or name in TESTS
            arguments = [self._union()]
            while self._accept(";"):
                arguments.append(self._union())
            self._expect(")")
            self._is_testing = outer
        if name == "sub" and len(arguments) == 1 and arguments[0].form == "{}, {}":
            arguments = list(arguments[0].parts)
        return self._function(name, arguments)

    def _function(self, name: str, arguments: list[Term]) -> Term:
        signature = f"{name}/{len(arguments)}"
        self.splits |= signature in ("splitDoc/0", "split_doc/0")
        if name in REFUSED or name.startswith("_"):
            raise Failure(f"{name} is not supported")
        if signature == "explode/1":
            self.restyles.add("anchors")
            return IDENTITY
        if signature == "parent/0":
            return PARENT
        if signature in ("map/1", "filter/1", "any_c/1", "all_c/1"):
            inner = self._function("select", arguments) if name == "filter" else arguments[0]
            each = pipe(Term(".[]?", is_path=True), inner)
            text = f"{name[:3]}({each.text}; .)" if name.endswith("_c") else f"[{each.text}]"
            return Term(text, each, is_edit=name in ("map", "filter") and inner.is_edit)
        if signature in ("with/2", "map_values/1"):
            return update(*[Term(".[]?", is_path=True), *arguments][-2:])
        if signature not in ("select/1", "del/1") and any(argument.placed for argument in arguments):
            arguments = [Term(f". as $top | null as $here | {argument.text}") for argument in arguments]
        texts = [argument.text for argument in arguments]
        text = (
            FUNCTIONS[signature].format(*texts)
            if signature in FUNCTIONS
            else name + (f"({'; '.join(texts)})" if texts else "")
        )
        if self._is_testing and name in NEED_A_VALUE:
            text = f"values | {text}"
        term = Term(text, *arguments, is_path=name == "select", is_edit=name in EDITS)
        term.placed |= name in PLACED and not arguments
        term.form, term.assigns = "select" if name == "select" else "", name == "del"
        return term
