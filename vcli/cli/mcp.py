"""`vcli --mcp`: the single tool over the Model Context Protocol, one JSON-RPC message a line on stdin and stdout."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout, suppress
from threading import Event, Lock, Thread
from time import monotonic

from vcli.agent.agent import Agent
from vcli.cli.stdio import Output, stdin
from vcli.core.pipe import BrokenPipe
from vcli.lib import mcp
from vcli.lib.mcp import META, STATELESS, WITH_HANDSHAKE, Json, RpcError
from vcli.limits import NEVER, Budget, Cancelled, Limits
from vcli.sandbox.reports import clip_both, report
from vcli.sandbox.tool import BAD_ARGUMENTS, command_of
from vcli.shell.registry import is_custom

Id = str | int

PROGRESS_SECONDS = 1
RESULT_TYPES = {"stdout": "string", "stderr": "string", "status": "integer"}
RESULT_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": kind} for name, kind in RESULT_TYPES.items()},
    "required": list(RESULT_TYPES),
}
NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}


def serve(agent: Agent, version: str) -> int:
    """Until stdin ends. Calls run in their order, on a thread, so that a ping or a cancellation is heard meanwhile."""
    for name in ("ask_agent", "ask_human", "pack", "subtask"):  # the client has the model and the person
        agent.commands.pop(name, None)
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
        self.pending: dict[Id, Budget | None] = {}  # None while the call waits its turn
        self._agent = agent
        self._about = {"name": "vcli", "version": version}
        self._tool = agent.shell.tool()
        self._conflicts: list[str] = []  # with the host, as last told
        self._output = Output(sys.stdout)
        self._lock = Lock()

    def receive(self, line: bytes) -> None:
        id = None
        try:
            message = _parsed(line)
            method, id, params = message.get("method"), message.get("id"), _object(message.get("params"))
            if method == "notifications/cancelled" and isinstance(target := params.get("requestId"), Id):
                self.cancel(target)
            elif id is not None and method is not None:
                self._answer(id, method, params)
        except RpcError as error:
            self._fail(id, error)

    def cancel(self, id: Id) -> None:
        with self._lock:
            if budget := self.pending.pop(id, None):
                budget.stop(Cancelled())

    def _answer(self, id: Id, method: object, params: Json) -> None:
        meta = _object(params.get("_meta"))
        version = meta.get(META + "protocolVersion")
        if version not in (None, STATELESS, *WITH_HANDSHAKE):
            versions = {"requested": str(version), "supported": [STATELESS, *reversed(WITH_HANDSHAKE)]}
            raise RpcError(mcp.UNSUPPORTED_VERSION, "that version of the protocol is not spoken", versions)
        is_stateless = version == STATELESS or method == "server/discover"
        envelope = {"resultType": "complete", "_meta": {META + "serverInfo": self._about}} if is_stateless else {}
        if method == "initialize":
            agreed = wanted if (wanted := params.get("protocolVersion")) in WITH_HANDSHAKE else WITH_HANDSHAKE[-1]
            self._send(
                id=id, result={"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": self._about}
            )
        elif method == "server/discover":
            offer = {"supportedVersions": [STATELESS, *reversed(WITH_HANDSHAKE)], "capabilities": {"tools": {}}}
            self._send(id=id, result=offer | NOT_CACHED | envelope)
        elif method == "ping":
            self._send(id=id, result=envelope)
        elif method == "tools/list":
            self._send(id=id, result={"tools": [self._listing()], **(NOT_CACHED if is_stateless else {}), **envelope})
        elif method != "tools/call":
            raise RpcError(mcp.NO_SUCH_METHOD, f"there is no method {method}")
        elif params.get("name") != self._tool.name:
            raise RpcError(
                mcp.INVALID_PARAMS, f"there is no tool {params.get('name')}: the only one is {self._tool.name}"
            )
        else:
            self.pending[id] = None
            self.worker.submit(self._call, id, params.get("arguments"), meta.get("progressToken"), envelope)

    def _listing(self) -> Json:
        """A script can always delete the files that it has. Whether it reaches further is the operator's doing."""
        shell, settings, tool = self._agent.shell, self._agent.wiring.settings, self._tool
        doors = (settings.public, settings.allow, settings.secrets, settings.aws, shell.has_network)
        is_open = any(doors) or any(is_custom(*entry) for entry in shell.commands.items())
        hints = {"title": "Shell", "readOnlyHint": False, "destructiveHint": True, "idempotentHint": False}
        listing = {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
        return listing | {"outputSchema": RESULT_SCHEMA, "annotations": hints | {"openWorldHint": is_open}}

    def _call(self, id: Id, arguments: object, token: object, envelope: Json) -> None:
        with self._lock:
            if id not in self.pending:
                return None
            budget = self.pending[id] = Budget(self._agent.shell.session.limits)
        script = command_of(arguments) if isinstance(arguments, dict) else None
        try:
            with self._progress(token):
                result = _result(BAD_ARGUMENTS, "", BAD_ARGUMENTS, 2) if script is None else self._run(script, budget)
        except Exception as error:  # the client would else wait for ever
            self.cancel(id)
            return self._fail(id, RpcError(mcp.INTERNAL_ERROR, str(error)))
        if self.pending.pop(id, None):  # a cancelled request gets no response
            self._send(id=id, result=result | envelope)
        return None

    def _run(self, script: str, budget: Budget) -> Json:
        shell = self._agent.shell
        known, self._conflicts = self._conflicts, shell.refresh()
        news = "".join(f"vcli: {conflict}\n" for conflict in self._conflicts if conflict not in known)
        result = shell.run_on(budget, script)
        stdout, stderr = clip_both(result.stdout_bytes, news.encode(errors="replace") + result.stderr_bytes, shell)
        self._agent.save_shell()
        return _result(report(stdout, stderr, result.status), stdout, stderr, result.status)

    @contextmanager
    def _progress(self, token: object) -> Iterator[None]:
        """For a client that asked for it: the seconds so far, which also keep its own timeout off."""
        ended, began = Event(), monotonic()

        def tell() -> None:
            while not ended.wait(PROGRESS_SECONDS):
                seconds = round(monotonic() - began, 1)
                params = {"progressToken": token, "progress": seconds, "message": f"running for {seconds:.0f} s"}
                self._send(method="notifications/progress", params=params)

        teller = Thread(target=tell, daemon=True)
        if isinstance(token, Id):
            teller.start()
        try:
            yield
        finally:
            ended.set()
            if teller.is_alive():
                teller.join()

    def _fail(self, id: Id | None, error: RpcError) -> None:
        self._send(
            id=id, error={"code": error.code, "message": str(error), **({"data": error.data} if error.data else {})}
        )

    def _send(self, **members: object) -> None:
        with self._lock, suppress(BrokenPipe):
            self._output.print(json.dumps({"jsonrpc": "2.0", **members}))


def _parsed(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        raise RpcError(mcp.PARSE_ERROR, "the line is not JSON") from None
    if not isinstance(message, dict) or not isinstance(message.get("id", 0), Id):
        raise RpcError(mcp.INVALID_REQUEST, "a message is one object, with a string or a number as its id")
    return message


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _result(text: str, stdout: str, stderr: str, status: int) -> Json:
    structured = {"stdout": stdout, "stderr": stderr, "status": status}
    return {"content": [{"type": "text", "text": text}], "structuredContent": structured, "isError": status != 0}
