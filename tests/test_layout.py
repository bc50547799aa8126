"""The rules of docs/architecture.md, held against the source."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "vcli"
GROUND = {"core", "lib", "fs", "limits"}
# Each room, and the others that it may import.
MAY_IMPORT = {
    "__init__": {"cli", "agent", "model", "sandbox", "shell", "host", *GROUND},
    "__main__": {"cli"},
    "llm_agent": {"cli"},
    "cli": {"agent", "model", "sandbox", "shell", "host", *GROUND},
    "agent": {"model", "sandbox", "shell", "syntax", "host", *GROUND},
    "model": {"syntax", "host", "core", "lib", "limits"},
    "sandbox": {"shell", "syntax", "verbs", "host", *GROUND},
    "shell": {"syntax", "verbs", *GROUND},
    "syntax": {"core", "lib", "limits"},
    "verbs": GROUND,
    "core": {"lib", "fs", "limits"},
    "lib": {"limits"},
    "fs": {"limits"},
    "limits": set(),
    "host": GROUND,
}
INNER = {"shell", "syntax", "verbs", *GROUND}
DOORS = {"subprocess", "socket", "ssl", "http", "urllib.request", "tempfile", "shutil", "pathlib", "zoneinfo", "locale"}
NEVER = {"pickle", "marshal", "ctypes", "multiprocessing"}
LANDLOCK = "vcli.host.jail.kernel"  # two system calls that Python has no function for
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_make"}


@cache
def nodes(module):
    return list(ast.walk(ast.parse(MODULES[module].read_bytes())))


@cache
def imports(module, only_run=False):
    """Wherever they stand. With `only_run`, not those that are for the type checker alone."""
    checks = [node for node in nodes(module) if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
    left_out = {inner for check in checks * only_run for line in check.body for inner in ast.walk(line)}
    names = []
    for node in nodes(module):
        if isinstance(node, ast.Import) and node not in left_out:
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node not in left_out:
            assert not node.level, f"{module} has a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def own_imports(module, only_run=False):
    ours = (name for name in imports(module, only_run) if among(name, ["vcli"]))
    return {name if name in MODULES else name.rpartition(".")[0] for name in ours}


def room_of(module):
    return [*module.split("."), "__init__"][1]


def among(name, packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_imports_between_rooms_are_on_the_list():
    pairs = [(module, name) for module in MODULES for name in own_imports(module)]
    assert not [(a, b) for a, b in pairs if room_of(b) not in {room_of(a), *MAY_IMPORT[room_of(a)]}]


def test_there_is_no_import_cycle():
    graph = {module: own_imports(module, only_run=True) - {module} for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_expansion_never_imports_the_runner():
    reached, ahead = set(), [module for module in MODULES if among(module, ["vcli.shell.expansion"])]
    while ahead:
        reached.add(module := ahead.pop())
        ahead += own_imports(module, only_run=True) - reached
    assert not reached & {f"vcli.shell.{name}" for name in ("interpreter", "commands", "process", "session")}


ALONE = """
import importlib, sys
for name in sys.argv[1:]:
    for loaded in [each for each in sys.modules if each.partition(".")[0] == "vcli"]:
        del sys.modules[loaded]
    importlib.import_module(name)
"""


@pytest.mark.slow
def test_each_module_can_be_imported_alone():
    done = subprocess.run([sys.executable, "-c", ALONE, *MODULES], cwd=PACKAGE.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def private_names_made_in(module):
    for node in nodes(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self":
            yield node.attr


def test_no_module_reaches_into_anothers_private_names():
    found = [
        (module, name)
        for module in MODULES
        for name in imports(module)
        if among(name, ["vcli"]) and any(map(is_private, name.split(".")))
    ]
    for module in MODULES:
        own = {*private_names_made_in(module), *OF_NAMED_TUPLES}
        attributes = [node for node in nodes(module) if isinstance(node, ast.Attribute) and is_private(node.attr)]
        outer = [node for node in attributes if ast.unparse(node.value) not in ("self", "cls", "super()", "os", "sys")]
        found += [(module, ast.unparse(node)) for node in outer if node.attr not in own]
    assert not found


def test_only_the_standard_library_is_imported():
    found = {name.partition(".")[0] for module in MODULES for name in imports(module)}
    assert found - sys.stdlib_module_names == {"vcli"}
    assert [module for module in MODULES if any(among(name, NEVER) for name in imports(module))] == [LANDLOCK]


def test_only_the_host_starts_a_process():
    starters = [module for module in MODULES if any(among(name, ["subprocess"]) for name in imports(module))]
    assert not [
        module for module in starters if not among(module, ["vcli.host.container", "vcli.host.jail", "vcli.host.mcp"])
    ]


def test_nothing_below_the_agent_has_a_door_to_the_host():
    inner = [module for module in MODULES if room_of(module) in INNER]
    doors = [(module, name) for module in inner for name in imports(module) if among(name, DOORS)]
    assert not [(module, name) for module, name in doors if name != "pathlib.PurePath"]
    calls = [
        (module, node.func.id)
        for module in inner
        for node in nodes(module)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    assert not [(module, name) for module, name in calls if name in ("open", "eval", "exec", "compile", "__import__")]
