import socket

import pytest

from tests.recorded import ENV, HOME, ask_bash
from tests.web_server import serving
from vcli import Shell

FILES = r"""
printf 'a=1\r\nb=caf\303\251 \377\n' > data.txt; printf '{"k": 1}\n' > body.json; printf 'X-A: 1\r\nX-B: 2\n' > headers
"""


class Web:
    """Runs scripts in which $U and $OTHER are servers, and $DEAD is a port that nothing listens on."""

    def __init__(self, server, other, dead):
        self.server = server
        self.other = other
        self._start = f"U={server.url} OTHER={other.url} DEAD=http://127.0.0.1:{dead}\n{FILES}"

    def run(self, script, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "*")
            return Shell(cwd=HOME, env=ENV, allow=["127.0.0.1"], **settings).run(self._start + script)

    def compare(self, script):
        result = self.run(script)
        ours = {"stdout": result.stdout_bytes.decode(errors="surrogateescape"), "status": result.status}
        assert ours == ask_bash(self._start + script), result.stderr


@pytest.fixture(scope="module")
def web():
    with serving() as server, serving() as other, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield Web(server, other, unused.getsockname()[1])
