"""One day around the shop: its customers, its payment provider and its back office."""

import csv
import hashlib
import hmac
import json
import sqlite3
import sys
from collections.abc import Iterator
from http.client import HTTPConnection

SHARED_WITH_SHOP = b"demo"
DAY = 0  # seeds the payment ids, so that every run is the same
PAYMENTS = 600
PAGE = 100
EXPORT_STARTS, EXPORT_ENDS = 240, 247
LAUNCH = 450

Payment = dict[str, str]


def checkout(n: int) -> Payment:
    name = "latest.deals" if n % 113 == 40 else "zoë" if n % 89 == 30 else "customer"
    launched = n > LAUNCH and n % 23 == 0
    return {
        "id": hashlib.sha256(f"{DAY}/{n}".encode()).hexdigest()[:6],
        "method": "wallet" if n % 71 == 20 else "card",
        "product": "strainer" if launched else ("kettle", "teapot", "mug", "tray")[n % 4],
        "email": f"{name}{n}@example.com",
    }


class Provider:
    """Sends a signed webhook for each payment, and sends again after a server error."""

    def __init__(self, shop: HTTPConnection):
        self.shop = shop
        self.payments = [checkout(n) for n in range(PAYMENTS)]
        self.deliveries: list[dict[str, str]] = []
        self.retries: list[Payment] = []

    def outbox(self) -> Iterator[Payment]:
        for start in range(0, len(self.payments), PAGE):
            yield from self.payments[start : start + PAGE]

    def deliver(self, payment: Payment) -> None:
        body = json.dumps(payment, ensure_ascii=False).encode()
        signature = hmac.new(SHARED_WITH_SHOP, body, "sha256").hexdigest()
        status = post(self.shop, "/webhook", body, {"Signature": signature})
        self.deliveries.append({"id": payment["id"], "status": str(status)})
        if status >= 500:
            self.retries.append(payment)

    def retry(self) -> None:
        due, self.retries = self.retries, []
        for payment in due:
            self.deliver(payment)


def post(shop: HTTPConnection, path: str, body: bytes, headers: dict[str, str]) -> int:
    shop.request("POST", path, body, headers)
    response = shop.getresponse()
    response.read()
    return response.status


def save(path: str, rows: list[dict[str, str]]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main(port: int) -> None:
    shop = HTTPConnection("127.0.0.1", port, timeout=30)
    provider = Provider(shop)
    back_office = sqlite3.connect("production/shop.db", isolation_level=None)
    for n, payment in enumerate(provider.outbox()):
        if n == EXPORT_STARTS:
            back_office.execute("BEGIN EXCLUSIVE")
        elif n == EXPORT_ENDS:
            back_office.execute("COMMIT")
        elif n == LAUNCH:
            back_office.execute("INSERT INTO products VALUES ('strainer', 1)")
        provider.deliver(payment)
        if n % 50 == 25:  # delivery is at least once
            provider.deliver(payment)
    provider.retry()
    post(shop, "/clean-up", b"", {})
    save("provider/statement.csv", provider.payments)
    save("provider/deliveries.csv", provider.deliveries)
    print(f"{len(provider.payments)} payments, {len(provider.deliveries)} webhooks")


if __name__ == "__main__":
    main(int(sys.argv[1]))
