"""Verbs that work on names, folders and metadata."""

# Module: the verbs that it declares.
VERBS = {
    "cp": "cp",
    "folders": "mkdir rmdir",
    "ln": "ln link",
    "ls": "ls",
    "mv": "mv",
    "paths": "basename dirname readlink realpath",
    "permissions": "chgrp chmod chown",
    "rm": "rm unlink",
    "touch": "sync touch truncate",
}
