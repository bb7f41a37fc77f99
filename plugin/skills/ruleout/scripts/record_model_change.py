#!/usr/bin/env python3
"""Write one raw ModelChange."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _ledger import on_ledger  # noqa: E402

on_ledger("record", "model-change", *sys.argv[1:])
