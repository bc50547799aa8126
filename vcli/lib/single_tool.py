"""The single tool, as a model is told of it: by vcli's own client, or by someone else's."""

TOOL_NAME = "busybox"
TOOL_DESCRIPTION = "Run a bash command. Gives its stdout, stderr and exit code."
TOOL_SCHEMA = {
    "type": "object",
    "properties": {"command": {"type": "string", "description": "The bash command"}},
    "required": ["command"],
}
