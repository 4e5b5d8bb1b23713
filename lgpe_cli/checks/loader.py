"""Where the user's own loader would batch their graphs otherwise than we do. These are parts of the check `batch`.

We give all typed graphs the same types and relations, in one order, and we offset an index by its role. PyTorch
Geometric's `DataLoader` does neither, so a model that is right on our batches can be wrong on theirs.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lgpe_cli.checks.comparison import Trial, compare, rows_stay
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.submodules import have_same_entries
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.tensors import Role, is_named_like_index
from lgpe_cli.graphs.typed import TypedTensors, store_name
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.typed import typed_tensors_of

_MOST_ORDERS = 4
_PROBES_FOR_EACH_ORDER = 2


def depends_on_order_of_relations(tester: ModelTester) -> Finding | None:
    """A batch lists its types and relations as its first graph does. That matters only where the graphs differ."""
    template = tester.model.inputs.template
    if template is None:
        return None
    own_orders = (_in_order_of(typed_tensors_of(graph), template) for graph in tester.samples.users_graphs)
    other_orders = {order.schema: order for order in own_orders if order.schema != template.schema}
    if not other_orders:
        return None
    cases = [(graph,) for graph in tester.facts.probes[:_PROBES_FOR_EACH_ORDER]]
    trials_of = partial(_reorderings, list(other_orders.values())[:_MOST_ORDERS])
    alone = replace(tester, facts=replace(tester.facts, shares_batches=False))
    finding = compare(alone, cases, trials_of).finding
    return finding if finding.fails else None


def note_on_loader(tester: ModelTester) -> Finding | None:
    """For graphs that a `DataLoader` would join wrongly, whatever the model."""
    remark = _lacking_store(tester) or _index_on_arcs(tester)
    return Finding(Result.NOTE, tester.evidence, remark=remark) if remark else None


def _in_order_of(graph: TypedTensors, template: TypedTensors) -> TypedTensors:
    """The template with this graph's types and relations first, in the graph's order."""
    node_types = tuple(dict.fromkeys([*graph.node_types, *template.node_types]))
    relations = tuple(dict.fromkeys([*graph.relations, *template.relations]))
    return replace(template, node_types=node_types, relations=relations)


def _reorderings(templates: list[TypedTensors], case: Case) -> Iterator[Trial]:
    (graph,) = case
    for template in templates:
        other = replace(graph, tensors=typed_tensors_of(graph).with_schema_of(template))
        what_differs = "its types and relations are listed as in another of your graphs, which may lead its batch"
        recipe = "one graph, with its types and relations in two orders"
        yield Trial(case, (other,), rows_stay, what_differs, recipe, have_same_entries)


def _lacking_store(tester: ModelTester) -> str:
    template = tester.model.inputs.template
    for key in template.schema if template else ():
        if any(key not in tensors_of(graph).schema for graph in tester.samples.users_graphs):
            return (
                f"only some of your graphs have {store_name(key)}. lgpe gives it to the others as empty; do the same, "
                "since a DataLoader drops it or raises"
            )
    return ""


def _index_on_arcs(tester: ModelTester) -> str:
    """A subclass of `Data` is batched by its own `__inc__`, so there the check has seen what its user will."""
    tensors = tester.typical_tensors
    for name in () if tensors.data_class else tensors.with_role(Role.ARC_INDEX):
        offset = "the number of nodes" if is_named_like_index(name) else "nothing"
        return (
            f"{name} numbers arcs, and a DataLoader of plain Data would offset it by {offset}; "
            "make sure that your own batches add the number of arcs"
        )
    return ""
