"""The commands that make a repository and keep its settings."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.lib.git.config import Settings, canonical_key, config_data, is_true
from vcli.lib.git.objects import GitError
from vcli.lib.text import encode
from vcli.verbs.git.refs import HEADS, check_name
from vcli.verbs.git.repository import history_at
from vcli.verbs.git.run import QUIET, Run, command, regex, unsupported
from vcli.verbs.git.store import Store, git_folder

_NEW = {"repositoryformatversion": "0", "filemode": "true", "bare": "false", "logallrefupdates": "true"}
_ACTIONS = "--get", "--get-all", "--get-regexp", "--add", "--replace-all", "--unset", "--unset-all"


@command("init", "[FOLDER]", Option("-b", "--initial-branch", value="NAME"), QUIET)
def init(run: Run) -> None:
    fs, name = run.call.fs, (run.operands or ["."])[0]
    branch = run.options.initial_branch or dict(run.users_settings + run.overrides).get("init.defaultbranch", "master")
    check_name(branch, "branch")
    fs.makedirs(name)
    folder = fs.realpath(name)
    store = Store(fs, git_folder(fs, folder), None)
    exists = store.read("HEAD") or history_at(fs, folder)
    if not exists:
        store.write("HEAD", encode(f"ref: {HEADS}{branch}\n"))
        store.write("config", config_data([(f"core.{key}", value) for key, value in _NEW.items()]))
        for inner in ("objects", "info", "refs/heads", "refs/tags"):
            fs.makedirs(f"{store.path}/{inner}")
    run.tell(f"{'Reinitialized existing' if exists else 'Initialized empty'} Git repository in {store.path}/")


@command(
    "config",
    "KEY [VALUE]",
    *(Option(flag, const=flag, dest="action") for flag in _ACTIONS),
    Option("-l", "--list", const="--list", dest="action"),
    Option("--global", const="global", dest="scope"),
    Option("--local", const="local", dest="scope"),
    Option("--bool"),
    Option("--default", value="VALUE"),
)
def config(run: Run) -> int:
    options, operands = run.options, run.operands
    action = options.action or ("--get" if len(operands) == 1 else "--set")
    writes = action in ("--set", "--add", "--replace-all")
    if len(operands) != (action != "--list") + writes:
        raise GitError("error: wrong number of arguments: give KEY to read, or KEY VALUE to write", 129)
    if options.scope == "global":
        settings = run.users_settings
    elif options.scope or writes or action.startswith("--unset"):
        settings = run.repo.own_settings
    else:
        settings = run.users_settings + (run.found.own_settings if run.found else []) + run.overrides
    if action == "--list":
        run.print_all(f"{key}={value}" for key, value in settings)
        return 0
    if action == "--get-regexp":
        pattern = regex(operands[0], "extended", ignore_case=True)
        run.print_all(lines := [f"{key} {value}" for key, value in settings if pattern.test(key, run.call.budget)])
        return int(not lines)
    key = canonical_key(operands[0])
    if not re.fullmatch(r"[a-z0-9-]+(\..*)?\.[a-z][a-z0-9-]*", key):
        fault = "invalid key" if "." in key else "key does not contain a section"
        raise GitError(f"error: {fault}: {operands[0]}", 2 if writes and "." not in key else 1)
    values = [value for each, value in settings if each == key]
    if action.startswith("--get"):
        values = (values if action == "--get-all" else values[-1:]) or [options.default] * (options.default is not None)
        run.print_all(str(is_true(value)).lower() if options.bool else value for value in values)
        return int(not values)
    if action in ("--set", "--unset") and len(values) > 1:
        raise GitError(f"warning: {key} has multiple values", 5)
    if not writes and not values:
        return 5
    settings = _with(settings, key, [*values * (action == "--add"), *operands[1:]])
    if options.scope == "global":
        run.call.fs.write_bytes(run.users_file, config_data(settings))
    else:
        run.repo.save_settings(settings)
    return 0


def _with(settings: Settings, key: str, values: list[str]) -> Settings:
    """The values go where the key was, or else at the end of its section."""
    others, section = [setting for setting in settings if setting[0] != key], key.rpartition(".")[0]
    places = [at for at, (each, _) in enumerate(settings) if each == key][:1]
    places = places or [at + 1 for at, (each, _) in enumerate(settings) if each.rpartition(".")[0] == section]
    at = places[-1] if places else len(settings)
    return [*others[:at], *((key, value) for value in values), *others[at:]]


@command("remote", "[get-url NAME | add NAME URL | set-url NAME URL]", Option("-v", "--verbose"))
def remote(run: Run) -> None:
    repo, settings = run.repo, run.repo.own_settings
    names = sorted({key[7:].rpartition(".")[0] for key, _ in settings if key.startswith("remote.")} - {""})
    match run.operands:
        case [] | ["show"]:
            for name in names:
                url = repo.config.get(f"remote.{name}.url", "")
                lines = f"{name}\t{url} (fetch)", f"{name}\t{repo.config.get(f'remote.{name}.pushurl', url)} (push)"
                run.print_all(lines if run.options.verbose else [name])
        case ["add", name, url]:
            if name in names:
                raise GitError(f"error: remote {name} already exists.", 3)
            check_name(name, "remote")
            fetch = f"+refs/heads/*:refs/remotes/{name}/*"
            repo.save_settings([*settings, (f"remote.{name}.url", url), (f"remote.{name}.fetch", fetch)])
        case ["get-url" | "set-url", name, *_] if name not in names:
            raise GitError(f"error: No such remote '{name}'", 2)
        case ["get-url", name]:
            run.print(repo.config.get(f"remote.{name}.url", name))
        case ["set-url", name, url]:
            repo.save_settings(_with(settings, f"remote.{name}.url", [url]))
        case _:
            raise unsupported(f"remote {' '.join(run.operands)}")
