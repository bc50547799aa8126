"""Makes each case of a `.cases` table a test: see recorded.py."""

import os

import pytest

from tests.recorded import ask_vcli, read_table


def pytest_configure():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # hundreds of children would each compile vcli anew


def pytest_collect_file(file_path, parent):
    return Table.from_parent(parent, path=file_path) if file_path.suffix == ".cases" else None


class Table(pytest.File):
    def collect(self):
        for case in read_table(self.path):
            yield RecordedCase.from_parent(self, name=case.name, case=case)


class RecordedCase(pytest.Item):
    def __init__(self, *, case, **arguments):
        super().__init__(**arguments)
        self.case = case

    def runtest(self):
        case = self.case
        assert case.answer, f"not recorded yet: python -m tests.recorded {self.path}"
        answer = ask_vcli(case.script, case.setup, with_stderr=True)
        agrees = all(answer[part] == expected for part, expected in case.answer.items())
        assert agrees, f"{case.script}\nbash: {case.answer!a}\nvcli: {answer!a}"

    def repr_failure(self, excinfo):
        return str(excinfo.value) if excinfo.errisinstance(AssertionError) else super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, None, self.name
