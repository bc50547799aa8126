"""yq's functions, in jq. A name that is not here has jq's meaning; one that starts with `_` is in `helpers`."""

PRELUDE = """
def _some(f): [f] | if length > 0 then .[] else null end;
def _either(f; g): . as $in | _some(f) | if . then . else $in | g end;
def _present(f): path(f) as $p | select($p == [] or (getpath($p[:-1]) | _has($p[-1]))) | getpath($p);
def _with_keys: ., if type == "object" then keys_unsorted[] as $k | $k, (.[$k] | _with_keys) else .[]? | _with_keys end;
def _entries: if . == null then empty else [keys_unsorted[] as $k | {key: $k, value: .[$k]}] end;
def _unentries: map({(.key | _text): .value}) | add // {};
def _groups(f): to_entries | group_by([.value | f]) | sort_by(.[0].key) | map(map(.value));
def _sorted(f): if type == "object" then to_entries | sort_by([.value | f]) | from_entries else sort_by([f]) end;
def _span: {string, offset, length} + ({name} | map_values(values));
def _by_key: if type == "object" then to_entries | sort_by(.key) | from_entries end;
"""
_TEMPLATES = {
    "select/1": "select(any({}; .))",
    "keys/0": "keys_unsorted",
    "length/0": 'if type == "number" or type == "boolean" then _text end | length',
    "tag/0 type/0": "_tag",
    "kind/0": '{{object: "map", array: "seq"}}[type] // "scalar"',
    "has/1": "_has({})",
    "to_entries/0 toEntries/0": "_entries",
    "from_entries/0 fromEntries/0": "_unentries",
    "with_entries/1 withEntries/1": "_entries | map({}) | _unentries",
    "sort/0": "_sorted(.)",
    "sort_by/1 sortBy/1": "_sorted({})",
    "sort_keys/1 sortKeys/1": "{} |= _by_key",
    "group_by/1 groupBy/1": "_groups({})",
    "unique/0": "_groups(.) | map(.[0])",
    "unique_by/1 uniqueBy/1": "_groups({}) | map(.[0])",
    "min/0": "[.[]] | select(length > 0) | min",
    "max/0": "[.[]] | select(length > 0) | max",
    "first/1": "first(.[]? | select({}))",
    "pick/1": "_pick({})",
    "omit/1": "{} as $gone | delpaths([[_keys($gone[])][] | [.]])",
    "array_to_map/0": "_entries | map(select(.value != null)) | _unentries",
    "upcase/0": "_case(true)",
    "downcase/0": "_case(false)",
    "to_string/0 tostring/0": "_text",
    "to_number/0 tonumber/0": "_number",
    "join/1": '{} as $between | map(if . == null then "" else _text end) | join($between)',
    "split/1": "{} as $between | values | split($between)",
    "sub/2": "_substitute({}; {})",
    "match/1": "match({}) | _span + {{captures: .captures | map(_span)}}",
    "env/1": "_variable({}) | _parse",
    "strenv/1": 'env[{}] // ""',
    "envsubst/0": "_envsubst",
    "load/1": "_file({}) | _parse",
    "load_str/1 strload/1 loadstr/1": "_file({})",
    "to_json/0 tojson/0": '_encode("json"; 2)',
    "to_json/1 tojson/1": '_encode("json"; {})',
    "@json/0": '_encode("json"; 0)',
    "to_yaml/0 toyaml/0 @yaml/0": '_encode("yaml"; 2)',
    "to_yaml/1 toyaml/1": '_encode("yaml"; {})',
    "to_props/0 @props/0": '_encode("props"; 2)',
    "to_xml/0": '_encode("xml"; 2)',
    "to_csv/0 @csv/0": '_encode("csv"; 0)',
    "to_tsv/0 @tsv/0": '_encode("tsv"; 0)',
    "from_json/0 fromjson/0 @jsond/0 from_yaml/0 fromyaml/0 @yamld/0": "_parse",
    "@base64/0": "_text | @base64",
    "@base64d/0": 'gsub("\\\\s"; "") | @base64d',
    "@uri/0": '@uri | gsub("%20"; "+")',
    "@urid/0": 'gsub("[+]"; " ") | @urid',
    "@sh/0": "_quote",
    "now/0": "now | todate",
    "key/0": '$here // error("key is not known for a value that was computed") | .[-1:][]',
    "path/0": "$here // []",
    "di/0 documentIndex/0 document_index/0": "$di",
    "fi/0 fileIndex/0 file_index/0": "$fi",
    "filename/0 fileName/0": "$filename",
    "splitDoc/0 split_doc/0": ".",
}
FUNCTIONS = {signature: text for signatures, text in _TEMPLATES.items() for signature in signatures.split()}
PLACED = ("key", "path")
EDITS = frozenset(
    """select del delpaths setpath sort sort_by sort_keys sortKeys unique unique_by reverse pick omit
    with_entries""".split()
)
REFUSED = frozenset(
    "input inputs input_filename input_line_number halt halt_error def reduce foreach try label import include".split()
)
# In the argument of one of TESTS, these give nothing for a missing key, where else they would fail.
TESTS = ("select", "filter", "first", "any_c", "all_c")
NEED_A_VALUE = frozenset(
    """test match capture contains sub upcase downcase trim keys to_number tonumber startswith endswith
    ascii_downcase ascii_upcase""".split()
)
