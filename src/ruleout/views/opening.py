"""`use` as text. The other operations of its module are writes."""

from ruleout.views.reading import status as use

__all__ = ["use"]
