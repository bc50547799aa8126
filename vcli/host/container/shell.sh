# The shell that runs the scripts, one for each line on the pipe `go`. $1 is the mark of a reply, $2 the driver's folder.
__vcli_mark=$1 __vcli_dir=$2
set --
unset __vcli_shell

# A shell that ends leaves its variables and directory to the next one.
__vcli_save() {
    set +aCefuvx
    set >|"$__vcli_dir/variables"
    export -p >|"$__vcli_dir/exports"
    pwd >|"$__vcli_dir/directory"
} 2>/dev/null

__vcli_run() {
    for __vcli_once in 1; do # a stray break or continue stops here
        . "$__vcli_dir/script"
    done
}

__vcli_traps_are_ours() {
    trap >"$__vcli_dir/traps"
    { command read -r __vcli_line && ! command read -r __vcli_more; } <"$__vcli_dir/traps" || return
    case $__vcli_line in *__vcli_save*) ;; *) return 1 ;; esac
}

__vcli_reply() {
    command printf '\036%s %s %s\n' "$__vcli_mark" "$__vcli_serial" "$__vcli_status"
}

if [ -f "$__vcli_dir/directory" ]; then
    command . "$__vcli_dir/variables"
    command . "$__vcli_dir/exports"
    IFS= read -r __vcli_line <"$__vcli_dir/directory" && cd "$__vcli_line"
fi
trap '{ __vcli_save; } 2>/dev/null' EXIT

while command read -r __vcli_line <"$__vcli_dir/go"; do
    IFS= command read -r __vcli_serial <"$__vcli_dir/serial"
    exec <"$__vcli_dir/stdin" >"$__vcli_dir/out" 2>"$__vcli_dir/err"
    __vcli_run
    { __vcli_status=$?; __vcli_save; command set +o pipefail; } 2>/dev/null
    __vcli_traps_are_ours || exit $__vcli_status # the script's own EXIT trap is due
    exec </dev/null >/dev/null 2>&1
    __vcli_reply >"$__vcli_dir/out"
    __vcli_reply >"$__vcli_dir/err"
done
