"""Signing, verifying, moving and erasing records."""
