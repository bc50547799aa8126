"""Verbs that filter text."""

# Module: the verbs that it declares.
VERBS = {
    "cat": "cat tee",
    "column": "column",
    "cut": "cut",
    "dumps": "strings",
    "encodings": "iconv dos2unix unix2dos",
    "fmt": "fmt",
    "head_tail": "head tail",
    "hexdump": "hexdump",
    "join": "join comm",
    "nl": "nl",
    "numbers": "numfmt factor",
    "od": "od",
    "paste": "paste",
    "pr": "pr",
    "reorder": "tac rev tsort",
    "seq": "seq yes",
    "shuf": "shuf",
    "sort": "sort",
    "tabs": "expand unexpand fold",
    "tr": "tr upper lower",
    "uniq": "uniq",
    "wc": "wc",
    "xxd": "xxd",
}
