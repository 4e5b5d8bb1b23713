"""A model's classes of the graphs of a collection, of their nodes, or of some links."""

import hashlib
from collections import Counter
from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number, renumbered
from lgpe_cli.ceiling.classes import ModelClasses
from lgpe_cli.ceiling.exact import Output, exact_outputs, order_dependent
from lgpe_cli.ceiling.items import Items
from lgpe_cli.ceiling.question import Question, asking
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Rows
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues.draws import Draws
from lgpe_cli.wl.colours import NoColours
from lgpe_cli.wl.method import Settings
from lgpe_cli.wl.partition import Partition

_CHECKED_OF_EACH_SIZE = 16
"""How many of the graphs that are hashed are also relabelled."""

_NAMED_GRAPHS = 10


def graph_classes(spec: ModelSpec, graphs: Collection, settings: Settings) -> Partition:
    """Rows for nodes answer for their graph by their multiset, which is the best that any pooling can do."""
    with asking(spec, graphs, settings) as question:
        return _partition(question, question.classes(question.whole_graphs()), graphs)


def node_classes(spec: ModelSpec, graphs: Collection, settings: Settings) -> Partition:
    with asking(spec, graphs, settings) as question:
        _require_rows(question, "node", Rows.NODE)
        return _of_nodes(question, graphs)


def link_classes(spec: ModelSpec, graphs: Collection, links: np.ndarray, settings: Settings) -> Partition:
    """Each row of `links` is a graph and two of its nodes. A link has its own row, or those of its ends."""
    with asking(spec, graphs, settings, links=True) as question:
        _require_rows(question, "link", Rows.NODE, Rows.LINK)
        by_graph = {int(links[own[0], 0]): links[own, 1:].T for own in groups(links[:, 0])}
        inputs = question.admitted.runner.inputs
        own_links = [by_graph.get(i, np.zeros((2, 0), np.int64)).astype(np.int64) for i in range(len(graphs))]
        question = replace(question, graphs=list(map(inputs.with_links, question.graphs, own_links)))
        if question.level is Rows.NODE:
            ends = graphs.node_ptr[links[:, :1]] + links[:, 1:]
            return _rearranged(_of_nodes(question, graphs), ends)
        items = Items.rows(question.graphs, [own.shape[1] for own in own_links])
        place = np.argsort(np.argsort(links[:, 0], kind="stable"))
        return _rearranged(_partition(question, question.classes(items), graphs), place[:, None])


def fingerprints(spec: ModelSpec, graphs: Collection, settings: Settings) -> np.ndarray:
    """A uint64 for each graph, from one draw. It is equal for two that no weights separate, in any process.

    Labels and encodings are numbered among the graphs at hand, so with them no hash holds, and all are 0.
    """
    hashes = np.zeros(len(graphs), np.uint64)
    if graphs.labelled or spec.encoding or not len(graphs):
        return hashes
    with asking(spec, graphs, settings) as question:
        admitted = question.admitted
        if admitted.no_exact_run:
            return hashes
        tensors = [tensors_of(graph) for graph in question.whole_graphs().graphs]
        draws = Draws(1, question.rng)
        admitted.runner.draw_weights(draws)
        outputs = {i: own for i, own in enumerate(exact_outputs(admitted, tensors, draws)) if isinstance(own, Output)}
        seen = Counter[int]()
        checked = []
        for i, output in outputs.items():
            rows = b"".join(sorted(row.tobytes() for row in output.rows))
            hashes[i] = int.from_bytes(hashlib.blake2b(rows, digest_size=8).digest())
            seen[tensors[i].n] += 1
            if seen[tensors[i].n] <= _CHECKED_OF_EACH_SIZE:
                checked.append(i)
        changed = order_dependent(
            admitted, [tensors[i] for i in checked], [outputs[i] for i in checked], draws, question.rng
        )
        for position in changed[:1]:
            admitted.require_invariance_on(question.graphs[checked[position]])
    return hashes


def _require_rows(question: Question, wanted: str, *levels: Rows) -> None:
    if question.level not in levels:
        has = f"{question.admitted.runner.label} has a row for each {question.level.value}"
        raise NoColours(f"{has}, and so gives no colours to {wanted}s; --call can return other rows")


def _of_nodes(question: Question, graphs: Collection) -> Partition:
    return _partition(question, question.classes(Items.rows(question.graphs, graphs.sizes.tolist())), graphs)


def _partition(question: Question, found: ModelClasses, graphs: Collection) -> Partition:
    numeric = found.numeric or question.rounded
    confirmed = None if question.admitted.runner.inputs.spec.usage.trained else renumbered(found.confirmed)
    if found.open:
        note = f"floats leave some together, and there is no exact run: {next(iter(found.open.values()))}"
        return Partition(renumbered(found.confirmed), note=note, numeric=True, doubtful=True, confirmed=confirmed)
    return Partition(
        renumbered(found.ceiling), note=_about_failures(found, graphs), numeric=numeric, confirmed=confirmed
    )


def _about_failures(found: ModelClasses, graphs: Collection) -> str:
    if not found.failed:
        return ""
    failed = sorted(found.failed)
    names = [str(i) if graphs.graph_names is None else f"{i} ({graphs.graph_names[i]})" for i in failed[:_NAMED_GRAPHS]]
    more = f" and {len(failed) - len(names):,} more" if len(failed) > len(names) else ""
    which = f"graph{'s' * (len(failed) > 1)} {', '.join(names)}{more}"
    return f"undecided, and counted as told apart: {which}; {found.failed[failed[0]]}"


def _rearranged(found: Partition, places: np.ndarray) -> Partition:
    """For each row of `places`, a class by the unordered classes at those places."""

    def of(classes: np.ndarray) -> np.ndarray:
        return renumbered(number(*np.sort(classes[places], axis=1).T)[0])

    return replace(found, classes=of(found.classes), confirmed=None if found.confirmed is None else of(found.confirmed))
