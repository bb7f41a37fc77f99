"""Dafny, which verifies the lemmas in a `.dfy` file."""
