"""McKay's graph6, sparse6 and digraph6: a graph a line, six bits a character, decoded many lines at a time."""

from codecs import BOM_UTF8, BOM_UTF16
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import DEFAULTS, ReadOptions
from lgpe_cli.formats.text import encoding_advice
from lgpe_cli.graphs.collection import Collection, groups, pointers
from lgpe_cli.graphs.graph import MAX_NODES, Graph
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

_HEADERS = (b">>graph6<<", b">>sparse6<<", b">>digraph6<<")
_ZERO = ord("?")
_BLOCK = 2**15  # Characters decoded together: few enough for the work arrays to stay in the cache.

# For each edge, the line that holds it and its two ends.
_Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class _Lines:
    """Lines that each hold a graph. `digits[body[i]:stop[i]]` are line i's edges; all other digits are 0."""

    source: str
    numbers: np.ndarray
    digits: np.ndarray
    body: np.ndarray
    stop: np.ndarray
    n: np.ndarray
    sparse: np.ndarray
    directed: np.ndarray

    def refuse(self, lines: np.ndarray, cause: str) -> None:
        _refuse(self.source, self.numbers, lines, lambda _: cause)


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    return parse(data.splitlines(), source, options)


def parse(lines: Sequence[bytes], source: str, options: ReadOptions = DEFAULTS, first_line: int = 1) -> Collection:
    """Decode lines of graph6, sparse6 and digraph6, in any mixture. Headers and blank lines are skipped."""
    texts = [line.strip() for line in lines]
    if texts:
        texts[0] = texts[0].removeprefix(BOM_UTF8).strip()
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    dropped: Counter[str] = Counter()
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2), np.int32), np.empty(0, bool))]
    arcs = False
    for block in groups(pointers(lengths)[:-1] // _BLOCK):
        found = _split(texts[block[0] : block[-1] + 1], source, first_line + int(block[0]))
        parts.append(_decode(found, options, dropped))
        arcs |= bool(found.directed.any())
    n, m, edges, directed = (np.concatenate(column) for column in zip(*parts, strict=True))
    notes = []
    if directed.any():
        notes.append(f"{source}: directed ({option(directed=False)} ignores direction)")
    elif arcs:
        notes.append(f"{source}: direction ignored")
    if options.label_keys("node") or any(key.casefold() != "weight" for key in options.label_keys("edge")):
        notes.append(f"{source}: graph6 holds no labels")
    if dropped.total():
        notes.append(f"{source}: dropped {', '.join(counted(count, what) for what, count in (+dropped).items())}")
    last = first_line + int(np.flatnonzero(lengths)[-1]) if len(n) else None
    return Collection(pointers(n), pointers(m), edges, directed, notes=tuple(notes), last_line=last)


def _refuse(source: str, numbers: np.ndarray, lines: np.ndarray, cause: Callable[[int], str]) -> None:
    if len(lines):
        raise InputError(f"{source}, line {numbers[lines.min()]}: {cause(lines.min())}")


def _without_header(text: bytes) -> bytes:
    if text == b"'@":  # The single node, as our tables guard it against spreadsheets.
        return b"@"
    return next((text.removeprefix(header).lstrip() for header in _HEADERS if text.startswith(header)), text)


def _split(texts: list[bytes], source: str, first_line: int) -> _Lines:
    """Check the characters, and find each line's kind, number of nodes and body."""
    joined = b"".join(texts)
    if b">" in joined or b"'" in joined:
        texts = [_without_header(text) for text in texts]
        joined = b"".join(texts)
    ptr = pointers(np.fromiter(map(len, texts), np.int64, len(texts)))
    used = np.flatnonzero(np.diff(ptr))
    numbers, start, stop = used + first_line, ptr[used], ptr[used + 1]
    # The spare characters let a size or a sparse6 item be read past the last line without a bounds check.
    chars = np.frombuffer(joined + b"?" * 9, np.uint8)
    sparse, directed = chars[start] == ord(":"), chars[start] == ord("&")
    digits = chars - np.uint8(_ZERO)
    digits[start[sparse | directed]] = 0
    if len(bad := np.flatnonzero(digits > 63)):
        line = np.searchsorted(stop, bad[:1], side="right")
        _refuse(source, numbers, line, lambda i: _bad_character(int(chars[bad[0]]), int(bad[0] - start[i])))
    start = start + (sparse | directed)
    n, body = _sizes(digits, start)
    _refuse(source, numbers, np.flatnonzero(body > stop), lambda _: "the line ends inside its number of nodes")
    large = np.flatnonzero(n > MAX_NODES)
    _refuse(source, numbers, large, lambda i: f"claims {n[i]:,} nodes; the limit is {MAX_NODES:,}")
    needed = -(-np.where(directed, n * n, n * (n - 1) // 2) // 6)
    _refuse(
        source,
        numbers,
        np.flatnonzero(~sparse & (stop - body != needed)),
        lambda i: (
            f"{'digraph6' if directed[i] else 'graph6'} on {counted(n[i], 'node')} takes "
            f"{counted(needed[i], 'character')} after the size, but the line has {stop[i] - body[i]:,}"
        ),
    )
    for offset in range(int((body - start).max(initial=0))):
        digits[np.minimum(start + offset, body - 1)] = 0
    return _Lines(source, numbers, digits, body, stop, n, sparse, directed)


def _bad_character(char: int, column: int) -> str:
    if char == ord(";") and column == 0:
        return "incremental sparse6 is not supported; convert it with nauty's copyg -s"
    if char in (0, *BOM_UTF16):
        return f"not UTF-8 text; {encoding_advice()}"
    return f"character {column + 1} is {repr(bytes([char]))[1:]}, but graph6 uses only ? to ~"


def _sizes(digits: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each number of nodes, and where it ends. It is one digit, or ~ and three, or ~~ and six."""
    n, body = digits[start].astype(np.int64), start + 1
    long = n == 63
    longer = long & (digits[start + 1] == 63)
    for lines, marks, width in ((long & ~longer, 1, 3), (longer, 2, 6)):
        n[lines] = _number(digits, start[lines] + marks, width)
        body[lines] = start[lines] + marks + width
    return n, body


def _number(digits: np.ndarray, start: np.ndarray, width: int) -> np.ndarray:
    value = np.zeros(len(start), np.int64)
    for offset in range(width):
        value = value << 6 | digits[start + offset]
    return value


def _decode(
    lines: _Lines, options: ReadOptions, dropped: Counter[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The node counts, edge counts, edges and direction of the graphs, as a `Collection` holds them."""
    owner, u, v = _matrix_edges(lines)
    if lines.sparse.any():
        owner, u, v = (np.concatenate(both) for both in zip((owner, u, v), _sparse_edges(lines), strict=True))
    if (loops := u == v).any():
        if not options.simplify:
            lines.refuse(owner[loops], f"the graph has a self-loop; {option(simplify=True)} drops it")
        dropped["self-loop"] += int(loops.sum())
        owner, u, v = owner[~loops], u[~loops], v[~loops]
    # A key sorts by line, then by tail, then by head.
    shift = int(lines.n.max(initial=0)).bit_length()
    if len(lines.n).bit_length() + 2 * shift > 63:
        lines.refuse(np.array([lines.n.argmax()]), "too many nodes for a graph among so many others")
    mask = (1 << shift) - 1
    keys = np.sort((owner << shift | u) << shift | v)
    if (repeated := keys[1:] == keys[:-1]).any():
        if not options.simplify:
            lines.refuse(
                keys[1:][repeated] >> 2 * shift, f"the graph has parallel edges; {option(simplify=True)} merges them"
            )
        dropped["parallel edge"] += int(repeated.sum())
        keys = np.unique(keys)
    directed = lines.directed
    if options.directed is not None and (directed != options.directed).any():
        owner, u, v = keys >> 2 * shift, keys >> shift & mask, keys & mask
        reverse = (owner << shift | v) << shift | u
        keys = np.union1d(keys, reverse[~directed[owner]]) if options.directed else np.unique(np.minimum(keys, reverse))
        directed = np.full(len(directed), options.directed)
    edges = np.empty((len(keys), 2), np.int32)
    edges[:, 0], edges[:, 1] = keys >> shift & mask, keys & mask
    return lines.n, np.diff(np.searchsorted(keys, np.arange(len(lines.n) + 1) << 2 * shift)), edges, directed


def _matrix_edges(lines: _Lines) -> _Edges:
    """graph6 has a bit for each pair u < v, ordered by v; digraph6 has one for each entry of the matrix, by rows."""
    chars = np.flatnonzero(lines.digits)
    owners = np.searchsorted(lines.stop, chars, side="right")
    dense = ~lines.sparse[owners]
    chars, owners = chars[dense], owners[dense]
    digits = lines.digits[chars]
    ones = np.bitwise_count(digits)
    owner = np.repeat(owners, ones)
    bit = np.repeat(6 * (chars - lines.body[owners]) - 2, ones) + (np.flatnonzero(np.unpackbits(digits).view(bool)) & 7)
    v = (0.5 + np.sqrt(2 * bit + 0.25)).astype(np.int64)
    u = bit - (v * (v - 1) >> 1)
    n = lines.n[owner]
    outside = v >= n
    if lines.directed.any():
        arcs = lines.directed[owner]
        u[arcs], v[arcs] = np.divmod(bit[arcs], n[arcs])
        outside = np.maximum(u, v) >= n
    lines.refuse(owner[outside], "the last character has padding bits that are not 0")
    return owner, u, v


def _sparse_edges(lines: _Lines) -> _Edges:
    """sparse6 is a list of items (b, x). Each adds b to the current node v, then moves v up to x or joins x to v."""
    widths = 1 + np.frexp(np.maximum(lines.n - 1, 0))[1].astype(np.int64)
    bits = np.where(lines.sparse, 6 * (lines.stop - lines.body), 0)
    counts, spare = np.divmod(bits, widths)
    # Padding is all ones, and some writers add whole characters of it. Others start it with a 0, lest it be a loop.
    filled = np.maximum.accumulate(np.where(lines.digits == 63, 0, np.arange(len(lines.digits))))[lines.stop - 1]
    ones = 6 * (lines.stop - 1 - filled) + np.bitwise_count(lines.digits[filled] ^ (lines.digits[filled] + 1)) - 1
    cut = (ones < spare - 1) | ((spare > 5) & (ones < spare))
    lines.refuse(np.flatnonzero(cut), "the sparse6 line ends inside an edge")

    owner, first = np.repeat(np.arange(len(counts)), counts), pointers(counts)
    width = widths[owner]
    start = (np.arange(len(owner)) - first[owner]) * width
    item = _number(lines.digits, lines.body[owner] + start // 6, 6) >> (36 - start % 6 - width)
    x, steps = item & ((1 << width - 1) - 1), pointers(item >> width - 1 & 1)
    steps = steps[1:] - steps[first[owner]]
    # v[i] = max(v[i-1] + b[i], x[i]) is a running maximum once the steps are taken out. `floor` restarts it.
    floor = owner << 32
    lead = np.maximum(x - steps, 0) + floor
    highest = np.maximum.accumulate(lead)
    joins = lead <= np.maximum(np.concatenate([[0], highest[:-1]]), floor)
    v = highest - floor + steps
    outside = v >= lines.n[owner]
    padding = bits[owner] - start <= np.maximum(ones[owner] + 1, 5)
    lines.refuse(owner[outside & ~padding], "the sparse6 line names a node beyond its number of nodes")
    joins &= ~outside
    return owner[joins], x[joins], v[joins]


def write_graph6(graphs: Collection) -> str:
    return "".join(f"{to_graph6(g)}\n" for g in _unlabelled(graphs, "graph6"))


def write_sparse6(graphs: Collection) -> str:
    return "".join(f"{to_sparse6(g)}\n" for g in _unlabelled(graphs, "sparse6"))


def _unlabelled(graphs: Collection, format: str) -> Collection:
    if graphs.labelled and any(g.labelled for g in graphs):
        raise InputError(f"{format} cannot hold labels; write graphml, or drop them with {option(ignore_labels=True)}")
    return graphs


def to_graph6(g: Graph) -> str:
    """The graph6 text of g's nodes and edges; digraph6 if g is directed. Neither holds labels or names."""
    u, v = g.edges.astype(np.int64).T
    bits, ones = (g.n * g.n, u * g.n + v) if g.directed else (g.n * (g.n - 1) // 2, v * (v - 1) // 2 + u)
    require_memory(f"graph6 on {g.n:,} nodes (sparse6 and edge lists are far smaller)", bits)
    digits = np.zeros(-(-bits // 6), np.uint8)
    np.add.at(digits, ones // 6, (32 >> ones % 6).astype(np.uint8))
    return ("&" if g.directed else "") + _size_text(g.n) + _text(digits)


def to_sparse6(g: Graph) -> str:
    """The sparse6 text of an undirected graph's nodes and edges, as nauty writes it."""
    if g.directed:
        raise InputError("sparse6 cannot hold a directed graph; write graph6, edgelist or graphml")
    k = max(g.n - 1, 0).bit_length()
    v, u = np.divmod(np.sort(g.edges[:, 1].astype(np.int64) * g.n + g.edges[:, 0]), max(g.n, 1))
    gap = np.diff(v, prepend=0)
    moves, joins = 1 << k | v, np.where(gap == 1, 1 << k | u, u)
    items = np.column_stack([moves, joins])[np.column_stack([gap > 1, np.ones(g.m, bool)])]
    bits = np.unpackbits(items.astype(">u4").view(np.uint8)).reshape(-1, 32)[:, 31 - k :].ravel()
    padding = np.ones(-len(bits) % 6, np.uint8)
    if len(padding) > k and g.n == 1 << k and v[-1] == g.n - 2:
        padding[0] = 0  # All ones would be read as a loop on the last node.
    digits = np.packbits(np.concatenate([bits, padding]).reshape(-1, 6), axis=1).ravel() >> 2
    return ":" + _size_text(g.n) + _text(digits)


def _size_text(n: int) -> str:
    marks, width = ("", 1) if n < 63 else ("~", 3) if n < 63 << 12 else ("~~", 6)
    return marks + "".join(chr(_ZERO + (n >> 6 * place & 63)) for place in reversed(range(width)))


def _text(digits: np.ndarray) -> str:
    return (digits + np.uint8(_ZERO)).tobytes().decode()
