# shellcheck shell=sh

# With no runner to do it, this ends the whole process group once the controller has gone.
watch_controller() {
    trap '' HUP TERM
    while read -r _; do :; done
    kill -s TERM 0
    sleep 1
    kill -s KILL 0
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
    (set_environment && exec "$1" -c "$2") </dev/null
    status=$?
    kill -s KILL "$watcher"
    say end "$status"
    [ -t 1 ] || say end "$status" >&2
    exit 0
}
