"""Whether a command sees a change at all. It may read a build, or another checkout."""

import os
import stat

from ruleout.methods.experiment import Seen
from ruleout.running.sides import SideRunner, SideSetup


def unreached(sides: SideRunner, without: SideSetup, fixed: SideSetup) -> list[str]:
    """The switched files, if neither the command nor its set-up reads any. It takes one run.

    A switch gives a file the same time of access as of change, which the next read moves even
    under `relatime`. Where that cannot tell, as under `noatime`, the answer is none.
    """
    tree, old, new = sides.tree, without.snapshot, fixed.snapshot
    if not (old and new) or without._replace(snapshot=new) != fixed:
        return []
    paths = sorted({*tree.changed(old, new)} - {*tree.unswitchable(old, new)})
    # That a file is there, or may be run, can be seen without reading it.
    files = [(tree.file(old, path), tree.file(new, path)) for path in paths]
    if not all(now and now.content and (was or now).mode == now.mode for was, now in files):
        return []
    if not any(was for was, _ in files) or sides.enter(without):
        return []
    places = [f"{tree.root}/{path}" for path in paths]
    if sides.run(fixed).seen is Seen.BROKEN or not all(map(_is_unread, places)):
        return []
    with open(places[0], "rb") as file:
        file.read(1)
    return [] if _is_unread(places[0]) else paths


def _is_unread(place: str) -> bool:
    facts = os.lstat(place)
    return stat.S_ISREG(facts.st_mode) and facts.st_atime_ns == facts.st_mtime_ns
