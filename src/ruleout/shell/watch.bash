# Read by bash (3.2 or later) before a captured command. It reports failures that the shell's own
# exit status would hide, one line each, for statuses.py to judge. It changes no control flow:
# `pipefail` would send `cat big.log | grep -q x && echo found` down the wrong branch.

__ruleout_fd=$RULEOUT_WATCH_FD
if [ -n "${RULEOUT_BASH_ENV-}" ]; then BASH_ENV=$RULEOUT_BASH_ENV; else unset BASH_ENV; fi
if [ -n "${RULEOUT_POSIX+set}" ]; then export POSIXLY_CORRECT=$RULEOUT_POSIX; fi
unset RULEOUT_WATCH RULEOUT_WATCH_FD RULEOUT_BASH_ENV RULEOUT_POSIX
if [ -r "${BASH_ENV-}" ] && [ -z "${POSIXLY_CORRECT+set}" ]; then . "$BASH_ENV"; fi

__ruleout_depth=$BASH_SUBSHELL __ruleout_seen= __ruleout_recent= __ruleout_failed= __ruleout_last=

# A pipeline's statuses stay in PIPESTATUS until the next one ends, so each is reported once.
__ruleout_pipeline() {
    local IFS=' '
    if [ $# -gt 1 ] && [ "$*" != "$__ruleout_seen" ]; then
        case "$*" in *[1-9]*)
            printf 'pipeline\t%s\t%s\n' "$*" "$__ruleout_recent" >&"$__ruleout_fd" || : ;;
        esac
    fi
    __ruleout_seen="$*"
}

# Every status but 0, tested or not. Takes the next command, `$?`, and the pipeline's statuses.
__ruleout_ended() {
    local IFS=' ' state=tested next=${1:0:100}
    shift
    case "${*:2}" in *[1-9]*)
        if [ "${*:2}" = "$__ruleout_last" ]; then state=stale
        elif [ -n "$__ruleout_failed" ]; then state=untested; fi
        printf 'ended\t%s\t%s\t%s\t%s\n' "$state" "$*" "${next//[$'\t\n']/ }" "$__ruleout_recent" \
            >&"$__ruleout_fd" || : ;;
    esac
    __ruleout_last="${*:2}"
}

# Each unquoted variable of a command that has no value. The locals must hide none of the user's.
__ruleout_empty() {
    local __ruleout_rest=${1:0:400} __ruleout_name
    while [[ $__ruleout_rest == *' $'* ]]; do
        __ruleout_rest=${__ruleout_rest#*' $'}
        __ruleout_name=${__ruleout_rest#'{'}
        __ruleout_name=${__ruleout_name%%[!A-Za-z0-9_]*}
        if [[ $__ruleout_name == [A-Za-z_]* && -z ${!__ruleout_name-} ]]; then
            __ruleout_name=$__ruleout_name$'\t'${1:0:400}
            printf 'empty\t%s\n' "${__ruleout_name//$'\n'/ }" >&"$__ruleout_fd" || :
        fi
    done
}

# Before each command. Takes the command, `$?`, the pipeline's statuses, and `$_` to preserve it.
# Bash copies a function at every call, so what only a failure needs is kept out of this one.
__ruleout_step() {
    case "${FUNCNAME[1]-}$1" in __ruleout_*) return 0 ;; esac # the other traps' own commands
    local __ruleout_start=${1:0:100}
    __ruleout_start=${__ruleout_start//[$'\t\n']/ }$'\t'
    if [[ $# = 4 && $3$__ruleout_failed = 0 && $BASH_SUBSHELL = "$__ruleout_depth" ]]
    then __ruleout_seen=0 __ruleout_last=0; else __ruleout_look "$@"; fi
    case "$1" in *' $'[A-Za-z_{]*) __ruleout_empty "$1" ;; esac
    __ruleout_recent=$__ruleout_start${__ruleout_recent:0:600}
}

# The same, after a failure or a pipeline, and in a new subshell.
__ruleout_look() {
    local IFS=' '
    if [ "$BASH_SUBSHELL" != "$__ruleout_depth" ]; then
        __ruleout_depth=$BASH_SUBSHELL __ruleout_failed=
        trap '{ __ruleout_exit "$?" "${PIPESTATUS[@]}"; } 2>/dev/null' EXIT
    fi
    __ruleout_pipeline "${@:3:$#-3}"
    # A trap is announced too: ERR as the command that failed, and EXIT as this file's last.
    if [[ $1 == *__ruleout_step* ||
        ($__ruleout_recent == "$__ruleout_start"* && ${*:3:$#-3} != "$__ruleout_last") ]]
    then __ruleout_start=; else __ruleout_ended "${@:1:$#-1}"; fi
    # `grep -q x missing.log || echo no` tests the status, and takes the error for a "no".
    if [ $# = 4 ] && [ "$3" = 2 ] && [ -z "$__ruleout_failed" ]; then
        printf 'tested\t2\t%s\n' "${__ruleout_recent%%$'\t'*}" >&"$__ruleout_fd" || :
    fi
    if [ -n "$__ruleout_failed" ]; then
        case "$1" in *'$?'* | *PIPESTATUS*) printf 'handled\n' >&"$__ruleout_fd" || : ;; esac
        __ruleout_failed=
    fi
}

# After a failure that no `if`, `while`, `!`, `&&` or `||` tests.
__ruleout_error() {
    local IFS=' ' kind=command
    __ruleout_pipeline "${@:2:$#-2}"
    __ruleout_failed=1
    # Inside `$(...)`, bash 3 does not know whether the status is tested outside it.
    if [ "$BASH_VERSINFO" -lt 4 ] && [ "$BASH_SUBSHELL" -gt 0 ]; then kind=inner; fi
    printf '%s\t%s\t%s\n' "$kind" "$1" "${__ruleout_recent%%$'\t'*}" >&"$__ruleout_fd" || :
}

__ruleout_exit() {
    trap - DEBUG
    case "$*" in *[1-9]*) __ruleout_pipeline "${@:2}"; __ruleout_ended '' "$@" ;; esac
}

set -o errtrace -o functrace
trap '{ __ruleout_exit "$?" "${PIPESTATUS[@]}"; } 2>/dev/null' EXIT
# In bash 3 a trap overwrites PIPESTATUS, so a command that reads it is left to judge for itself.
case "$BASH_VERSINFO:${BASH_EXECUTION_STRING-}" in 3:*PIPESTATUS*) return 0 ;; esac
trap '{ __ruleout_error "$?" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' ERR
trap '{ __ruleout_step "$BASH_COMMAND" "$?" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG
