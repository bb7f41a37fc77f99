"""An experiment, from the change that a user names to the record of its runs."""
