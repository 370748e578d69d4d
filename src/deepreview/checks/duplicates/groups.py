"""Joins duplicates that are about one block, so that many copies are one finding."""

from collections.abc import Iterable

from deepreview.checks.duplicates.blocks import Block, Duplicate


class _Group:
    def __init__(self, duplicate: Duplicate) -> None:
        self.duplicate = Duplicate(duplicate.block, [])
        self.windows = set(duplicate.block.windows)
        self._blocks_in = {duplicate.block.tokens: [duplicate.block]}
        self.add(duplicate.others)

    def is_about(self, windows: set[int]) -> bool:
        return 2 * len(self.windows & windows) >= max(len(self.windows), len(windows))

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            known = self._blocks_in.setdefault(block.tokens, [])
            if not any(other.start < block.end and block.start < other.end for other in known):
                known.append(block)
                self.duplicate.others.append(block)


def joined(duplicates: Iterable[Duplicate]) -> list[Duplicate]:
    """Copies that differ in a line, such as their signature, are found apart. So are those past several hundred."""
    groups: list[_Group] = []
    first_group_with: dict[int, _Group] = {}
    for duplicate in duplicates:
        windows = set(duplicate.block.windows)
        candidates = dict.fromkeys(first_group_with[window] for window in sorted(windows) if window in first_group_with)
        if group := next((group for group in candidates if group.is_about(windows)), None):
            group.add([duplicate.block, *duplicate.others])
            continue
        groups.append(_Group(duplicate))
        for window in windows:
            first_group_with.setdefault(window, groups[-1])
    return [group.duplicate for group in groups]
