"""A client's settings file, edited so that its encoding and its line ends stay."""

from abc import ABC, abstractmethod
from typing import Any

from ruleout.errors import BadInput
from ruleout.text import BOM, encoding_of

Keys = tuple[str | int, ...]


class Settings(ABC):
    blank = ""  # a file with no settings

    def __init__(self, name: str, content: bytes | None):
        self.name = name
        content = content or b""
        self._codec = encoding_of(content)
        try:
            text = content.decode(self._codec, "surrogateescape")
        except UnicodeError:
            raise self.fault(f"it is not valid {self._codec[:6].upper()}") from None
        self._mark = BOM if text.startswith(BOM) else ""
        self.newline = "\r\n" if "\r\n" in text else "\n"
        text = text.removeprefix(BOM)
        self.text = text if text.strip() else self.blank
        self.data = self._checked(self.text)

    def content(self) -> bytes:
        return (self._mark + self.text).encode(self._codec, "surrogateescape")

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        value: Any = self.data
        for key in keys:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def fault(self, cause: str) -> BadInput:
        return BadInput(
            f"cannot edit {self.name}: {cause}. Nothing was changed. Mend it, and run setup again."
        )

    def _revise(self, text: str) -> None:
        self.text, self.data = text, self._checked(text)

    def _checked(self, text: str) -> dict[str, Any]:
        try:
            data = self._parse(text)
        except ValueError as error:
            raise self.fault(str(error)) from None
        except RecursionError:
            raise self.fault("it is nested too deeply") from None
        if not isinstance(data, dict):
            raise self.fault("it does not hold an object")
        return data

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def add(self, keys: Keys, value: Any) -> None:
        """Add a member to an object that exists, or an item to the end of a list."""

    @abstractmethod
    def drop(self, keys: Keys) -> None:
        """Undo `add`."""

    @abstractmethod
    def swap(self, keys: Keys, source: str) -> str:
        """Put this source text in a value's place, and return the text that stood there."""
