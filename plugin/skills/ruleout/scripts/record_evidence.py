#!/usr/bin/env python3
"""Write one raw Evidence record."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _launch import launch  # noqa: E402

launch("record", "evidence", *sys.argv[1:])
