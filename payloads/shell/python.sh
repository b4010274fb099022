# shellcheck shell=sh

# try_python COMMAND...: does not return if this Python could start the runner.
try_python() {
    say trying "$*"
    # On a command line the loader's words would be found by a task's `pgrep -f`. So it goes on
    # stdin and the link on 7, unless COMMAND closes that, as sudo would.
    { printf %s "${loader:?}" 2>/dev/null | "$@" - "${mark:?}" "${oldest:?}"; } 7<&0
    status=$?
    if [ "$status" -eq 77 ]; then
        "$@" -c "$loader" "$mark" "$oldest"
        status=$?
    fi
    # 137 is a runner that was killed, not a Python that is unfit.
    case $status in
    0 | 137) exit "$status" ;;
    esac
    say gave-up "$status"
}

# use_python COMMAND...: the interpreter that the user chose.
use_python() {
    try_python "$@"
    say no-python
    exit 1
}

# use_python_file PATH: the user's choice as one word, spaces and all. Returns if it names no file.
use_python_file() {
    [ ! -f "${1-}" ] || use_python "$1"
}

# discover_python [CANDIDATE...]: by default the system's own Python comes first, since it has the
# bindings of the package manager.
discover_python() {
    [ $# -gt 0 ] || set -- /usr/bin/python3 /usr/libexec/platform-python python3 python3.14 \
        python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 python3.7 python3.6 \
        python2.7 python2 python
    for candidate in "$@"; do
        say looking "$candidate"
        if command -v "$candidate" >/dev/null 2>&1; then
            try_python "$candidate"
        fi
    done
    say no-python
    exit 1
}
