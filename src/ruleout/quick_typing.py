"""`NamedTuple` and `TypedDict`, for the modules that every command loads.

The standard ones check each annotation and compile a constructor as each class is defined. With
over a hundred such classes, that is a sixth of a command. These do neither, and type checkers see
the standard ones.
"""

from operator import itemgetter
from typing import TYPE_CHECKING

__all__ = ["NamedTuple", "TypedDict"]

if TYPE_CHECKING:
    from typing import NamedTuple, TypedDict
else:

    class NamedTuple(tuple):
        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {k: v for k, v in vars(cls).items() if k in cls._fields}
            for at, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(at)))

        def __new__(cls, /, *values, **named):
            if named or len(values) != len(cls._fields):
                rest, given = cls._fields[len(values) :], cls._field_defaults | named
                values += tuple([given[name] for name in rest if name in given])
                if len(values) != len(cls._fields) or named.keys() - rest:
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values):
            return cls(*values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, /, **changes):
            values = list(map(changes.pop, self._fields, self))
            return type(self)(*values, **changes)  # which refuses any name that is left

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = (f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({', '.join(fields)})"

    class TypedDict:
        def __init_subclass__(cls, total=True):
            each = (getattr(kind, "__annotations__", {}) for kind in (*cls.__bases__, cls))
            cls.__annotations__ = {name: hint for hints in each for name, hint in hints.items()}

        def __new__(cls, /, *given, **named):
            if cls is TypedDict:  # a declaration, as in `TypedDict("Closed", {"as": str})`
                return type(given[0], (cls,), {"__annotations__": given[1]})
            return dict(*given, **named)
