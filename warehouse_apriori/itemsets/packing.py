"""Sets of items as a few integers, for when there are few items.

Repeats then vanish of themselves, and baskets with the same items are cheap to merge.
"""

import math
from dataclasses import dataclass

from warehouse_apriori.engines.dialect import Dialect
from warehouse_apriori.engines.workspace import Table, Workspace

_BITS = 63  # of a BIGINT, clear of the sign
MOST_PACKED_ITEMS = 4 * _BITS
TOTAL_WEIGHT = "CAST(SUM(weight) AS BIGINT)"
_MOST_BITS_PER_ENTRY = 20


def is_dense(entries: int, sets: int, highest_id: int) -> bool:
    """Whether so many packed sets can stand for these entries. To list a set's items is to test each of its bits."""
    return sets * highest_id <= _MOST_BITS_PER_ENTRY * entries


@dataclass(frozen=True)
class Packing:
    dialect: Dialect
    bits: Table  # item_id, mask_1..: one bit of one mask, and none for the NULL item
    masks: list[str]

    @classmethod
    def create(cls, work: Workspace, items: Table, highest_id: int) -> "Packing":
        masks = [f"mask_{number + 1}" for number in range(math.ceil(highest_id / _BITS))]
        bit = work.dialect.bit(f"MOD(item_id - 1, {_BITS})")
        columns = ", ".join(
            f"CASE WHEN row_count > 0 AND item_id BETWEEN {number * _BITS + 1} AND {(number + 1) * _BITS} "
            f"THEN {bit} ELSE 0 END AS {mask}"
            for number, mask in enumerate(masks)
        )
        bits = work.create("item_bits", f"SELECT item_id, {columns} FROM {items} WHERE item_id <= {highest_id}")
        return cls(work.dialect, bits, masks)

    def up_to(self, highest_id: int) -> "Packing":
        return Packing(self.dialect, self.bits, self.masks[: max(math.ceil(highest_id / _BITS), 1)])

    @property
    def columns(self) -> str:
        return ", ".join(self.masks)

    @property
    def rarest_first(self) -> str:
        """An ORDER BY that tells any two sets apart, and puts those with the same rare items together."""
        return ", ".join(reversed(self.masks))

    @property
    def size(self) -> str:
        return f"({' + '.join(map(self.dialect.mask_size, self.masks))})"

    def gathered(self, alias: str) -> str:
        """Aggregates that unite the masks of an alias."""
        return ", ".join(f"{self.dialect.mask_agg(f'{alias}.{mask}')} AS {mask}" for mask in self.masks)

    def shared(self, left: str, right: str) -> str:
        """The masks of the items that two aliases have in common."""
        both = self.dialect.bit_and
        return ", ".join(f"{both(f'{left}.{mask}', f'{right}.{mask}')} AS {mask}" for mask in self.masks)

    def flatten(self, source: str, keep: str, element: str) -> str:
        """As `Dialect.flatten`. The source is read once for each mask."""
        kept = ", ".join(f"packed.{column}" for column in keep.split(", "))
        return " UNION ALL ".join(
            f"""
            SELECT {kept}, b.item_id AS {element}
            FROM {source} AS packed
            JOIN {self.bits} AS b ON {self.dialect.bit_and(f"packed.{mask}", f"b.{mask}")} <> 0
            WHERE packed.{mask} <> 0 AND b.{mask} <> 0
            """
            for mask in self.masks
        )

    def merged(self, rows: str, key: str, tally: str) -> str:
        """One row with a weight for each key and set of items."""
        return f"SELECT {key}, {self.columns}, {tally} AS weight FROM ({rows}) AS sets GROUP BY {key}, {self.columns}"
