# shellcheck shell=sh

# Prints "PID PARENT STATE" for each process. A /proc of another namespace has other numbers.
list_processes() {
    if ! read -r line </proc/self/stat; then
        ps -A -o pid= -o ppid= -o state=
    elif [ "${line%% *}" = "$(exec /bin/sh -c 'echo $PPID')" ]; then
        for file in /proc/[0-9]*/stat; do
            read -r line <"$file" || continue
            state=${line##*) }
            parent=${state#* }
            echo "${line%% *} ${parent%% *} ${state%% *}"
        done
        # Only its environment tells where an orphan came from.
        grep -l "MODBALL_RAW=${mark:?}" /proc/[0-9]*/environ | while read -r file; do
            file=${file#/proc/}
            echo "${file%/*} $$ S"
        done
    fi
}

# Sets $family to the command's living processes. Those that were in it stay, orphaned or not.
find_family() {
    processes=$(list_processes) earlier=" ${family-} " family='' known=none
    while [ "$family" != "$known" ]; do
        known=$family
        family=$(echo "$processes" | {
            while read -r pid parent state; do
                case "$state $self$family " in Z* | *" $pid "*) continue ;; esac
                case "$earlier$$$family " in *" $pid "* | *" $parent "*) ;; *) continue ;; esac
                [ "$pid" = $$ ] || family="$family $pid"
            done
            echo "$family"
        })
    done
}

# signal_family SIGNAL: and gives them a second, unless they have gone at once.
signal_family() {
    # shellcheck disable=SC2086
    [ -z "$family" ] || { kill -s "$1" $family; find_family; }
    [ -z "$family" ] || { sleep 1; find_family; }
}

# With no runner to do it, this ends the command once the controller has sent the mark or has gone.
# Our process group is ours alone only if we lead it: dropbear runs all commands in one.
watch_controller() {
    trap '' HUP PIPE TERM
    while read -r line && [ "$line" != "$mark" ]; do :; done
    kill -s USR1 $$
    self=$(exec /bin/sh -c 'echo $PPID')
    find_family
    signal_family TERM
    signal_family KILL
    say cut "$(for pid in $family; do
        read -r name <"/proc/$pid/comm" || name=$(ps -o comm= -p "$pid")
        printf '%s %s/' "$pid" "${name##*/}"
    done)"
    kill -s KILL -- -$$ $$
}

# run_raw SHELL COMMAND: the markers tell the command's output from noise before it, and from what
# a daemon prints after it. The controller defines set_environment.
run_raw() {
    exec 3<&0
    watch_controller <&3 2>/dev/null &
    watcher=$!
    trap 'wait "$watcher"; exit 1' USR1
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
