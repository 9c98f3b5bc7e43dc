"""Cutting work into pieces of bounded size."""


def batches(count: int, length: int) -> list[slice]:
    """Slices that cover `count` items, each of at most `length` and at least one."""
    return [slice(start, min(start + max(1, length), count)) for start in range(0, count, max(1, length))]
