#!/usr/bin/env python3
"""Check that a case's records verify, and that each rejection has its reason."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _ledger import on_case  # noqa: E402

on_case("WORK_PACKAGE", "audit", "--only", "TC30,TC35")
