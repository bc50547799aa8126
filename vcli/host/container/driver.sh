# Process 1 of the container. $mark starts each request and reply, and $shell is the text of shell.sh.
#
# A request is a line on stdin: MARK SERIAL ACTION SIZE, and then SIZE bytes. Its reply ends its output on both stdout
# and stderr: a record separator, then MARK SERIAL STATUS. Serial 0 says that everything was killed and started again.
dir=/dev/shm/.vcli

reply() {
    printf '\036%s %s %s\n' "$mark" "$1" "$2"
    printf '\036%s %s %s\n' "$mark" "$1" "$2" >&2
}

# A script may end its shell, with exit or exec. Reply in the shell's place, and start another.
keep_shell() {
    while [ -p $dir/go ]; do
        __vcli_shell=$shell sh -c 'eval "$__vcli_shell"' sh "$mark" $dir
        status=$?
        [ -p $dir/out ] && read -r serial <$dir/serial && reply "$serial" $status >$dir/out 2>$dir/err
    done
    kill -9 -1
}

# Each script writes to pipes of its own, so a child that it leaves running cannot write into a later script's output.
start() {
    echo "$serial" >$dir/serial && mkfifo $dir/out $dir/err || exit 1
    exec 7<>$dir/out 8<>$dir/err
    dd bs=65536 <&7 2>/dev/null &
    relays=$!
    dd bs=65536 <&8 >&2 2>/dev/null &
    relays="$relays $!"
    echo >&9
}

# The script's stdin is a pipe, which stays silent until an `input` request has brought all of it.
later() {
    mkfifo $dir/stdin $dir/ready || exit 1
    exec 4<>$dir/ready
    { read -r line <&4 && exec cat $dir/input; } >$dir/stdin 2>/dev/null &
    feeder=$!
}

# What a child left running writes from now on is thrown away.
finish() {
    kill -9 $relays $feeder 2>/dev/null
    wait $relays $feeder 2>/dev/null
    feeder=
    exec 5<$dir/out 6<$dir/err 7>&- 8>&-
    cat <&5 >/dev/null 2>&1 &
    cat <&6 >/dev/null 2>&1 &
    exec 5<&- 6<&-
    rm -f $dir/out $dir/err $dir/stdin $dir/ready $dir/input
}

# Whatever becomes of the command, all the request's bytes are consumed.
feed() {
    head -c "$size" | {
        "$@"
        status=$?
        cat >/dev/null
        exit $status
    }
}

pack() {
    IFS= read -r path <$dir/path
    if [ -e "/$path" ] || [ -L "/$path" ]; then tar -cf - -C / "./$path"; fi
}

serve() {
    mkdir -p $dir && rm -f $dir/go $dir/out $dir/err $dir/stdin $dir/ready && mkfifo $dir/go || exit 0
    exec 9<>$dir/go
    keep_shell </dev/null >/dev/null 2>&1 9>&- &
    reply 0 0
    while read -r given serial action size; do
        [ "$given" = "$mark" ] || continue
        case $action in
        script | stdin | path) feed cat >$dir/$action; reply "$serial" $? ;;
        later) later; reply "$serial" 0 ;;
        input) feed cat >$dir/input; echo >&4 ;;
        start) start ;;
        finish) finish; reply "$serial" 0 ;;
        unpack) (umask 0; feed tar -xof - -C /); reply "$serial" $? ;;
        pack) { pack; reply "$serial" $?; } & ;;
        restart) exit 1 ;;
        ping) reply "$serial" 0 ;;
        esac
    done
    exit 0
}

for tool in cat dd head mkdir mkfifo rm; do
    command -v $tool >/dev/null || { echo "the image has no $tool" >&2; exit 1; }
done
chmod u+w / 2>/dev/null # Podman makes it 555, and there is no capability to override that
unset http_proxy https_proxy ftp_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY

# Nothing inside can kill process 1. It ends when stdin does.
exec 3>&2 2>/dev/null
until (serve 2>&3 3>&-); do
    # The dead count against the limit on processes until they are collected, which `jobs` makes the shell do.
    while kill -9 -1; do jobs; done >/dev/null
done
