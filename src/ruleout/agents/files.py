"""Changes to a project's files, gathered first and then made all together or not at all."""

import os
from contextlib import suppress

from ruleout import limits
from ruleout.errors import BadInput, Unavailable
from ruleout.files import write_atomically


class Files:
    """Names are relative to the root. None stands for a file that is absent."""

    def __init__(self, root: str):
        self.root = root
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}

    def real(self, name: str) -> str:
        """Settings are often links into a dotfiles folder, and should stay links."""
        return os.path.realpath(os.path.join(self.root, name))

    def read(self, name: str) -> bytes | None:
        if name not in self._before:
            self._before[name] = self._load(name)
        return self._after.get(name, self._before[name])

    def write(self, name: str, content: bytes | None) -> None:
        self.read(name)
        self._after[name] = content

    def changes(self) -> dict[str, str]:
        """Each file that would differ: `create`, `update` or `delete`."""
        return {
            name: "delete" if now is None else "create" if was is None else "update"
            for name, now in self._after.items()
            if now != (was := self._before[name])
        }

    def commit(self) -> None:
        begun = []
        for name in self.changes():
            begun.append(name)
            try:
                self._store(name, self._after[name])
            except OSError as error:
                for earlier in reversed(begun):
                    with suppress(OSError):
                        self._store(earlier, self._before[earlier])
                raise Unavailable(
                    f"cannot write {name}: {error.strerror}. Nothing was changed."
                    " Check its folder and the free space."
                ) from None

    def _load(self, name: str) -> bytes | None:
        try:
            with open(self.real(name), "rb") as file:
                content = file.read(limits.SETTINGS_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BadInput(f"cannot read {name}: {error.strerror}. Nothing was changed.") from None
        if len(content) > limits.SETTINGS_BYTES:
            raise BadInput(
                f"{name} is over the limit of {limits.SETTINGS_BYTES:,} bytes. Make it smaller."
            )
        return content

    def _store(self, name: str, content: bytes | None) -> None:
        target = self.real(name)
        if content is None:
            with suppress(FileNotFoundError):
                os.unlink(target)
            with suppress(OSError):  # the first folder that holds anything else ends it
                while name := os.path.dirname(name):
                    os.rmdir(os.path.join(self.root, name))
            return
        mode = 0o777 if content.startswith(b"#!") else 0o666
        write_atomically(target, content, mode=mode, keep_mode=True)
