"""Sizes past which a file is refused. They stand above real use; docs/reading-files.md lists them."""

from abs_agent.errors import InputError

FILE_BYTES = 4 * 2**30
UNPACKED_BYTES = 4 * 2**30
JSON_BYTES = 2**30
JSON_DOCUMENT_BYTES = 64 * 2**20
"""For layouts that are parsed whole, which takes some twelve times their size."""
COLUMNS = 20_000
SHEETS = 500
GRID_CELLS = 100_000_000
"""Rows times columns, where a few scattered cells could otherwise ask for a vast empty grid."""
PACKING_RATIO = 500
"""Real tables pack up to some 50 to 1. This applies only to files that unpack to over PACKING_FLOOR."""
PACKING_FLOOR = 128 * 2**20


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"{amount:,} {what} is over the limit of {limit:,}. Save only the part that you need."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    check(unpacked, min(UNPACKED_BYTES, max(PACKING_FLOOR, packed * PACKING_RATIO)), "bytes unpacked")
