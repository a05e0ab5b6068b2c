"""Counts the statements that a run sends to Snowflake, on the emulator that the tests use."""

import logging
from collections import Counter

from tests.support.emulator import emulator, open_session
from tests.support.warehouse import Warehouse


class _Steps(logging.Handler):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def emit(self, record):
        self.counts[record.args[0]] += 1


def main():
    logger, steps = logging.getLogger("warehouse_apriori.sql"), _Steps()
    logger.addHandler(steps)
    logger.setLevel(logging.DEBUG)
    print("| Longest itemset | Statements | Of which drop a work table |\n|---|---|---|")
    with emulator() as settings, open_session(settings) as session:
        warehouse = Warehouse("snowflake", session)
        table = warehouse.load_baskets(["abcd", "abc", "abcd", "abd", "bcd", "acd", "ab"])
        for length, into in [(2, None), (3, None), (4, None), (4, "mba")]:
            for _ in range(2):  # the first run with `into` also creates its tables
                steps.counts.clear()
                warehouse.mine(table, basket="basket", item="item", min_count=2, max_len=length, into=into)
            print(
                f"| {length}{', with `into`' if into else ''} | {steps.counts.total()} | {steps.counts['clean_up']} |"
            )


if __name__ == "__main__":
    main()
