"""The conditions for accepting a cause: state in, findings out. Pure."""
