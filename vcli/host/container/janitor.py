"""A program that waits for its stdin to end, and then runs the commands that remove a container.

vcli holds the other end of that pipe, which the system closes however vcli ends, even by kill -9.
"""

import contextlib
import json
import subprocess
import sys

if __name__ == "__main__":
    sys.stdin.read()
    for command in json.loads(sys.argv[1]):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(command, timeout=60)
