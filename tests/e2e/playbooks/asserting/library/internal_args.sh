#!/bin/sh
# WANT_JSON
printf '{"seen": %s}\n' "$(sed 's/"_ansible_/"/g' "$1")"
