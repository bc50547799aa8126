"""What the model is told when it slips. Small models do better when the very slip is named."""

from __future__ import annotations

import re
from collections.abc import Container

from vcli.fs.filesystem import FileSystem

REMINDER = (
    "Your reply had no command and no final answer. Reply with `CMD: ` and a command to run it, "
    "or with `DONE: ` and the answer if the task is done."
)
BARE_COMMAND = "Nothing was run. To run that command, put `CMD: ` before it. To end, reply `DONE: ` and the answer."
SHOWN_COMMAND = (
    "Nothing was run: that command may be only an example. To run it, reply `CMD: ` and the command. "
    "If this was your answer, reply `DONE: ` and the answer."
)
UNREAD_CALL = (
    "Nothing was run: your call of the tool could not be read. "
    'Call busybox again, with arguments like {"command": "ls"}, or give the answer in plain words.'
)
NO_TOOLS = "Nothing was run: there are no tools to call. Reply with `CMD: ` and a command, or `DONE: ` and the answer."
FIRST_CALL_ONLY = "Only the first call was run. Send the others again."
PROSE_ENDS_IT = "The command was run up to the first sentence after it, and the rest was ignored."
NO_COMMAND = "Nothing was run: the command was empty. Put the command right after `CMD: `."
CUT_OFF = "Your reply was cut off at the length limit, so nothing in it was run. Send it again, shorter or in parts."
UNKNOWN_TOOL = "Nothing was run: there is no tool named '{name}'. The only tool is busybox, with a bash `command`."
BAD_ARGUMENTS = 'Nothing was run: the arguments must be JSON like {{"command": "ls"}}, not {arguments}. Send it again.'
NEVER_RUN = "Nothing was run: the task was stopped first."
DECLINED = "Nothing was run: the person declined this command."
ONE_AT_A_TIME = "Only the first command was run, and the rest ignored. Send one CMD, or DONE, in a reply; never both."
OPEN_FENCE = "Your code fence was left open. Close it with ```, or use `CMD: `."
FAILED = "The command failed. Do not guess the result or give up: fix the command and try again."
PLACEHOLDER = "{path} is a placeholder, not a real path. Use the name from the task, or run ls to find it."
REPEATING = (
    "You have repeated this same failing command {times} times. Try something else, or the task will be stopped."
)
SAME_AGAIN = "That command had just given this very output. If it is what the task asks for, give your final answer."
DONE_ALREADY = "That command had just succeeded, so there is no need to repeat it. Go on, or give your final answer."
ANSWER_NOW = "You have run this command {times} times with the same result. Run nothing more: give your final answer."
ENOUGH_TIMES = 3
# This one is for the operator.
CONTEXT_HINT = "If the model is local, raise its server's context size (llama-server -c, OLLAMA_CONTEXT_LENGTH)."

_PLACEHOLDER = re.compile(r"/?path/to/[\w./-]*|\byour[_-]?(?:file|dir|folder)[\w.]*|<(?:file|path|dir)\w*>")
_FILE_NAME = re.compile(r"(?<![\w:/.@-])/?(?:[\w.-]+/)*[\w-]+\.[A-Za-z]\w{0,4}\b")
_CLAIM = re.compile(r"\b(?:created|wrote|written|saved)\b", re.IGNORECASE)


def for_unmarked(reply: str, verbs: Container[str]) -> str:
    if re.search(r"^[ \t]*(?:CMD:|```(?:bash|sh|shell|zsh|console)\b)", reply, re.MULTILINE):
        return SHOWN_COMMAND
    first_word = reply.strip("`$ \n").partition(" ")[0]
    return BARE_COMMAND if first_word in verbs else REMINDER


def for_unread_call(protocol: str) -> str:
    return UNREAD_CALL if protocol == "tool" else NO_TOOLS


def for_failure(command: str, times: int) -> str:
    """`times` counts this command's failures since one last worked."""
    if times > 1:
        return REPEATING.format(times=times)
    placeholder = _PLACEHOLDER.search(command)
    return PLACEHOLDER.format(path=placeholder[0]) if placeholder else FAILED


def for_success(times: int, has_output: bool) -> str:
    """`times` counts its runs in a row with the same output."""
    if times >= ENOUGH_TIMES:
        return ANSWER_NOW.format(times=times)
    return "" if times < 2 else SAME_AGAIN if has_output else DONE_ALREADY


def for_early_answer(task: str, answer: str, fs: FileSystem) -> str | None:
    """For an answer given before any command, if the task names a file that shows the answer to be a guess."""
    for name in _FILE_NAME.findall(task):
        if fs.is_file(name):
            return f"You have not run any command yet, so you have not seen or changed {name}. Run a command first."
        if _CLAIM.search(answer):
            return f"You have not run any command yet, and {name} does not exist. Run a command first."
    return None
