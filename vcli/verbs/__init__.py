"""The built-in verbs. This names each one's module, which is imported when the verb is first used."""

from __future__ import annotations

from importlib import import_module

from vcli.core.verb import Verb

# By package and module: the verbs that it declares.
_PACKAGES = {
    "archives": {
        "checksums": "cksum sum",
        "compressors": "bunzip2 bzcat bzip2 gunzip gzip unxz xz xzcat zcat",
        "digests": "b2sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum",
        "encodings": "base32 base64",
        "tar.command": "tar",
        "unzip": "unzip zipinfo",
        "wrappers": "bzgrep xzgrep zcmp zdiff zegrep zfgrep zgrep zless",
        "zip": "zip",
    },
    "awk": {"command": "awk gawk"},
    "compare": {"cmp": "cmp", "diff": "diff", "patch": "patch", "sdiff": "sdiff"},
    "editing": {"apply_patch": "apply_patch", "replace": "replace"},
    "files": {
        "cp": "cp",
        "csplit": "csplit",
        "dd": "dd",
        "df": "df",
        "du": "du",
        "file": "file",
        "find.command": "find",
        "folders": "mkdir rmdir",
        "install": "install",
        "ln": "ln link",
        "ls": "ls dir vdir",
        "mktemp": "mktemp",
        "mv": "mv",
        "paths": "basename dirname readlink realpath",
        "permissions": "chgrp chmod chown",
        "rm": "rm unlink",
        "shred": "shred",
        "split": "split",
        "stat": "stat",
        "touch": "sync touch truncate",
        "tree": "tree",
        "xargs": "xargs",
    },
    "git": {"command": "git"},
    "grep": {"command": "grep egrep fgrep", "rg": "rg"},
    "html": {"command": "html2text"},
    "jq": {"command": "jq"},
    "maths": {"bc": "bc", "expr": "expr"},
    "sed": {"command": "sed"},
    "sqlite": {"command": "sqlite3"},
    "system": {
        "date": "date cal",
        "environment": "env printenv envsubst",
        "getopt": "getopt",
        "identity": "whoami logname id groups hostname uname arch nproc clear tty uuidgen",
        "meeting": "mkfifo flock",
        "pagers": "less more",
        "running": "sleep timeout nohup nice stdbuf which",
    },
    "text": {
        "cat": "cat tee",
        "column": "column",
        "cut": "cut",
        "dumps": "strings",
        "encodings": "iconv dos2unix unix2dos",
        "fmt": "fmt",
        "head_tail": "head tail",
        "hexdump": "hexdump",
        "join": "join comm",
        "nl": "nl",
        "numbers": "numfmt factor",
        "od": "od",
        "paste": "paste",
        "pr": "pr",
        "reorder": "tac rev tsort",
        "seq": "seq yes",
        "shuf": "shuf",
        "sort": "sort",
        "tabs": "expand unexpand fold",
        "tr": "tr upper lower",
        "uniq": "uniq",
        "wc": "wc",
        "xxd": "xxd",
    },
    "web": {"curl": "curl", "wget": "wget"},
    "yq": {"command": "yq"},
}
MODULES = {
    name: f"vcli.verbs.{package}.{module}"
    for package, modules in _PACKAGES.items()
    for module, names in modules.items()
    for name in names.split()
}
_loaded: dict[str, Verb] = {}


def load(name: str) -> Verb:
    """The built-in verb of that name, which must be in MODULES."""
    if name not in _loaded:
        members = vars(import_module(MODULES[name])).values()
        _loaded.update({member.name: member for member in members if isinstance(member, Verb)})
    return _loaded[name]
