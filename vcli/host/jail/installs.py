"""Finds what must be shown of the operator's disk, read-only, for the granted programs to run. Nothing else is."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, glob

from vcli.fs.mounts import Mount, Original
from vcli.host.jail.layout import Cover, above, within

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store".split()
# All that is shown of /etc.
_SETTINGS = """alternatives ca-certificates crypto-policies debian_version fonts java* ld.so.cache ld.so.conf
    ld.so.conf.d localtime magic maven/m2.conf maven/logging mime.types os-release perl pki/ca-trust pki/tls/certs
    pki/tls/cert.pem pki/tls/openssl.cnf protocols python3* R services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo
    texmf""".split()
_NETWORK_SETTINGS = ["hosts", "resolv.conf"]
_PARTS = "bin conf include lib lib64 libexec pkg share".split()  # of a prefix that may hold other things too
_PRIVATE = ".condarc condarc .env .git .mambarc .npmrc etc/npmrc pip.conf".split()  # in one that is shown whole


class Installs:
    """`covers` and `links` put each install at its path on the host. One inside a mount is at its virtual path."""

    def __init__(self, mounts: Sequence[Mount], network: bool, temporary: str) -> None:
        self.covers: dict[str, Cover] = {}
        self.links: dict[str, str] = {}
        self.settings: dict[str, bytes] = {}  # files of /etc, which cost less to copy than to mount
        self.env: dict[str, str] = {}  # what an install needs to find itself with another HOME
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._mounts = {
            os.path.join(m.source.root, m.top.name).rstrip("/"): m for m in mounts if os.path.isdir(m.source.root)
        }
        self._holes = [self._home, temporary, *self._mounts, *(mount.path for mount in mounts)]
        self._search = [folder for folder in os.get_exec_path() if folder]
        self._followed: set[str] = set()
        self._projects_own: list[str] = []  # the programs of the virtualenvs in the mounted folders
        for path in _SYSTEM:
            self._show(path)
        for pattern in _SETTINGS + _NETWORK_SETTINGS * network:
            for path in glob(f"/etc/{pattern}"):
                if os.path.isdir(path):
                    self.covers[path] = Cover(path, os.path.realpath(path))
                else:
                    with suppress(OSError), open(path, "rb") as file:
                        self.settings[path] = file.read()
        for place, mount in self._mounts.items():
            if place != mount.path and not any(other.holds(place) for other in mounts):
                self.links[place] = mount.path  # editable installs and #! lines name the host's path
            for settings in glob(f"{escape(place)}/*/pyvenv.cfg", include_hidden=True):
                folder = os.path.dirname(settings)
                if not os.path.islink(folder) and not mount.hiding.hides(os.path.basename(folder)):
                    self._follow(f"{folder}/bin/python")
                    self._projects_own.append(f"{folder}/bin")

    @property
    def search_path(self) -> list[str]:
        """The operator's PATH, as far as a program can see it."""
        known = [*self.covers, *self.links, *(mount.path for mount in self._mounts.values())]
        folders = [self._inside(os.path.abspath(folder)) for folder in self._search]
        shown = [
            folder for folder in folders if any(within(folder, top) or top.startswith(folder + "/") for top in known)
        ]
        return list(dict.fromkeys(shown))

    def grant(self, name: str) -> str | None:
        """Show what a program needs, and give the word that runs it."""
        if not (path := shutil.which(name)):
            return None
        self._follow(path := os.path.abspath(path))
        return self._inside(path) if "/" in name else name

    def grant_all(self) -> set[str]:
        """With a project's own last: `activate` puts the host's path on PATH, which the shell cannot search."""
        names = set()
        self._search += self._projects_own
        for folder in map(os.path.abspath, self._search):
            is_system = os.path.realpath(folder) in ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
            try:
                entries = [entry for entry in os.scandir(folder) if entry.is_file() and os.access(entry, os.X_OK)]
            except OSError:
                continue
            for entry in entries:
                if entry.name not in names and (entry.is_symlink() or not is_system):
                    self._follow(entry.path)
                names.add(entry.name)
        return names

    def _inside(self, path: str) -> str:
        """The virtual path, for what is in a mount."""
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        place = self._mount_place(real)
        return self._mounts[place].path + real[len(place) :] if place else path

    def _mount_place(self, real: str) -> str | None:
        return next((place for place in self._mounts if within(real, place)), None)

    def _follow(self, path: str) -> None:
        """Show a program's install, and those of each link on the way to it, and of its interpreter."""
        if path in self._followed or not (os.path.isfile(path) and os.access(path, os.X_OK)):
            return
        self._followed.add(path)
        folder, name = os.path.split(path)
        real = os.path.join(real_folder := os.path.realpath(folder), name)
        prefix = os.path.dirname(real_folder)
        if place := self._mount_place(real):
            self._show_within(place, prefix)
            if not _is_python(os.path.realpath(real)) and os.path.islink(real):
                return  # a project's files are no authority on what else to show
        elif not self._is_shown(real):
            self._show_install(prefix, real_folder, real)
        if real_folder != folder and not self._is_shown(path):
            is_whole = os.path.realpath(os.path.dirname(folder)) == prefix
            self.links[os.path.dirname(folder) if is_whole else folder] = prefix if is_whole else real_folder
        if os.path.islink(real):
            self._follow(os.path.normpath(os.path.join(real_folder, os.readlink(real))))
        elif not place and (interpreter := _interpreter(real)):
            self._follow(interpreter)
        if os.path.isfile(f"{prefix}/pyvenv.cfg"):
            self._follow(f"{prefix}/bin/python")
            if _is_python(base := f"{_base_of(prefix)}/python3"):
                self._follow(base)

    def _is_shown(self, path: str) -> bool:
        return any(folder in self.covers or folder in _SYSTEM for folder in [path, *above(path)])

    def _show_install(self, prefix: str, folder: str, program: str) -> None:
        is_shared = any(within(hole, prefix) for hole in self._holes[:2]) or prefix == f"{self._home}/.local"
        has_shims = folder.endswith("/shims") and os.path.isdir(f"{prefix}/versions")
        if not is_shared and (has_shims or _is_environment(prefix)):
            self._show(prefix)
            for path in [f"{prefix}/{name}" for name in _PRIVATE if prefix in self.covers]:
                if os.path.exists(path) and os.path.realpath(path) == path:
                    self.covers[path] = Cover(path, "", os.path.isdir(path))
            if has_shims:  # pyenv, rbenv, nodenv
                variable = os.path.basename(prefix).strip(".").upper() + "_VERSION"
                self.env |= {variable: os.environ[variable]} if variable in os.environ else {}
        elif not is_shared and folder.endswith("/bin") and not prefix.endswith("/.cargo"):
            for part in _PARTS:
                self._show(f"{prefix}/{part}")
        elif os.path.islink(program):
            self.links[program] = os.readlink(program)
        else:
            self._show(program)
        if prefix == f"{self._home}/.local":  # pip install --user
            for packages in glob(f"{escape(prefix)}/lib/python3*/site-packages"):
                self._show(packages)
                self.env["PYTHONUSERBASE"] = prefix
        elif prefix.endswith("/.cargo"):
            self.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", f"{self._home}/.rustup")
            self._show(self.env["RUSTUP_HOME"])

    def _show(self, path: str) -> None:
        """What holds the operator's home or a mounted folder is shown in parts, without those."""
        if path in self._holes or not os.path.exists(path):
            return
        if os.path.islink(path):
            self.links[path] = os.readlink(path)
        elif any(within(hole, path) for hole in self._holes):
            for name in os.listdir(path):
                self._show(f"{path}/{name}")
        elif os.path.isdir(path) or os.path.isfile(path):
            self.covers[path] = Cover(path, path, os.path.isdir(path))

    def _show_within(self, place: str, prefix: str) -> None:
        """An environment inside a mount is not copied. What the mount hides in it is covered up."""
        mount = self._mounts[place]
        path = mount.path + prefix[len(place) :]
        if prefix.startswith(place + "/") and _is_environment(prefix) and path not in self.covers:
            self.covers[path] = Cover(path, prefix)
            for name in _hidden(Original(mount, prefix[len(place) + 1 :], mount.top.entry)):
                if not os.path.islink(source := f"{place}/{name}"):
                    self.covers[f"{mount.path}/{name}"] = Cover(f"{mount.path}/{name}", "", os.path.isdir(source))


def _hidden(folder: Original) -> Iterator[str]:
    try:
        children = folder.peek().values()
    except OSError:
        children = {}.values()
        yield folder.name
    for child in children:
        if child.kind == "d":
            yield from _hidden(child)
        elif child.kind == "?" or child.is_withheld():
            yield child.name


def _is_environment(prefix: str) -> bool:
    return os.path.isfile(f"{prefix}/pyvenv.cfg") or os.path.isdir(f"{prefix}/conda-meta")


def _is_python(path: str) -> bool:
    """Whether it is an interpreter with its library beside it."""
    folder, name = os.path.split(os.path.realpath(path))
    return name.startswith(("python", "pypy")) and bool(glob(f"{escape(os.path.dirname(folder))}/lib*/py*/os.py"))


def _base_of(environment: str) -> str:
    """Where its Python is, which matters when that is a copy and not a link."""
    with open(f"{environment}/pyvenv.cfg", errors="replace") as file:
        settings = [line.partition("=") for line in file.read(1 << 16).splitlines()]
    return next((value.strip() for key, _, value in settings if key.strip() == "home"), "/nowhere")


def _interpreter(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            line = file.readline(512)
    except OSError:
        return None
    words = [os.fsdecode(word) for word in line[2:].split() if not word.startswith(b"-")]
    if not line.startswith(b"#!") or not words:
        return None
    found = shutil.which(words[1]) if words[0].endswith("/env") and words[1:] else words[0]
    return found and os.path.abspath(found)
