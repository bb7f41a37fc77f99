"""Questions put to the shop's database, its log and the provider's records: `./check NAME`.

Each prints what it found, then its answer on the last line, or else lists ids. None of them changes
anything.
"""

import csv
import hashlib
import re
import sqlite3
import sys
from collections import Counter
from pathlib import Path
from typing import Any


def query(sql: str, *values: str) -> list[Any]:
    db = sqlite3.connect("file:production/shop.db?mode=ro", uri=True)
    try:
        return db.execute(sql, values).fetchall()
    finally:
        db.close()


def from_provider(name: str) -> list[dict[str, str]]:
    with open(f"provider/{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def from_log(pattern: str) -> list[str]:
    return re.findall(pattern, Path("production/shop.log").read_text(encoding="utf-8"))


def lost_payments() -> list[dict[str, str]]:
    ordered = {payment for (payment,) in query("SELECT payment FROM orders")}
    return [payment for payment in from_provider("statement") if payment["id"] not in ordered]


def share(count: int, total: int) -> str:
    return "none" if count == 0 else "all" if count == total else "some"


def lost() -> str:
    [(orders,)] = query("SELECT count(*) FROM orders")
    ids = [payment["id"] for payment in lost_payments()]
    payments = len(from_provider("statement"))
    return f"{payments} payments, {orders} orders. Missing: {' '.join(ids) or 'none'}"


def errors() -> str:
    lines = Counter(re.sub(r"payment \w+", "payment ...", line) for line in from_log("ERROR .*"))
    return "\n".join(f"{count} times: {line}" for line, count in lines.items()) or "no errors"


def running_build() -> str:
    running = from_log(r"started build (\w+)")[-1]
    checkout = hashlib.sha256(Path("shop.py").read_bytes()).hexdigest()[:12]
    print(f"running:  {running}\ncheckout: {checkout}")
    return "same" if running == checkout else "different"


def lost_in_errors() -> str:
    locked = set(from_log(r"payment (\w+) NOT SAVED: database is locked"))
    missing = {payment["id"] for payment in lost_payments()}
    print("hit a lock:  ", *sorted(locked))
    print("has no order:", *sorted(missing))
    print(f"{len(locked - missing)} of the {len(locked)} that hit a lock got their order later")
    return share(len(locked & missing), len(missing))


def last_answers() -> str:
    last = {delivery["id"]: delivery["status"] for delivery in from_provider("deliveries")}
    answers = {payment["id"]: last.get(payment["id"], "nothing") for payment in lost_payments()}
    for payment, answer in answers.items():
        print(f"{payment}: the provider last heard {answer}")
    names = {"200": "acknowledged", "401": "refused", "nothing": "unsent"}
    kinds = {names.get(answer, "mixed") for answer in answers.values()}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def in_common() -> str:
    missing = lost_payments()
    new = {name for (name,) in query("SELECT name FROM products WHERE added_today")}
    for payment in missing:
        print(f"{payment['id']}: a {payment['product']}, paid by {payment['method']}")
    if {payment["method"] for payment in missing} == {"wallet"}:
        return "wallet"
    if missing and all(payment["product"] in new for payment in missing):
        return "new_product"
    return "nothing"


def deleted_orders() -> str:
    [(issued,)] = query("SELECT seq FROM sqlite_sequence WHERE name = 'orders'")
    [(kept,)] = query("SELECT count(*) FROM orders")
    print(f"{issued} order numbers were issued, and {kept} orders remain")
    return str(issued - kept)


def mistaken_ids() -> str:
    missing = [payment["id"] for payment in lost_payments()]
    mistaken = 0
    for payment in missing:
        rows = query("SELECT payment, typeof(payment) FROM handled WHERE payment = ?", payment)
        if not rows:
            print(f"{payment} is not among the handled payments")
        for stored, kind in rows:
            print(f"{payment} matches the handled payment {stored!r}, stored as {kind}")
            mistaken += stored != payment
    print(*query("SELECT sql FROM sqlite_master WHERE name = 'handled'")[0])
    return share(mistaken, len(missing))


def lost_ids() -> str:
    return "\n".join(payment["id"] for payment in lost_payments())


def locked_ids() -> str:
    return "\n".join(from_log(r"payment (\w+) NOT SAVED: database is locked"))


def accented_ids() -> str:
    return "\n".join(p["id"] for p in from_provider("statement") if not p["email"].isascii())


def staff_like_ids() -> str:
    return "\n".join(p["id"] for p in from_provider("statement") if "test" in p["email"])


def refusals() -> str:
    return f"{len(from_log('/webhook .* 401'))} webhooks were answered 401"


CHECKS = {
    check.__name__: check
    for check in (
        lost,
        errors,
        running_build,
        lost_in_errors,
        last_answers,
        in_common,
        deleted_orders,
        mistaken_ids,
        lost_ids,
        locked_ids,
        accented_ids,
        staff_like_ids,
        refusals,
    )
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in CHECKS:
        sys.exit(f"usage: ./check {'|'.join(CHECKS)}")
    print(CHECKS[sys.argv[1]]())
