"""The files that `import` and `include` name."""

from __future__ import annotations

import posixpath

from vcli.verbs.jq.inputs import ParseError, parse_all
from vcli.verbs.jq.lexer import CompileError
from vcli.verbs.jq.values import decode_lossily

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.jq.values import Value


class Library:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.importing: list[str] = []
        self._folders = [*call.options.library_path, ".", posixpath.join(call.env.get("HOME", "/"), ".jq")]

    def code(self, module: str) -> str:
        return self._read(module, ".jq")

    def data(self, module: str) -> list[Value]:
        try:
            return parse_all(self._read(module, ".json"), self._call.budget)
        except ParseError as error:
            raise CompileError(f"loading data file {module}: {error.value}\n") from None

    def _read(self, module: str, suffix: str) -> str:
        for folder in self._folders:
            for stem in (module, posixpath.join(module, posixpath.basename(module))):
                if self._call.fs.is_file(path := posixpath.join(folder, stem + suffix)):
                    return decode_lossily(self._call.open(path).read())
        raise CompileError(f"module not found: {module}\n")
