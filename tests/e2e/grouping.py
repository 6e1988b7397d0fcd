"""Expected groups, worked out without partitiond."""

from collections.abc import Iterable


def group_by(tuples: Iterable[tuple]) -> list[tuple[tuple, list[int]]]:
    """Each distinct tuple with its rows, in order of first appearance."""
    groups = {}
    for row, values in enumerate(tuples):
        groups.setdefault(values, []).append(row)
    return list(groups.items())


def groups_of(result) -> list[tuple[tuple, list[int]]]:
    """The Python client's result in the same form."""
    return [(tuple(group.partition.values()), group.rows.tolist()) for group in result]
