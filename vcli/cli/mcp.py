"""`vcli --mcp`: the single tool over the Model Context Protocol, one JSON-RPC message a line on stdin and stdout."""

from __future__ import annotations

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from threading import Lock
from typing import Any

from vcli.agent.agent import Agent
from vcli.cli.repl.stdio import Output, stdin
from vcli.core.pipe import BrokenPipe
from vcli.limits import NEVER, Budget, Cancelled, Limits
from vcli.sandbox.tool import BAD_ARGUMENTS, command_of

Json = dict[str, Any]

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603


def serve(agent: Agent, version: str) -> int:
    """Until stdin ends. Calls run in their order, on a thread, so that a ping or a cancellation is heard meanwhile."""
    for name in ("ask_agent", "ask_human", "pack", "subtask"):  # the client has the model and the person
        agent.commands.pop(name, None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # editors end a server so, and changes must be kept
    server, patience = _Server(agent, version), Budget(Limits(seconds=NEVER))
    with redirect_stdout(sys.stderr), server.worker:  # what a custom verb prints is no message
        try:
            while line := stdin().read_line(patience):
                if line.strip():
                    server.receive(line)
            server.worker.shutdown()
        finally:
            for id in list(server.pending):
                server.cancel(id)
    return 0


class _Server:
    def __init__(self, agent: Agent, version: str) -> None:
        self.worker = ThreadPoolExecutor(1)
        self.pending: dict[str | int, Budget | None] = {}  # None while the call waits its turn
        self._agent = agent
        self._version = version
        self._tool = agent.shell.tool()
        self._output = Output(sys.stdout)
        self._lock = Lock()

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._fail(None, PARSE_ERROR, "the line is not JSON")
        if not isinstance(message, dict) or not isinstance(message.get("id", 0), str | int):
            return self._fail(None, INVALID_REQUEST, "a message is one object, with a string or a number as its id")
        method, id, params = message.get("method"), message.get("id"), message.get("params")
        params = params if isinstance(params, dict) else {}
        if method == "notifications/cancelled" and isinstance(target := params.get("requestId"), str | int):
            self.cancel(target)
        elif id is not None and method is not None:
            self._answer(id, method, params)
        return None

    def _answer(self, id: str | int, method: object, params: Json) -> None:
        tool = self._tool
        if method == "initialize":
            wanted = params.get("protocolVersion")
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "vcli", "version": self._version}}
            self._send(id, result={"protocolVersion": wanted if wanted in VERSIONS else VERSIONS[-1], **about})
        elif method == "ping":
            self._send(id, result={})
        elif method == "tools/list":
            listed = {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
            self._send(id, result={"tools": [listed]})
        elif method != "tools/call":
            self._fail(id, NO_SUCH_METHOD, f"there is no method {method}")
        elif params.get("name") != tool.name:
            self._fail(id, INVALID_PARAMS, f"there is no tool {params.get('name')}: the only one is {tool.name}")
        else:
            self.pending[id] = None
            self.worker.submit(self._call, id, params.get("arguments"))

    def cancel(self, id: str | int) -> None:
        with self._lock:
            if budget := self.pending.pop(id, None):
                budget.stop(Cancelled())

    def _call(self, id: str | int, arguments: object) -> None:
        with self._lock:
            if id not in self.pending:
                return
            budget = self.pending[id] = Budget(self._agent.shell.session.limits)
        script = command_of(arguments) if isinstance(arguments, dict) else None
        text, has_failed = BAD_ARGUMENTS, True
        try:
            if script is not None:
                result = self._agent.shell.run_on(budget, script)
                text, has_failed = self._tool.report(result), result.status != 0
                self._agent.save_shell()
        except Exception as error:  # the client would else wait for ever
            self._fail(id, INTERNAL_ERROR, str(error))
            self.cancel(id)
        if self.pending.pop(id, None):  # a cancelled request gets no response
            self._send(id, result={"content": [{"type": "text", "text": text}], "isError": has_failed})

    def _fail(self, id: str | int | None, code: int, message: str) -> None:
        self._send(id, error={"code": code, "message": message})

    def _send(self, id: str | int | None, **body: Json) -> None:
        with self._lock, suppress(BrokenPipe):
            self._output.print(json.dumps({"jsonrpc": "2.0", "id": id, **body}))
