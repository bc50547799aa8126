"""Verbs about the shell's surroundings: time, environment, identity, other commands."""

# Module: the verbs that it declares.
VERBS = {
    "date": "date cal",
    "environment": "env printenv envsubst",
    "getopt": "getopt",
    "identity": "whoami logname id groups hostname uname arch nproc clear tty uuidgen",
    "meeting": "mkfifo flock",
    "pagers": "less more",
    "running": "sleep timeout nohup nice stdbuf which",
}
