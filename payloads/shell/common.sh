# shellcheck shell=sh
# The controller writes one of these scripts, less its comments, to the stdin of /bin/sh, with
# $mark set before it and a call to one of its functions after it.
#
# A shell may read ahead, so the controller sends nothing more until a marker line asks for it. And
# once other data may be on stdin, every path must end in exit, or the shell would run that data.

# Prints a marker line. The first newline ends whatever noise came before it.
say() {
    printf '\n%s %s\n' "${mark:?}" "$*"
}
