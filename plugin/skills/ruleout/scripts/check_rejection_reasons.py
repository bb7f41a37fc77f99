#!/usr/bin/env python3
"""Check that each rejection cites evidence, or an allowed preference."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _ledger import on_case  # noqa: E402

on_case("WORK_PACKAGE", "audit", "--only", "TC35")
