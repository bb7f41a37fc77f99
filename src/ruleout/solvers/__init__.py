"""The contract that every solver keeps (`backend.py`), and the solvers that keep it."""
