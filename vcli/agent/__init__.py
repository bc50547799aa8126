"""The public Shell and Agent: the REPL and its one rule, the conversation, the wire formats."""
