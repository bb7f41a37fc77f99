#!/usr/bin/env python3
"""Write a case's Markdown views into a folder."""

import sys

sys.dont_write_bytecode = True  # leave no cache in the project

from _ledger import on_case  # noqa: E402

on_case("WORK_PACKAGE DIR", "materialize")
