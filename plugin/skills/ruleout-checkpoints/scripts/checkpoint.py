#!/usr/bin/env python3
"""The same as `ruleout checkpoint`."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _launch import launch  # noqa: E402

launch("checkpoint", *sys.argv[1:])
