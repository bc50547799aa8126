"""The `git` verb: its own flags, and which module has each subcommand."""

from __future__ import annotations

from importlib import import_module

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.git.config import canonical_key
from vcli.lib.git.objects import Fatal, GitError
from vcli.lib.text import encode
from vcli.verbs.git.run import Command

_MODULES = {
    "add": "add",
    "apply": "apply",
    "blame": "blame",
    "branch": "branch",
    "checkout": "checkout switch restore",
    "clean": "clean",
    "commit": "commit",
    "config": "config remote init",
    "describe": "describe",
    "diff": "diff diff-tree",
    "grep": "grep",
    "listing": "ls-files ls-tree check-ignore",
    "log": "log show reflog rev-list shortlog",
    "plumbing": "rev-parse cat-file hash-object write-tree merge-base",
    "refnames": "for-each-ref show-ref symbolic-ref",
    "remove": "rm mv",
    "reset": "reset",
    "stash": "stash",
    "status": "status",
    "tag": "tag",
}
SUBCOMMANDS = {name: module for module, names in _MODULES.items() for name in names.split()}


def subcommand(name: str) -> Command:
    members = vars(import_module(f"vcli.verbs.git.commands.{SUBCOMMANDS[name]}")).values()
    return next(member for member in members if isinstance(member, Command) and member.name == name)


@verb(
    "git",
    "Read a repository's history; stage, commit and stash in memory",
    Option("-C", value="DIR", repeat=True, help="run in this folder"),
    Option("-c", value="KEY=VALUE", repeat=True, help="a setting for this run"),
    Option("-P", "--no-pager", "--no-optional-locks", help="changes nothing"),
    Option("-v", "--version"),
    usage="COMMAND [ARG]...",
    stop_at_operand=True,
    failure_status=128,
)
def git(call: Call) -> int:
    name, *args = ["version"] if call.options.version else call.args or ["help"]
    if name == "help" and args:
        name, args = args[0], ["--help"]
    listing = f"The commands are: {' '.join(sorted(SUBCOMMANDS))}"
    if name in ("help", "version"):
        call.print(listing if name == "help" else "git version 2.39.5 (vcli)")
        return 0 if call.args or call.options.version else 1
    try:
        if name not in SUBCOMMANDS:
            raise GitError(f"git: '{name}' is not supported here. {listing}")
        if moved := next((each for each in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE") if call.env.get(each)), None):
            raise Fatal(f"{moved} is not supported here: use git -C")
        call.fs = call.fs.view()
        for folder in filter(None, call.options.C):
            if not call.fs.is_dir(folder):
                raise Fatal(f"cannot change to '{folder}': No such file or directory")
            call.fs.chdir(folder)
        pairs = [text.partition("=") for text in call.options.c]
        overrides = [(canonical_key(key), value if equals else "true") for key, equals, value in pairs]
        return subcommand(name).start(call, args, overrides)
    except GitError as error:
        if str(error):
            call.stderr.write(encode(f"{error}\n"))
        return error.status
