"""A model's answers in the form of a test's: verdicts on pairs, and the classes of graphs, nodes or links."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number, renumbered
from lgpe_cli.ceiling.classes import ModelClasses
from lgpe_cli.ceiling.eigenvectors import NoFunctionOfGraph
from lgpe_cli.ceiling.exact import ExactOutput, exact_outputs, order_dependent
from lgpe_cli.ceiling.items import Items
from lgpe_cli.ceiling.lost_difference import last_difference
from lgpe_cli.ceiling.question import Question, asking
from lgpe_cli.ceiling.required_checks import ALONE_NOTE
from lgpe_cli.checks.ordering import ROUNDED_BY_ORDER
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.reals import nearly_isomorphic
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.outputs import RowKind
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.typed import typed_tensors_of
from lgpe_cli.residues.draws import Draws
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colours import NoColours
from lgpe_cli.wl.method import Settings
from lgpe_cli.wl.partition import ISOMORPHIC
from lgpe_cli.wl.results import Evidence, Partition, Verdict

_RENUMBERED_OF_EACH_SIZE = 16
"""How many of the graphs that are hashed are also renumbered."""
_NAMED_GRAPHS = 10


# Pairs.


def verdicts(spec: ModelSpec, pairs: Sequence[Collection], settings: Settings, explain: bool = False) -> list[Verdict]:
    """Pairs that the model reads in one way run together. With `explain`, each verdict says why."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for i, pair in enumerate(pairs):
        alike[_kind_of_pair(spec, pair)].append(i)
    by_pair: dict[int, Verdict] = {}
    for numbers in alike.values():
        with asking(spec, [pairs[i] for i in numbers], settings) as question:
            classes = question.classes(question.whole_graphs(), np.repeat(np.arange(len(numbers)), 2))
            for place, i in enumerate(numbers):
                by_pair[i] = _verdict(question, classes, 2 * place, pairs[i], explain)
    return [by_pair[i] for i in range(len(pairs))]


def _kind_of_pair(spec: ModelSpec, pair: Collection) -> Hashable:
    """One-hot labels are numbered among the graphs at hand, so a pair's verdict must not meet other labels."""
    directed = bool(pair.directed.any())
    if spec.reads_tensors and pair.tensors is not None:
        schemas = tuple(tensors.schema for tensors in pair.tensors if tensors)
        return directed, schemas, frozenset(name for tensors in pair.tensors if tensors for name in tensors.attributes)
    columns = (pair.node_labels, pair.edge_labels)
    return directed, *(frozenset(() if labels is None else labels.tolist()) for labels in columns)


def _verdict(question: Question, classes: ModelClasses, first: int, pair: Collection, explain: bool) -> Verdict:
    """On the graphs with the numbers `first` and the next."""
    model, second = question.checked.model, first + 1
    is_numeric = classes.is_numeric or not question.rounded.isdisjoint((first, second))
    evidence: Evidence = "trained" if model.spec.trained else "numeric" if is_numeric else "generic"
    undecided = Verdict(None, evidence, nodes=int(pair.sizes[0]))
    for side, graph in zip("AB", (first, second), strict=True):
        if graph in classes.failed:
            return replace(undecided, note=f"on graph {side}, {classes.failed[graph]}")
    if reason := classes.undecided.get(first) or classes.undecided.get(second):
        ignores_numbering = ROUNDED_BY_ORDER not in reason
        if ignores_numbering and nearly_isomorphic(labelled_by_tensors(pair) if model.spec.reads_tensors else pair):
            return replace(undecided, distinguished=False, note=ISOMORPHIC, isomorphic=True)
        return replace(undecided, evidence="numeric", note=f"floats show no clear difference, and {reason}")

    is_apart = bool(classes.ceiling[first] != classes.ceiling[second])
    confirmed = None
    if is_apart and not model.spec.trained:
        confirmed = bool(classes.confirmed[first] != classes.confirmed[second])
    notes = [ALONE_NOTE] if model.spec.options.alone else []
    if explain and confirmed:
        notes.append(f"random weights separate the graphs in {model.precision_name} too")
    elif explain and confirmed is False:
        notes.append(
            f"not ruled out, but no random weights that were tried separate the graphs in {model.precision_name}"
        )
    elif explain and not model.spec.trained:
        notes.append(last_difference(model, question.graphs[first], question.graphs[second], question.rng))
    return replace(undecided, distinguished=is_apart, confirmed=confirmed, note="; ".join(notes))


# Collections.


def graph_classes(spec: ModelSpec, graphs: Collection, settings: Settings) -> Partition:
    """Rows for nodes answer for their graph by their multiset, which is the best that any pooling can do."""
    with asking(spec, [graphs], settings) as question:
        return _partition(question, question.whole_graphs(), graphs)


def node_classes(spec: ModelSpec, graphs: Collection, settings: Settings) -> Partition:
    with asking(spec, [graphs], settings, RowKind.NODE) as question:
        _require_rows(question, "node", RowKind.NODE)
        partition = _partition(question, Items.rows(question.graphs, graphs.sizes.tolist()), graphs)
        return replace(partition, without_rows=_nodes_without_rows(question))


def link_classes(spec: ModelSpec, graphs: Collection, links: np.ndarray, settings: Settings) -> Partition:
    """Each row of `links` is a graph and two of its nodes. A link has its own row, or those of its ends."""
    with asking(spec, [graphs], settings, RowKind.LINK) as question:
        _require_rows(question, "link", RowKind.NODE, RowKind.LINK)
        model = question.checked.model
        by_graph = {int(links[rows[0], 0]): links[rows, 1:].T for rows in groups(links[:, 0])}
        link_lists = [by_graph.get(i, np.zeros((2, 0))).astype(np.int64) for i in range(len(graphs))]

        def with_links(listed: Sequence | None) -> list:
            return list(map(model.inputs.with_links, listed or (), link_lists))

        doubt = replace(question.doubt, coarse_graphs=with_links(question.doubt.coarse_graphs))
        question = replace(question, graphs=with_links(question.graphs), doubt=doubt)
        if model.row_kind is RowKind.NODE:
            of_nodes = _partition(question, Items.rows(question.graphs, graphs.sizes.tolist()), graphs)
            return _rearranged(of_nodes, graphs.node_ptr[links[:, :1]] + links[:, 1:])
        by_rows = _partition(question, Items.rows(question.graphs, [ends.shape[1] for ends in link_lists]), graphs)
        row_of_link = np.argsort(np.argsort(links[:, 0], kind="stable"))
        return _rearranged(by_rows, row_of_link[:, None])


def fingerprints(spec: ModelSpec, graphs: Collection, settings: Settings) -> np.ndarray:
    """A uint64 for each graph, from one draw. It is equal for two that no weights separate, in any process.

    Labels and encodings are numbered among the graphs at hand, so with them no hash holds, and all are 0.
    """
    hashes = np.zeros(len(graphs), np.uint64)
    if graphs.labelled or spec.encoding or not len(graphs):
        return hashes
    with asking(spec, [graphs], settings) as question:
        checked = question.checked
        if checked.no_exact_run or question.rounded:
            return hashes
        tensors = [tensors_of(graph) for graph in question.whole_graphs().graphs]
        draws = Draws(1, question.rng)
        checked.model.draw_weights(draws)
        results = enumerate(exact_outputs(checked, tensors, draws))
        outputs = {i: result for i, result in results if isinstance(result, ExactOutput)}
        count_by_size = Counter[int]()
        sample = []
        for i, output in outputs.items():
            rows = b"".join(sorted(row.tobytes() for row in output.rows))
            hashes[i] = int.from_bytes(hashlib.blake2b(rows, digest_size=8).digest())
            count_by_size[tensors[i].n] += 1
            sample += [i] if count_by_size[tensors[i].n] <= _RENUMBERED_OF_EACH_SIZE else []
        changed = order_dependent(
            checked, [tensors[i] for i in sample], [outputs[i] for i in sample], draws, question.rng
        )
        for position in changed[:1]:
            checked.require_invariance_on(question.graphs[sample[position]])
    return hashes


def _require_rows(question: Question, wanted: str, *row_kinds: RowKind) -> None:
    model = question.checked.model
    if model.row_kind not in row_kinds:
        has = f"{model.label} has a row for each {model.row_kind.value}"
        raise NoColours(f"{has}, and so gives no colours to {wanted}s; {option('call')} can return other rows")


def _nodes_without_rows(question: Question) -> dict[str, np.ndarray]:
    """For each type that the model returns no rows for, its nodes among those of all graphs."""
    model = question.checked.model
    if not (model.inputs.template and model.node_types):
        return {}
    type_of_node = np.concatenate([typed_tensors_of(graph).type_of_node for graph in question.graphs])
    members = {name: np.flatnonzero(type_of_node == i) for i, name in enumerate(model.inputs.template.node_types)}
    return {name: nodes for name, nodes in members.items() if len(nodes) and name not in model.node_types}


def _partition(question: Question, items: Items, graphs: Collection) -> Partition:
    classes = question.classes(items)
    notes = [_about_failures(classes, graphs)] if classes.failed else []
    if classes.undecided:
        notes.append(f"floats leave some together, and {next(iter(classes.undecided.values()))}")
    return Partition(
        renumbered(classes.ceiling),
        note="; ".join(notes),
        numeric=classes.is_numeric or bool(question.rounded or classes.undecided),
        doubtful=bool(classes.undecided),
        confirmed=renumbered(classes.confirmed),
        failed_graphs=tuple(sorted(classes.failed)),
    )


def _about_failures(classes: ModelClasses, graphs: Collection) -> str:
    failed = sorted(classes.failed)
    names = [
        str(graphs.number_of(i)) + ("" if graphs.graph_names is None else f" ({graphs.graph_names[i]})")
        for i in failed[:_NAMED_GRAPHS]
    ]
    more = f" and {len(failed) - len(names):,} more" if len(failed) > len(names) else ""
    which = f"graph{'s' * (len(failed) > 1)} {', '.join(names)}{more}"
    how_many = f"{len(failed):,} of {len(graphs):,} graphs"
    causes = Counter(failure.cause for failure in classes.failed.values() if isinstance(failure, NoFunctionOfGraph))
    if causes.total() == len(failed):
        on_how_many = "; ".join(f"on {count:,}, {cause}" for cause, count in causes.items())
        return f"is no function of the graph on {how_many}, which have no class: {on_how_many}"
    return f"failed on {how_many}, which have no class: {which}; {classes.failed[failed[0]]}"


def _rearranged(partition: Partition, places: np.ndarray) -> Partition:
    """For each row of `places`, a class by the unordered classes at those places."""

    def at_places(classes: np.ndarray) -> np.ndarray:
        return renumbered(number(*np.sort(classes[places], axis=1).T)[0])

    assert partition.confirmed is not None
    return replace(partition, classes=at_places(partition.classes), confirmed=at_places(partition.confirmed))
