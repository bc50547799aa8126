"""vcli and its peers behind one interface: given files, each gives a function from a script to its stdout."""

import base64
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from vcli import Shell

HOME = "/home/user"
ENV = {"HOME": HOME, "USER": "user", "TZ": "UTC"}
PLENTY = 10**9  # the peers' default limits would stop several jobs
PATIENCE = 30  # seconds
RELAY = """
import { Bash } from "just-bash";
import { createInterface } from "node:readline";
let bash;
for await (const line of createInterface({ input: process.stdin })) {
  const { settings, files, script } = JSON.parse(line);
  for (const path in files ?? {}) files[path] = new Uint8Array(Buffer.from(files[path], "base64"));
  bash ??= new Bash({ ...settings, files });
  console.log(JSON.stringify(await bash.exec(script).then((result) => result.stdout, String)));
}
"""


def vcli(files):
    shell = Shell(files, cwd=HOME, env=ENV)
    return lambda script: shell.run(script).stdout


def bashkit(files):
    from bashkit import Bash

    shell = Bash(cwd=HOME, env=ENV, timeout_seconds=PATIENCE, max_commands=PLENTY, max_loop_iterations=PLENTY)
    fs = shell.fs()
    for folder in set(map(os.path.dirname, files)):
        fs.mkdir(folder, recursive=True)
    for path, data in files.items():
        fs.write_file(path, data)
    return lambda script: shell.execute_sync(script).stdout


def just_bash_python(files):
    from just_bash import Bash, types

    counts = ["command_count", "loop_iterations", "awk_iterations", "sed_iterations"]
    limits = types.ExecutionLimits(**{f"max_{count}": PLENTY for count in counts})
    shell = Bash(files=files, cwd=HOME, env=ENV, limits=limits, unescape_html=False)

    def give_up(*_):
        raise TimeoutError

    def run(script):
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, PATIENCE, 1)  # it has no time limit of its own
        try:
            return shell.run(script).stdout
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    return run


def just_bash_node(folder, files):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    node = subprocess.Popen(["node", "--input-type=module", "-e", RELAY], cwd=folder, **pipes)

    def run(script, **first):
        print(json.dumps({"script": script, **first}), file=node.stdin, flush=True)
        return json.loads(node.stdout.readline())

    counts = ["CommandCount", "LoopIterations", "AwkIterations", "SedIterations", "JqIterations"]
    settings = {"cwd": HOME, "env": ENV, "executionLimits": {f"max{count}": PLENTY for count in counts}}
    run(":", settings=settings, files={path: base64.b64encode(data).decode() for path, data in files.items()})
    return run


def bash(files):
    folder = tempfile.TemporaryDirectory()
    for path, data in files.items():
        place = Path(folder.name, os.path.relpath(path, HOME))
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(data)
    settings = {"env": {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}, "capture_output": True, "text": True}
    return lambda script: subprocess.run(["bash", "-c", script], cwd=folder.name, **settings).stdout


def installed(node_folder="."):
    shells = {
        "vcli": vcli,
        "bashkit": importlib.util.find_spec("bashkit") and bashkit,
        "just-bash (npm)": Path(node_folder, "node_modules/just-bash").exists()
        and partial(just_bash_node, node_folder),
        "just-bash (PyPI)": importlib.util.find_spec("just_bash") and just_bash_python,
        "bash": shutil.which("bash") and bash,
    }
    return {name: start for name, start in shells.items() if start}
