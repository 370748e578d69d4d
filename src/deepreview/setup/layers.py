"""Finds the layers that a project's imports already follow."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# How often each part of a folder imports each other part.
Traffic = Counter[tuple[str, str]]

_MAX_LAYERS = 20
# Single modules join only a short list: an order of many would be mostly guesses.
_MAX_WITH_MODULES = 8
# An import against the order is a stray if this many go the other way between its two parts. Else they have no order.
_ALONG_PER_STRAY = 20
# These gather what lies beside them, and are imported from there too.
_INDEXES = frozenset({"__init__", "__main__", "index", "mod", "lib"})
_CROSS_CUTTING = re.compile(
    r"(?i)utils?|helpers?|common|shared|config|settings|constants|types|errors?|exceptions|logs?|logger|logging"
)


class Layers(NamedTuple):
    """`order` is topmost first. `tangled` are the parts that fit no order."""

    order: tuple[str, ...] = ()
    cross_cutting: tuple[str, ...] = ()
    tangled: tuple[str, ...] = ()
    imports_along: int = 0


def find_layers(sources: Sequence[str], imports: Sequence[tuple[str, str]]) -> Layers:
    """`imports` are pairs of files. The layers are parts of one folder: the outermost with a fair share of them."""
    candidates = {folder: _layers_in(folder, sources, imports) for folder in _main_folders(imports)}
    most = max(layers.imports_along for layers in candidates.values())
    folder, layers = next(item for item in candidates.items() if 4 * item[1].imports_along >= most)
    prefix = folder if _is_ambiguous({*layers.order, *layers.cross_cutting}, folder, sources) else ""
    return layers._replace(
        order=tuple(prefix + name for name in layers.order),
        cross_cutting=tuple(prefix + name for name in layers.cross_cutting),
    )


def _main_folders(imports: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The root, its busiest folder, that one's busiest, and so on. Each but the root ends in a slash."""
    folder, paths = "", [source for source, _ in imports]
    while True:
        yield folder
        paths = [path for path in paths if path.startswith(folder) and "/" in path[len(folder) :]]
        if not paths:
            return
        folder += Counter(path[len(folder) :].partition("/")[0] for path in paths).most_common(1)[0][0] + "/"


def _part(path: str, folder: str) -> str | None:
    """The folder or module, directly in `folder`, that holds a file."""
    name, is_folder, _ = path.removeprefix(folder).partition("/")
    name = name if is_folder else name.partition(".")[0]
    usable = path.startswith(folder) and re.fullmatch(r"[\w-]+", name) and (is_folder or name not in _INDEXES)
    return name if usable else None


def _layers_in(folder: str, sources: Sequence[str], imports: Iterable[tuple[str, str]]) -> Layers:
    pairs = ((_part(source, folder), _part(target, folder)) for source, target in imports)
    traffic: Traffic = Counter((upper, lower) for upper, lower in pairs if upper and lower and upper != lower)
    shared = sorted({lower for _, lower in traffic if _CROSS_CUTTING.fullmatch(lower)})
    traffic = _without(traffic, shared)
    folders = {_part(path, folder) for path in sources if "/" in path[len(folder) :]}
    busiest = sorted(_load(traffic).items(), key=lambda item: (item[0] not in folders, -item[1], item[0]))
    room = min(max(sum(name in folders for name, _ in busiest), _MAX_WITH_MODULES), _MAX_LAYERS)
    traffic = _without(traffic, [name for name, _ in busiest[room:]])
    tangled: list[str] = []
    while traffic:
        order = _order(traffic)
        against = Counter({(a, b): n for (a, b), n in traffic.items() if order.index(a) > order.index(b)})
        no_strays = Counter({(a, b): n for (a, b), n in against.items() if traffic[b, a] < _ALONG_PER_STRAY * n})
        if not no_strays:
            return Layers(tuple(order), tuple(shared), tuple(sorted(tangled)), traffic.total() - against.total())
        blame, load = _load(no_strays), _load(traffic)
        tangled.append(max(order, key=lambda name: blame[name] / load[name]))
        traffic = _without(traffic, tangled)
    return Layers()


def _without(traffic: Traffic, parts: Sequence[str]) -> Traffic:
    return Counter({pair: number for pair, number in traffic.items() if set(pair).isdisjoint(parts)})


def _load(traffic: Traffic) -> Counter[str]:
    """The imports into and out of each part."""
    load = Counter[str]()
    for pair, number in traffic.items():
        load.update(dict.fromkeys(pair, number))
    return load


def _order(traffic: Traffic) -> list[str]:
    """Without a cycle, nothing goes up. Where the imports leave a choice, what is mostly imported goes down.

    The next import is likelier to lead to such a part than to start from it.
    """
    load = _load(traffic)
    importing = {name: sum(traffic[name, other] for other in load) / load[name] for name in load}
    order, left = [], sorted(load)
    while left:
        incoming = {name: sum(traffic[other, name] for other in left) for name in left}
        outgoing = {name: sum(traffic[name, other] for other in left) for name in left}
        unused = [name for name in left if not incoming[name] and outgoing[name]]
        leaves = [name for name in left if not outgoing[name]]
        if unused or len(leaves) == len(left):
            top = max(unused or leaves, key=lambda name: (importing[name], -load[name]))
        else:
            top = min(left, key=lambda name: incoming[name] / outgoing[name] if outgoing[name] else math.inf)
        order.append(top)
        left.remove(top)
    return order


def _is_ambiguous(names: set[str], folder: str, sources: Iterable[str]) -> bool:
    """A bare name makes a layer of every folder or module so named, wherever it lies."""
    lowered = {name.lower() for name in names}
    outside = (folder if _part(path, folder) in names else path for path in sources)
    return any(step.partition(".")[0] in lowered for path in outside for step in path.lower().split("/"))
