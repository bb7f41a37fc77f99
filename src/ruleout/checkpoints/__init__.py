"""The checkpoint tree: its records in the ledger, its views, and its links to cases."""
