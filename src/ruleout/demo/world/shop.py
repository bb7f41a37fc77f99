"""A shop that turns a payment provider's webhooks into orders."""

import hashlib
import hmac
import json
import logging
import os
import socketserver
import sqlite3
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

SHARED_WITH_PROVIDER = b"demo"
METHODS = ("card", "wallet")
CATALOGUE_SECONDS = 0
SCHEMA = """
CREATE TABLE products (name TEXT PRIMARY KEY, added_today INTEGER);
CREATE TABLE handled (payment TEXT PRIMARY KEY);
CREATE TABLE orders (
    number INTEGER PRIMARY KEY AUTOINCREMENT, payment TEXT, product TEXT, email TEXT
);
INSERT INTO products VALUES ('kettle', 0), ('teapot', 0), ('mug', 0), ('tray', 0);
"""

log = logging.getLogger("shop")


class Shop:
    def __init__(self) -> None:
        self.db = sqlite3.connect("shop.db", timeout=0.02)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.executescript(SCHEMA)
        self.products: set[str] = set()
        self.products_expire = time.monotonic()

    def catalogue(self) -> set[str]:
        if time.monotonic() >= self.products_expire:
            self.products = {name for (name,) in self.db.execute("SELECT name FROM products")}
            self.products_expire = time.monotonic() + CATALOGUE_SECONDS
        return self.products

    def webhook(self, body: bytes, signature: str) -> int:
        payment = json.loads(body)
        expected = hmac.new(SHARED_WITH_PROVIDER, body, "sha256").hexdigest()
        if not hmac.compare_digest(signature, expected):
            return 401
        try:
            with self.db:
                self.place_order(payment)
        except sqlite3.OperationalError as error:
            log.error("order for payment %s NOT SAVED: %s", payment["id"], error)
            return 503
        return 200

    def place_order(self, payment: dict[str, str]) -> None:
        # The provider may send a webhook twice, and one payment must make one order.
        first_time = self.db.execute("INSERT OR IGNORE INTO handled VALUES (:id)", payment).rowcount
        if first_time and payment["method"] in METHODS and payment["product"] in self.catalogue():
            self.db.execute("INSERT INTO orders VALUES (NULL, :id, :product, :email)", payment)

    def clean_up(self) -> int:
        """Remove the orders that staff place to try the checkout."""
        with self.db:
            self.db.execute("DELETE FROM orders WHERE email LIKE 'test@%'")
        return 200


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    shop: Shop

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/clean-up":
            status = self.shop.clean_up()
        else:
            status = self.shop.webhook(body, self.headers.get("Signature", ""))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        log.info(format, *args)


def end_with_parent() -> None:
    # The pipe closes however the parent ends, even by SIGKILL.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    logging.basicConfig(
        filename="shop.log", level="INFO", format="%(asctime)s %(levelname)s %(message)s"
    )
    log.info("started build %s", hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12])
    Handler.shop = Shop()
    # HTTPServer would look up this host's name, which can take seconds.
    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
