#!/bin/sh
# The plugin's way to ruleout, which is installed apart from it.

if [ "$*" = "hook edit" ] && [ "${RULEOUT_HOLD_EDITS:-0}" = 0 ]; then
    exit 0
fi

# A client started from the desktop often lacks the folder where pipx and uv install.
PATH="$PATH:$HOME/.local/bin"
if command -v ruleout >/dev/null; then
    exec ruleout "$@"
fi

# Say so when a session starts, and not again at every prompt.
case "$*" in
"hook start" | mcp*)
    echo "The ruleout plugin needs the ruleout command. Install it, on PATH." >&2
    exit 1
    ;;
esac
