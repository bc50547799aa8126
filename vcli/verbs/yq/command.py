"""The yq verb: its flags, and where the results go."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.jq.values import CONTAINERS, JqError, is_true
from vcli.verbs.yq.formats import Context, read_yaml, text_of
from vcli.verbs.yq.in_place import rewritten
from vcli.verbs.yq.printer import Printer
from vcli.verbs.yq.query import Query, Source
from vcli.verbs.yq.splice import Unspliceable, splice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.verbs.yq.query import Result

READ = ("yaml", "json", "toml", "xml", "csv", "tsv")
WRITTEN = (*READ, "props", "shell")
SHORT = {"yml": "yaml", "properties": "props", "sh": "shell", "a": "", "auto": ""} | {name[0]: name for name in WRITTEN}
WRAPPING = ("-r=false", "--unwrapScalar=false")


def _one_of(*choices: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        name = text.removeprefix("=")
        return choices[choices.index(name if name in choices else SHORT.get(name, name))]

    return convert


def _character(text: str) -> str:
    if len(character := text.replace("\\t", "\t")) != 1:
        raise ValueError(text)
    return character


OPTIONS = (
    Option("-p", "--input-format", value="FORMAT", convert=_one_of("", *READ), help=", ".join(READ)),
    Option("-o", "--output-format", value="FORMAT", convert=_one_of("", *WRITTEN), help="those, props or shell"),
    Option("-j", "--tojson", dest="output_format", const="json", help="-o json"),
    Option(
        "-I", "--indent", value="N", convert=lambda text: int(_one_of(*"0123456789")(text)), help="0 is compact JSON"
    ),
    Option("-r", "--unwrapScalar", default=None, const=1, help="print strings bare, as for YAML; -r=false does not"),
    Option("-i", "--inplace", help="change the first file, keeping its comments and layout"),
    Option("-n", "--null-input", help="read no input"),
    Option("-e", "--exit-status", help="status 1 unless some result is neither null nor false"),
    Option("-P", "--prettyPrint", help="block style, and no needless quotes"),
    Option("-c", "--yaml-compact-seq-indent", help="do not indent lists"),
    Option("-N", "--no-doc", help="no --- between documents"),
    Option("-0", "--nul-output", help="NUL after each result"),
    Option("-M", "--no-colors", help="as always"),
    Option("-f", "--front-matter", value="extract|process", convert=_one_of("extract", "process"), help="of Markdown"),
    Option("--from-file", value="FILE", help="read the expression from FILE"),
    Option("--csv-separator", value="CHARACTER", default=",", convert=_character),
    Option("--yaml-fix-merge-anchor-to-spec", help="as always"),
    Option("-V", "--version", help="print the version that it follows"),
)


def _print(run: Context, query: Query, printer: Printer, result: Result, must_keep: bool) -> str:
    value, whole = result.value, result.document
    if type(value) in CONTAINERS:
        run.weigh(value)
    if not whole or not (query.term.is_edit or must_keep) or (printer.form != "yaml" and not whole.has_aliases):
        return printer.text(value, result.group, result.node)
    try:
        # Through the text, so that comments stay with their keys and aliases follow their anchors.
        whole = splice(whole, value, run.origins, run.budget)
    except Unspliceable:
        if must_keep:
            raise
        return printer.text(value, result.group)
    if not whole.is_first:
        whole.opening = ""
    node = whole.root.node
    return printer.text(node.value, result.group, node, whole)


def _in_place(run: Context, query: Query, printer: Printer, source: Source, results: list[Result]) -> bytes:
    options, original = run.call.options, text_of(source.data)
    text = original.replace("\r\n", "\n")
    if not results:
        raise Unspliceable("the expression has no result, which would leave the file empty")
    if "\r" in text or 0 < original.count("\r\n") < original.count("\n") or source.data[:1] in (b"\xff", b"\xfe"):
        raise Unspliceable("its mixed line endings, or its UTF-16, would not be kept")
    steps = {document.step or 2 if document else None for document in source.documents}
    restyled = bool(query.restyles) or options.indent not in (None, *steps) or options.yaml_compact_seq_indent
    if printer.form != source.form or (restyled and source.form == "json"):
        has_comments = any(document and document.has_comments for document in source.documents)
        if "comments" not in query.restyles and (
            has_comments or {"toml": "#", "xml": "<!--"}.get(source.form, "\0") in text
        ):
            raise Unspliceable(f"its comments would be lost in {printer.form.upper()}")
        new = "".join(_print(run, query, printer, result, must_keep=False) for result in results)
    elif source.form != "yaml":
        new = rewritten(run, text, source.form, source.values, [result.value for result in results])
    elif restyled:
        new = "".join(_print(run, query, printer, result, must_keep=True) for result in results)
    else:
        new = ""
        for result in results:
            run.weigh([result.value])
            document = splice(result.document or read_yaml(run, "")[0], result.value, run.origins, run.budget)
            before = "" if not new else "\n" * (not new.endswith("\n")) + "---\n" * (not document.opening)
            new += before + document.source[document.start : document.end]
            run.budget.check_size(len(new))
    bom = "\ufeff" if source.data.startswith(b"\xef\xbb\xbf") else ""
    return encode(bom + (new.replace("\n", "\r\n") if "\r\n" in original else new)) + source.rest


def _format_of(name: str) -> str:
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    if extension in ("properties", "ini", "hcl", "tf", "lua"):
        raise Failure(f"reading .{extension} files is not supported")
    return "json" if extension in ("jsonl", "ndjson") else extension if extension in READ else "yaml"


def _run(call: Call) -> None:
    options, names = call.options, call.args
    together = names[:1] in (["ea"], ["eval-all"])
    names = names[together or names[:1] in (["e"], ["eval"]) :]
    if options.from_file:
        text = text_of(call.open(options.from_file).read())
    elif names and names[0] != "-" and not call.fs.is_file(names[0]):
        text, *names = names
    else:
        text = ""
    if options.inplace and names[:1] in ([], ["-"]) or options.null_input and names:
        raise Failure("-n takes no files" if options.null_input else "-i needs an expression and a file")
    names = names or ["-"]
    forms = [options.input_format or _format_of(name) for name in names]
    # As in the real one, -p without -o gives YAML; but a file that is changed in place keeps its format.
    run = Context(call)
    printer = Printer(
        run, options.output_format or ("yaml" if options.input_format and not options.inplace else forms[0])
    )
    query, layout = Query(run, text, together), run.layout
    layout.keeps_anchors, layout.keeps_comments, layout.keeps_styles = (
        part not in query.restyles for part in ("anchors", "comments", "styles")
    )
    sources = [Source(run, name, form) for name, form in zip(names, forms, strict=True)]
    found, kept = False, []
    for result in query.results(sources):
        found |= is_true(result.value)
        if options.inplace:
            kept.append(result)
            run.budget.check_words(len(kept))
        else:
            call.stdout.write(encode(_print(run, query, printer, result, must_keep=False)))
    if options.exit_status and not found:
        raise Failure("no matches found")
    if options.inplace:
        if len(sources) > 1 and not together:
            raise Failure("-i would join all the files in the first: run it once for each, or use eval-all")
        try:
            data = _in_place(run, query, printer, sources[0], kept)
        except Unspliceable as refusal:
            raise Failure(
                f"{names[0]} was not changed: {refusal}. Edit it with replace, or print and redirect"
            ) from None
        if data != sources[0].data + sources[0].rest:
            call.fs.write_bytes(names[0], data)
    elif options.front_matter == "process":
        call.stdout.write(sources[0].rest)


@verb(
    "yq",
    "Query and edit YAML, JSON, TOML, XML and CSV, as mikefarah's yq 4",
    *OPTIONS,
    usage="[eval-all] [EXPRESSION] [FILE]...",
    raw=True,
)
def yq(call: Call) -> int:
    args = [re.sub(r"^(-[-\w]+)=true$", r"\1", arg) for arg in call.args if arg not in WRAPPING]
    wraps = len(args) < len(call.args)
    call.options, call.args = yq.parser.parse(args)
    if wraps:
        call.options.unwrapScalar = False
    if call.options.version:
        call.print("yq (https://github.com/mikefarah/yq/) version v4.53.2")
        return 0
    try:
        _run(call)
    except (Failure, JqError) as error:
        call.stderr.write(encode(f"Error: {error.value if isinstance(error, JqError) else error}\n"))
        return 1
    return 0
