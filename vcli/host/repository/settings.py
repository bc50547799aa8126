"""The settings that may be shown. Others can hold tokens, as `http.extraHeader` does, or name programs to run."""

from __future__ import annotations

import os
import re

from vcli.host.repository.place import read_file
from vcli.lib.git.config import Settings, read_config

_OF_FILES = r"core\.(autocrlf|eol|symlinks)"
_SHOWN = re.compile(
    rf"{_OF_FILES}|core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|quotepath|abbrev)"
    r"|user\.(name|email)|remote\.[^:@]+\.(url|pushurl|fetch)|branch\..+\.(remote|merge)"
    r"|diff\.renames|status\.showuntrackedfiles"
)
_URL = re.compile(r"(\w://)(?:(\S*)@)?([^\s?#]*)\S*")


def shown_settings(own: Settings, users: Settings) -> Settings:
    """Of the user's own settings, only those count that say how files were checked out."""
    settings = [(key, value) for key, value in users if re.fullmatch(_OF_FILES, key)] + own
    return [(key, _scrubbed(key, value)) for key, value in settings if _SHOWN.fullmatch(key)]


def _scrubbed(key: str, value: str) -> str:
    if key.endswith(("url", ".remote")):  # one address, so a space does not end it
        value = re.sub(r"(?s)^([\w:+.-]+://)?+(?!git@[^@]*$).*@", r"\1", value)
    return without_tokens(value)


def without_tokens(text: str) -> str:
    """Takes the user, the password and the query out of each URL."""
    return _URL.sub(lambda url: url[1] + ("git@" if url[2] == "git" else "") + url[3], text)


def users_settings() -> Settings:
    system = os.path.expandvars(r"%ProgramFiles%\Git\etc\gitconfig") if os.name == "nt" else "/etc/gitconfig"
    paths = system, _users_file("config"), os.path.expanduser("~/.gitconfig")
    return [setting for path in paths for setting in read_config(read_file(path))]


def users_ignore_file(users: Settings) -> bytes:
    """Without it, `git clean` would remove files that the user's git ignores."""
    return read_file(os.path.expanduser(dict(users).get("core.excludesfile", _users_file("ignore")))) or b""


def _users_file(name: str) -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", name)
