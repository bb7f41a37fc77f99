"""Read, move and rewrite a working file. The watcher loads this, so it imports nothing of ours."""

import errno
import hashlib
import os
import stat
import time
from contextlib import suppress

SPARE = ".ruleout-switching"  # a file is written under this name, then renamed into place
_TICK = 0.012  # the clock that dates files may lag this much


def read_file(place: str) -> tuple[str, bytes]:
    """Git's mode for the file, and its content."""
    mode = os.lstat(place).st_mode
    if stat.S_ISLNK(mode):
        return "120000", os.fsencode(os.readlink(place))
    with open(place, "rb", buffering=0) as file:
        return "100755" if mode & stat.S_IXUSR else "100644", file.read()


def version_of(mode: str, content: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return f"{mode} {digest.hexdigest()}"


def look(root: str, path: str) -> os.stat_result | None:
    """What is at the path. Nothing is, if the way there leads through a file or a symlink."""
    *folders, name = path.split("/")
    try:
        for folder in folders:
            root = f"{root}/{folder}"
            if not stat.S_ISDIR(os.lstat(root).st_mode):
                return None
        return os.lstat(f"{root}/{name}")
    except FileNotFoundError:
        return None


def spare_for(place: str) -> str:
    return f"{place.rpartition('/')[0]}/{SPARE}"


def move(source: str, target: str) -> None:
    """Rename. Between file systems a file still appears whole, or not at all."""
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        if stat.S_ISDIR(os.lstat(source).st_mode):
            import shutil

            shutil.move(source, target)
        else:
            copy(source, target)
            os.unlink(source)


def copy(source: str, target: str) -> None:
    import shutil

    discard(spare_for(target))
    os.rename(shutil.copy2(source, spare_for(target), follow_symlinks=False), target)


def rewrite(place: str, content: bytes, mode: int) -> None:
    """Change a file within its inode. It is not emptied first, which would give up its space."""
    if not os.access(place, os.W_OK):
        os.chmod(place, mode | stat.S_IWUSR)
    with open(os.open(place, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        file.write(content)
        file.truncate()
        os.fchmod(file.fileno(), stat.S_IMODE(mode))


def is_regular(place: str) -> bool:
    return os.path.isfile(place) and not os.path.islink(place)


def await_next_second() -> None:
    time.sleep(1 - time.time() % 1 + _TICK)


def discard(place: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(place)


def drop_bytecode(place: str) -> None:
    folder, _, name = place.rpartition("/")
    stem, _, ending = name.rpartition(".")
    if ending != "py":
        return
    prefix = os.environ.get("PYTHONPYCACHEPREFIX")
    with suppress(OSError):
        cache = prefix + folder if prefix else f"{folder}/__pycache__"
        for cached in os.listdir(cache):
            if cached.startswith(f"{stem}.") and cached.endswith(".pyc"):
                os.unlink(f"{cache}/{cached}")


def is_empty(place: str) -> bool:
    """Whether the folder is empty, once a `__pycache__` with nothing in it is gone."""
    with suppress(OSError):
        os.rmdir(f"{place}/__pycache__")
    return not os.listdir(place)
