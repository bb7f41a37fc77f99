"""The shop's books. A till sends a batch of sales again if it hears no answer."""

import sys
import time

REMEMBER_SECONDS = 60


class Books:
    def __init__(self) -> None:
        self.takings = 0
        self.posted_at: dict[str, float] = {}

    def post(self, sales: dict[str, int]) -> None:
        batch, now = ",".join(set(sales)), time.time()
        if now - self.posted_at.get(batch, 0) > REMEMBER_SECONDS:
            self.takings += sum(sales.values())
        self.posted_at[batch] = now


def test_a_batch_that_is_sent_again_counts_once() -> None:
    sales = {"kettle": 2499, "teapot": 1450, "mug": 599, "tray": 625}
    books = Books()
    books.post(sales)
    books.post(dict(reversed(sales.items())))
    if books.takings != 5173:
        sys.exit(f"FAILED: the takings are {books.takings}, not 5173")


if __name__ == "__main__":
    test_a_batch_that_is_sent_again_counts_once()
    print("passed")
