"""The proofs that rest on a measurement. Pure."""
