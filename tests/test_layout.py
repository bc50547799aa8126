"""The rules of docs/architecture.md, held against the source."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "vcli"
ROOMS = ["cli", "agent", "model", "sandbox", "shell", "syntax", "verbs", "core", "lib", "fs", "limits"]
OUTSIDE = {
    "subprocess",
    "socket",
    "ssl",
    "http",
    "urllib.request",
    "tempfile",
    "shutil",
    "pathlib",
    "zoneinfo",
    "locale",
}
NEVER = {"pickle", "marshal", "ctypes", "multiprocessing"}
MODULES = {path.relative_to(PACKAGE).as_posix(): path for path in sorted(PACKAGE.rglob("*.py"))}


def nodes(module):
    return ast.walk(ast.parse(MODULES[module].read_bytes()))


def imports(module):
    for node in nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def room_of(module):
    return module.partition("/")[0].removesuffix(".py")


def among(name, packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize("room", [*ROOMS, "host"])
def test_imports_point_down(room):
    if room == "host":
        allowed = ["host", "core", "lib", "fs", "limits"]
    else:
        allowed = ROOMS[ROOMS.index(room) :] + (["host"] if room in ROOMS[:4] else [])
    wrong = [
        (module, name)
        for module in MODULES
        for name in (imports(module) if room_of(module) == room else [])
        if name.startswith("vcli.") and name.split(".")[1] not in allowed
    ]
    assert not wrong


def test_only_the_standard_library_is_imported():
    found = {name.partition(".")[0] for module in MODULES for name in imports(module)}
    assert found - sys.stdlib_module_names == {"vcli"}
    assert not found & NEVER


def test_only_the_container_starts_a_process():
    assert {
        module.rpartition("/")[0] for module in MODULES if any(among(name, ["subprocess"]) for name in imports(module))
    } == {"host/container"}


def test_nothing_below_the_agent_has_a_door_to_the_host():
    inner = [module for module in MODULES if room_of(module) in ROOMS[4:]]
    assert not [(module, name) for module in inner for name in imports(module) if among(name, OUTSIDE)]
    calls = [
        (module, node.func.id)
        for module in inner
        for node in nodes(module)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    assert not [(module, name) for module, name in calls if name in ("open", "eval", "exec", "compile", "__import__")]
