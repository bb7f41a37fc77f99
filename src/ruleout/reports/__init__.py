"""A case as a document: Markdown and HTML. Pure."""
