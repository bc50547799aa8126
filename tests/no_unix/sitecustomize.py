"""With this folder on PYTHONPATH, Python lacks the modules that it lacks on Windows."""

import sys

sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "readline", "resource", "termios"]))
