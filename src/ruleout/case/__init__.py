"""The investigation as data: its words, its records, and the state they fold into. Pure."""
