"""Which lines of a change belong to the tests, and which may hide a failure. Pure."""
