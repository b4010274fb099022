# shellcheck shell=sh

# Prints "PID PARENT" for each process. A /proc of another namespace has other numbers.
list_processes() {
    if ! read -r line </proc/self/stat; then
        ps -A -o pid= -o ppid=
    elif [ "${line%% *}" = "$(exec /bin/sh -c 'echo $PPID')" ]; then
        for file in /proc/[0-9]*/stat; do
            read -r line <"$file" || continue
            parent=${line##*) ? }
            echo "${line%% *} ${parent%% *}"
        done
        # Only its environment tells where an orphan came from.
        grep -l "MODBALL_RAW=${mark:?}" /proc/[0-9]*/environ | while read -r file; do
            file=${file#/proc/}
            echo "${file%/*} $$"
        done
    fi
}

# add_descendants PID...: prints these and all their descendants, but for the watcher's own.
add_descendants() {
    family=" $* " known='' processes=$(list_processes)
    while [ "$family" != "$known" ]; do
        known=$family
        family=$(echo "$processes" | {
            while read -r pid parent; do
                case "$family$self " in
                *" $pid "*) ;;
                *) case $family in *" $parent "*) family="$family$pid " ;; esac ;;
                esac
            done
            echo "$family"
        })
    done
    echo "$family"
}

# With no runner to do it, this ends the command once the controller has gone. Our process group is
# ours alone only if we lead it: dropbear runs all commands in one.
# shellcheck disable=SC2086
watch_controller() {
    trap '' HUP TERM
    while read -r _; do :; done
    self=$(exec /bin/sh -c 'echo $PPID')
    family=$(add_descendants $$)
    kill -s TERM $family
    sleep 1
    family=$(add_descendants $family)
    kill -s KILL $family
    kill -s KILL -- -$$
}

# run_raw SHELL COMMAND: the markers tell the command's output from noise before it, and from what
# a daemon prints after it. The controller defines set_environment.
run_raw() {
    exec 3<&0
    watch_controller <&3 >/dev/null 2>&1 &
    watcher=$!
    exec 3<&-
    say begin
    [ -t 1 ] || say begin >&2
    (export MODBALL_RAW="$mark" && set_environment && exec "$1" -c "$2") </dev/null
    status=$?
    kill -s KILL "$watcher"
    say end "$status"
    [ -t 1 ] || say end "$status" >&2
    exit 0
}
