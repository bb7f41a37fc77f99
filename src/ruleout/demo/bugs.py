"""The bugs that can be planted. Each is one edit to a sound program, and leaves no other trace."""

from typing import NamedTuple

SHOP = ("shop.py", "production/shop.py")


class Bug(NamedTuple):
    files: tuple[str, ...]
    sound: str
    faulty: str


BUGS = {
    # SQLite has no STRING type, and gives a type that it does not know numeric affinity.
    "id_collision": Bug(SHOP, "(payment TEXT PRIMARY KEY)", "(payment STRING PRIMARY KEY)"),
    "lock_timeout": Bug(SHOP, "            return 503\n", ""),
    "never_sent": Bug(("traffic.py",), "start + PAGE]", "start + PAGE - 1]"),
    "bad_signature": Bug(SHOP, "PROVIDER, body,", "PROVIDER, json.dumps(payment).encode(),"),
    "stale_catalogue": Bug(SHOP, "CATALOGUE_SECONDS = 0", "CATALOGUE_SECONDS = 86400"),
    "eager_cleanup": Bug(SHOP, "LIKE 'test@%'", "LIKE '%test%'"),
    "old_build": Bug(("production/shop.py",), '("card", "wallet")', '("card",)'),
}
DEFAULT = "id_collision"
