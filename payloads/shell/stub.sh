# shellcheck shell=sh

# uname calls both byte orders of MIPS "mips". Byte six of an ELF file tells them apart.
describe_machine() {
    machine=$(uname -sm 2>&1)
    case $machine in
    *' mips' | *' mips64')
        case $(head -c 6 /bin/sh) in
        *"$(printf '\002')") machine="$machine big" ;;
        esac
        ;;
    esac
    say machine "$machine"
}

# place_in ROOT: makes the empty, executable $file there, or reports why not.
place_in() {
    file=$1/modball-stub-${mark:?}
    if why=$({
        umask 077
        set -C
        { [ -d "$1" ] || mkdir -p "$1"; } && true >"$file" && exec chmod 700 "$file"
    } 2>&1); then
        return 0
    fi
    refuse "$1" "${why##*: }"
    return 1
}

refuse() {
    discard
    say refused "$1: $2"
}

# Running $file is the one test for noexec that works in every shell. It needs a #! line, since
# busybox cannot run a script that has none where there is no /proc.
is_noexec() {
    echo "#!/bin/sh" >"$file" && ! "$file" 2>/dev/null
}

discard() {
    [ ! -e "${file-}" ] || rm -f "$file"
}

# receive SIZE: fills $file from stdin. Under sudo's I/O logging stdin may be non-blocking, and
# then head stops early.
receive() {
    say send
    left=$1
    while [ "$left" -gt 0 ]; do
        why=$(LC_ALL=C head -c "$left" 2>&1 >>"$file")
        left=$(($1 - $(wc -c <"$file")))
        case $left:$why in
        0:* | *'temporarily unavailable' | *'Try again') ;;
        *)
            why=${why##*: }
            say failed "cannot write $file: ${why:-the upload ended early}"
            exit 1
            ;;
        esac
    done
}

# is_private DIR: nobody else can have put a file there. Every shell that we meet has -O.
is_private() {
    # shellcheck disable=SC3067
    [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ]
}

# run_cached DIR DIGEST: does not return if the cache holds this very stub.
run_cached() {
    is_private "$1" && [ -x "$1/stub-$2" ] || return 0
    case $(sha256sum 2>/dev/null <"$1/stub-$2") in
    "$2 "*) exec "$1/stub-$2" --runner "$mark" ;;
    esac
}

# store DIR DIGEST: the cache holds one stub. The link appears whole or not at all.
store() {
    [ -d "$1" ] || mkdir -m 700 "$1"
    is_private "$1" && rm -f "$1"/stub-* && ln "$file" "$1/stub-$2"
}

# Expands a leading ~USER in $root, or reports why not. Only a plain name is evaluated.
expand_user() {
    user=${root%%/*}
    case $user in
    '~'*[!A-Za-z0-9._-]*) ;;
    '~'*) root=$(eval "echo $user")${root#"$user"} ;;
    esac
    case $root in
    '~'*) say refused "$root: no such user" && return 1 ;;
    esac
}

# start_stub SIZE DIGEST ROOT...: DIGEST is empty unless the stub may be cached.
start_stub() {
    size=$1 digest=$2
    shift 2
    # dash and ash skip the EXIT trap when a signal kills them. XFSZ is caught so that a write
    # past a file size limit is reported.
    trap discard EXIT
    trap 'exit 1' HUP INT PIPE TERM
    [ $# -gt 0 ] || say refused "none is set"
    for root; do
        expand_user || continue
        [ -z "$digest" ] || run_cached "$root/modball-cache" "$digest"
        place_in "$root" || continue
        trap '' XFSZ
        receive "$size"
        [ -z "$digest" ] || store "$root/modball-cache" "$digest" 2>/dev/null
        trap - XFSZ
        "$file" --runner "$mark" --unlink
        status=$?
        # A stub that started has removed its file, so this one has read nothing from stdin.
        [ "$status" -eq 126 ] && [ -e "$file" ] || exit "$status"
        [ -z "$digest" ] || rm -f "$root/modball-cache/stub-$digest"
        is_noexec || exit "$status"
        refuse "$root" "it is mounted noexec"
    done
    say no-root
    exit 1
}
