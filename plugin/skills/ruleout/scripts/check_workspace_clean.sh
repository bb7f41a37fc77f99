#!/bin/sh
# List the untracked and ignored files, which CI would not have. Exit 1 if there are any.
exec python3 "$(dirname "$0")/_launch.py" workspace "$@"
