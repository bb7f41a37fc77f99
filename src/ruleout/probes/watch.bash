# Read by bash (3.2 or later) before a captured command. It reports failures that the shell's own
# exit status would hide, one line each, for statuses.py to judge. It changes no control flow:
# `pipefail` would send `cat big.log | grep -q x && echo found` down the wrong branch.

__ruleout_fd=$RULEOUT_WATCH_FD
if [ -n "${RULEOUT_BASH_ENV-}" ]; then BASH_ENV=$RULEOUT_BASH_ENV; else unset BASH_ENV; fi
unset RULEOUT_WATCH RULEOUT_WATCH_FD RULEOUT_BASH_ENV
if [ -r "${BASH_ENV-}" ]; then . "$BASH_ENV"; fi

__ruleout_depth=$BASH_SUBSHELL __ruleout_seen= __ruleout_recent= __ruleout_failed=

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

# Before each command. Takes the command, the last pipeline's statuses, and `$_` to preserve it.
__ruleout_step() {
    case "${FUNCNAME[1]-}$1" in __ruleout_*) return 0 ;; esac # the other traps' own commands
    local IFS=' '
    if [ "$BASH_SUBSHELL" != "$__ruleout_depth" ]; then
        __ruleout_depth=$BASH_SUBSHELL __ruleout_failed=
        trap '{ __ruleout_pipeline "${PIPESTATUS[@]}"; } 2>/dev/null' EXIT
    fi
    __ruleout_pipeline "${@:2:$#-2}"
    # `grep -q x missing.log || echo no` tests the status, and takes the error for a "no".
    if [ $# = 3 ] && [ "$2" = 2 ] && [ -z "$__ruleout_failed" ]; then
        printf 'tested\t2\t%s\n' "${__ruleout_recent%%$'\t'*}" >&"$__ruleout_fd" || :
    fi
    if [ -n "$__ruleout_failed" ]; then
        case "$1" in *'$?'* | *PIPESTATUS*) printf 'handled\n' >&"$__ruleout_fd" || : ;; esac
        __ruleout_failed=
    fi
    local start=${1:0:60}
    __ruleout_recent=${start//[$'\t\n']/ }$'\t'${__ruleout_recent:0:400}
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

set -o errtrace -o functrace
trap '{ __ruleout_pipeline "${PIPESTATUS[@]}"; } 2>/dev/null' EXIT
# In bash 3 a trap overwrites PIPESTATUS, so a command that reads it is left to judge for itself.
case "$BASH_VERSINFO:${BASH_EXECUTION_STRING-}" in 3:*PIPESTATUS*) return 0 ;; esac
trap '{ __ruleout_error "$?" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' ERR
trap '{ __ruleout_step "$BASH_COMMAND" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG
