"""Start time and time per command of each back end."""

from statistics import median

from tests.backends import CONTAINERS, Unavailable, backend
from tests.bench.measuring import head, row, timed
from vcli import Shell
from vcli.host.container import ContainerError

STARTS, COMMANDS = 5, 50
SCRIPT = "seq 100 | grep 7 | wc -l"


def measure(settings):
    """The medians, in milliseconds. The first start, which builds the image and imports modules, is not counted."""
    starts, commands = [], []
    for _ in range(STARTS + 1):
        took, shell = timed(lambda: Shell(**settings))
        starts.append(took)
        with shell:
            for _ in range(COMMANDS):
                took, result = timed(lambda shell=shell: shell.run(SCRIPT))
                assert result.stdout == "19\n", result
                commands.append(took)
    return 1000 * median(starts[1:]), 1000 * median(commands)


def main(options):
    head("Back end", "Start, ms", "Command, ms")
    for name in ["virtual", *CONTAINERS]:
        try:
            with backend(name) as settings:
                row(name, *measure(settings))
        except (Unavailable, ContainerError) as reason:
            row(name, f"not run: {reason}", None)
