"""Rival explanations: in a model, or by hand."""
