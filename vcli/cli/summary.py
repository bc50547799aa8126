"""Changes as the operator reads them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from vcli.cli.repl import styles
from vcli.cli.stdio import Output
from vcli.core.pipe import BrokenPipe
from vcli.lib.text import decode
from vcli.sandbox.changes import Changes

MOST_LISTED = 50
# What an editor, git, a shell, a package manager or a CI service runs with nobody asking for that file.
RUNS_BY_ITSELF = re.compile(
    r"""(^|/)(
        ( \.husky | \.git-?hooks | \.git | \.github/(workflows|actions) | \.(gitea|forgejo)/workflows | \.circleci
        | \.buildkite | \.woodpecker | \.semaphore | \.tekton | \.gitlab | \.ci | \.devcontainer | \.idea
        | \.run | \.claude | \.zed | \.yarn/(plugins|releases) | \.mvn | node_modules/\.bin | \.?venv/bin ) /.*
      | \.vscode/(tasks|launch|settings|mcp)\.json | [^/]*\.code-workspace | \.devcontainer\.json
      | \.mcp\.json | \.cursor/(mcp|hooks|environment)\.json | \.gemini/settings\.json | \.codex/config\.toml
      | ( \.gitlab-ci | \.travis | \.drone | \.woodpecker | azure-pipelines | bitbucket-pipelines | \.?appveyor
        | cloudbuild | buildspec | \.readthedocs | \.gitpod | \.pre-commit-config | \.yarnrc | \.cirrus
        | codemagic | bitrise ) \.ya?ml
      | \.?lefthook(-local)?\.(ya?ml|toml|json) | \.lintstagedrc[^/]* | \.simple-git-hooks[^/]* | \.overcommit\.yml
      | jenkinsfile | \.huskyrc[^/]* | \.?mise(\.local)?\.toml | \.cargo/config(\.toml)? | \.pnpmfile\.cjs | \.envrc
      | package\.json | setup\.py | build\.rs | conftest\.py | (site|user)customize\.py | site-packages/[^/]*\.pth
      | \.(bash|zsh|ex|n?vim)rc | \.(bash_|z)?profile | \.zshenv | \.nvim\.lua | \.dir-locals\.el
      | \.gitconfig | \.gitattributes | \.gitmodules | \.(gdb|lldb)init | \.rprofile
    )$""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def summarise(changes: Changes) -> None:
    deleted = {change.path for change in changes if change.kind == "deleted"}
    renamed = {c.path: c.moved_from.path for c in changes if c.moved_from and c.moved_from.path in deleted}
    former = set(renamed.values())
    lines: dict[bool, list[str]] = {False: [], True: []}
    for change in changes:
        path = change.path + "/" * all(each.kind == "d" for each in (change.old, change.new) if each)
        line = f"renamed  {renamed[change.path]} -> {path}" if change.path in renamed else f"{change.kind:<9}{path}"
        if change.path not in former:
            lines[bool(change.new and RUNS_BY_ITSELF.search(change.path))].append(line)
    count = len(lines[False]) + len(lines[True])
    if count:
        say(f"{count} file{'s' * (count != 1)} changed under the mounts", lines[False])
    if lines[True]:
        say("of those, these can run by themselves on the host, so read them first:", lines[True], len(lines[True]))
    if notes := changes.not_carried:
        say("not carried:", notes)
    if changes.hidden:
        say("hidden as secrets (--include GLOB shows one):", changes.hidden)


def coloured_diff(changes: Changes, is_at_terminal: bool) -> str:
    """With what only an apply carries, so that all that would be written is seen."""
    colours = {"+": styles.ADDED, "-": styles.ERROR, "@": styles.COMMAND}
    colours = colours if is_at_terminal and styles.wants_colour() else {}
    text = "".join(f"also {note}\n" for note in changes.only_applied) + decode(changes.patch())
    return "".join(
        f"{colours[line[0]]}{line}{styles.RESET}\n" if line[:1] in colours else f"{line}\n"
        for line in styles.harmless(text).splitlines()
    )


def say(text: str, items: Sequence[str] = (), most: int = MOST_LISTED) -> None:
    """It may be that nobody is listening any more."""
    shown = [item.replace("\n", "\\n") for item in items[:most]] + [f"and {len(items) - most} more"] * (
        len(items) > most
    )
    try:
        Output(sys.stderr).print(styles.harmless("\n  ".join([f"vcli: {text}", *shown])))
    except (OSError, BrokenPipe):
        with suppress(OSError):  # else Python's last flush would fail too
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
