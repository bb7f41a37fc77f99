"""What all commands share: the catalog, their arguments, and how replies are rendered."""
