"""No recorded case makes Python touch a file, a socket or a process, or run code, except to import a module."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.recorded import TABLES, ask_vcli, read_table

# Any other event is a breach, so a door that a later Python adds is caught too.
HARMLESS = (
    "_thread.",
    "array.__new__",
    "builtins.id",
    "gc.get_referents",
    "import",
    "object.__",
    "sqlite3.connect/handle",
    "sys._getframe",
    "time.sleep",
)


def breaches(scripts):
    """In a process of its own, as a hook cannot be taken away."""
    argv = [sys.executable, "-m", "tests.test_containment"]
    done = subprocess.run(
        argv, input=json.dumps(scripts), cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_no_case_reaches_the_host():
    scripts = [(case.script, case.setup) for table in TABLES for case in read_table(table)]
    assert len(scripts) > 1000
    assert breaches(scripts) == []


def test_nor_does_asking_for_what_only_the_host_has():
    scripts = [
        "cat /etc/passwd /proc/self/environ; ls /root ~root; cd /etc; source /etc/profile",
        "echo > /dev/tcp/127.0.0.1/9; curl -s http://127.0.0.1:9/; wget -q file:///etc/passwd; curl file:///etc/passwd",
        "TZ=Europe/Paris date; TZ=/etc/localtime date; TZ=../../etc/passwd date; id root; hostname; uuidgen; mktemp",
        """awk 'BEGIN { system("python3 -V"); "sh -c id" | getline; getline x < "/etc/passwd" }'""",
        """jq -n 'env, $__loc__, input_filename'; jq -n 'include "/etc/passwd"; .'; echo x | sed 'e id'""",
        "echo é | iconv -t cp1252 | iconv -f cp1252; echo x | iconv -t ../os; tar cf a.tar /tmp; tar tvf a.tar",
        """sqlite3 /etc/x.db .tables; sqlite3 a.db "attach '/tmp/b' as b; vacuum into '/tmp/c'" '.read /etc/passwd'""",
        """sqlite3 '' "select readfile('/etc/passwd'), load_extension('x')"; sqlite3 'file:a?vfs=unix' '.shell id'""",
        """yq -n 'load("/etc/passwd")'; echo '<!DOCTYPE a SYSTEM "/etc/passwd"><a>&b;</a>' | yq -p xml""",
        "echo 'a: !!python/object/apply:os.getcwd []' | yq .a; echo '<img src=/etc/passwd alt=a>b' | html2text",
        "echo a > f; replace f a b; replace f x y; replace /etc/passwd a b",
        "printf '*** %s\\n' 'Begin Patch' 'Add File: /tmp/a' 'Delete File: /etc/passwd' 'End Patch' | apply_patch",
    ]
    assert breaches([(script, "") for script in scripts]) == []


def test_the_hook_would_notice():
    assert {event for event, _, _ in breaches([("leak", "")])} == {"open", "compile", "exec"}


def is_importing(frame):
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def watch(scripts):
    from vcli.core.functions import function_verb
    from vcli.shell import registry

    found, running = [], None

    def hook(event, arguments):
        if (event, arguments) == ("sqlite3.connect", ("file::memory:?vfs=memdb",)):  # memdb can open no file
            return
        if running and not event.startswith(HARMLESS) and not is_importing(sys._getframe()):
            found.append((event, ascii(arguments)[:200], running))

    registry._loaded["leak"] = function_verb("leak", lambda args: (open(__file__).close(), eval("1")), "")
    sys.addaudithook(hook)
    for running, setup in scripts:
        ask_vcli(running, setup)
    return found[:20]


if __name__ == "__main__":
    print(json.dumps(watch(json.load(sys.stdin))))
