"""The REPL at the process's own stdin, stdout and terminal."""
