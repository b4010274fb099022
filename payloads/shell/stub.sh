# shellcheck shell=sh

# Whether the home is on flash, which writing wears out, and /tmp is in memory. An overlay, such as
# OpenWrt's root, is judged by where it writes.
has_flash_home() {
    [ -r /proc/mounts ] && mount_of /tmp && [ "$type" = tmpfs ] && mount_of "${HOME-}" || return
    case $type,$options in
    overlay*,upperdir=*)
        options=${options##*upperdir=}
        mount_of "${options%%,*}"
        ;;
    esac
    case $type:$device in
    jffs2:* | ubifs:* | yaffs*:* | f2fs:* | *:/dev/mmcblk* | *:/dev/mtdblock*) return 0 ;;
    esac
    return 1
}

# mount_of PATH: sets $device, $type and $options from the nearest mount at or above PATH.
mount_of() {
    nearest=''
    while read -r source point kind flags _; do
        case $1/ in
        "${point%/}"/*)
            [ ${#point} -lt ${#nearest} ] || nearest=$point device=$source type=$kind options=$flags
            ;;
        esac
    done </proc/mounts
    [ -n "$nearest" ]
}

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
    if has_flash_home; then say flash; fi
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
            say failed "$roots_tried $root: ${why:-the upload ended early}"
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

# run_cached DIR: does not return if the cache holds this very stub.
run_cached() {
    is_private "$1" && [ -x "$1/$cached" ] || return 0
    case $(sha256sum 2>/dev/null <"$1/$cached") in
    "$digest "*) exec "$1/$cached" "$role" "$mark" ;;
    esac
}

# store DIR: the cache holds one stub of each kind. The link appears whole or not at all.
store() {
    [ -d "$1" ] || mkdir -m 700 "$1"
    is_private "$1" && rm -f "$1/${cached%-*}"-* && ln "$file" "$1/$cached"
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

# start_stub ROLE KIND SIZE DIGEST ROOT...: KIND is small or full. DIGEST is empty unless the stub
# may be cached.
# It passes over $roots_tried roots, in which an earlier shell found no room.
start_stub() {
    role=$1 cached=stub-$2-$4 size=$3 digest=$4
    shift 4
    # dash and ash skip the EXIT trap when a signal kills them. XFSZ is caught so that a write
    # past a file size limit is reported.
    trap discard EXIT
    trap 'exit 1' HUP INT PIPE TERM
    [ $# -gt 0 ] || say refused "none is set"
    shift "${roots_tried:=0}"
    for root; do
        roots_tried=$((roots_tried + 1))
        expand_user || continue
        [ -z "$digest" ] || run_cached "$root/modball-cache"
        place_in "$root" || continue
        trap '' XFSZ
        receive "$size"
        [ -z "$digest" ] || store "$root/modball-cache" 2>/dev/null
        trap - XFSZ
        "$file" "$role" "$mark" --unlink
        status=$?
        # A stub that started has removed its file, so this one has read nothing from stdin.
        [ -e "$file" ] || exit "$status"
        [ -z "$digest" ] || rm -f "$root/modball-cache/$cached"
        if [ "$status" -ne 126 ] || ! is_noexec; then
            discard
            say cannot-start "$status"
            exit 1
        fi
        refuse "$root" "it is mounted noexec"
    done
    say no-root
    exit 1
}
