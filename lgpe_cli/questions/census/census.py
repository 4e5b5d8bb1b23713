"""The classes into which tests split a collection."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.orbits import first_equivalents
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.export import node_names
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.scores import best_scores
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import Colours, Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.duplicates import duplicates, first_alike
from lgpe_cli.wl.tests import Settings, Test, wl

_IN_DOUBT = {"note": DOUBTFUL, "evidence": "numeric"}
_COUNTS = ("classes", "undistinguished_pairs", "isomorphic_pairs", "failures")


@dataclass(frozen=True)
class Census:
    """How one test splits a collection.

    Its items are the graphs, or at another `level` the nodes or ordered pairs of each graph in turn. `labels[i]` is
    the class of item i, and `twins[i]` the first item that an isomorphism takes it to. Of the `undistinguished_pairs`
    of items, the `isomorphic_pairs` are duplicates and the `failures` are the test's fault.
    """

    labels: np.ndarray
    twins: np.ndarray
    evidence: str
    graphs: int
    level: Level = Level.GRAPH
    targets: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    """How the graphs were understood: the attributes that were used as labels, and those left out."""
    confirmed: int | None = None
    """For a model's ceiling, how many classes random weights separate in floats too."""
    note: str = ""
    """For a model, the graphs on which it fails."""

    @property
    def items(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    @property
    def undistinguished_pairs(self) -> int:
        return _pairs_within(self.labels)

    @property
    def isomorphic_pairs(self) -> int:
        return _pairs_within(self.twins)

    @property
    def failures(self) -> int:
        return self.undistinguished_pairs - self.isomorphic_pairs

    @property
    def members(self) -> list[list[int]]:
        """The items of each class that has more than one."""
        shared = recurring(self.labels)
        return [shared[group].tolist() for group in groups(self.labels[shared])]

    @cached_property
    def scores(self) -> dict[str, float]:
        """Those of the four best scores that fit the targets, by name."""
        return {} if self.targets is None else best_scores(self.labels, self.targets)

    @property
    def best_accuracy(self) -> float | None:
        """If the targets are classes or whole numbers."""
        return self.scores.get("best_accuracy")

    @property
    def best_auc(self) -> float | None:
        """If the targets are two classes."""
        return self.scores.get("best_auc")

    @property
    def best_mae(self) -> float | None:
        """If the targets are numbers."""
        return self.scores.get("best_mae")

    @property
    def best_rmse(self) -> float | None:
        """If the targets are numbers."""
        return self.scores.get("best_rmse")


def survey(
    test: Test, graphs: Collection, level: Level, settings: Settings, chain: Chain, memory: float | None
) -> dict[str, Any]:
    """The fields of a `Census` as JSON; or only a note, where floating-point noise leaves the classes open."""
    settings = replace(settings, memory=memory)
    if level is Level.GRAPH:
        own = classes(test, graphs, settings, chain)
        found = Colours(own.classes, own.numeric, own.doubtful, own.confirmed, own.note if test.method.model else "")
    else:
        test.check_chain(graphs, chain)
        graphs = chain.apply_all(graphs, memory)
        found = stable_colours(test, graphs, level, settings)
    if found.doubtful and not test.method.model:
        return _IN_DOUBT
    labels = found.numbers
    twins = _first_isomorphic(test, graphs, level, labels, settings)
    value: dict[str, Any] = {"evidence": "numeric" if found.numeric else test.method.evidence}
    if found.confirmed is not None:
        value["confirmed"] = int(found.confirmed.max(initial=-1)) + 1
    if found.doubtful and _pairs_within(labels) > _pairs_within(twins):  # No model separates isomorphic items.
        return value | {"note": found.note}
    value |= {"labels": labels.tolist(), "twins": twins.tolist()}
    return value | {"note": found.note} if found.note and not found.doubtful else value


def _first_isomorphic(
    test: Test, graphs: Collection, level: Level, labels: np.ndarray, settings: Settings
) -> np.ndarray:
    """For each item, the first of its class that an isomorphism takes it to. For a model, all tensors must agree."""
    reads_tensors = test.method.model is not None and test.method.model.reads_tensors and graphs.tensors is not None
    if level is not Level.GRAPH:
        equivalent = _equivalent_items(
            labelled_by_tensors(graphs) if reads_tensors else graphs, level, labels, settings
        )
        return first_alike(number(equivalent, labels)[0]) if test.method.model else equivalent
    if not reads_tensors:
        return duplicates(graphs, labels)
    first = np.arange(len(graphs))
    shared = recurring(labels)
    first[shared] = shared[duplicates(labelled_by_tensors(graphs.take(shared)), labels[shared])]
    return first


def _equivalent_items(graphs: Collection, level: Level, colours: np.ndarray, settings: Settings) -> np.ndarray:
    if not len(recurring(colours)):
        return np.arange(len(colours))
    if has_reals(graphs):
        graphs = roundings(graphs).fine
    return first_equivalents(graphs, duplicates(graphs, classes(wl(1), graphs, settings).classes), level.arity)


def as_census(value: dict[str, Any], graphs: Collection, level: Level, chain: Chain) -> Census:
    labels, twins = (np.array(value[key], np.int64) for key in ("labels", "twins"))
    targets = None
    if level is Level.GRAPH:
        targets = graphs.targets
    elif level is Level.NODE and chain == UNCHANGED:
        targets = graphs.node_targets
    return Census(
        labels, twins, value["evidence"], len(graphs), level, targets, (), value.get("confirmed"), value.get("note", "")
    )


def run_census(
    graphs: Collection,
    plan: Plan,
    execution: Execution,
    level: Level = Level.GRAPH,
    members: bool = False,
    names: tuple[Any, ...] = (),
) -> tuple[Table, list[Result]]:
    """A row for each test, or with `members` for each class. `names` names the targets, to list those that merge."""
    digest = graphs.digest() if execution.store else ""
    jobs = [
        Job(
            f"{plan.identity(test, chain)} {level} {digest}",
            survey,
            (test, graphs, level, plan.settings, chain),
            cost=test.power,
            isolate=test.has_user_file or chain.has_user_file,
        )
        for test, chain in plan.cases
    ]
    results = run_jobs(jobs, execution, "tests")
    rows: list[Row] = []
    for (test, chain), result in zip(plan.cases, results, strict=True):
        head: Row = {"test": test.name, "line_graph": chain.line_graphs}
        value = result.value or {"note": result.note}
        if "labels" not in value:
            blank = {"class": None} if members else {"graphs": len(graphs), **dict.fromkeys(_COUNTS)}
            own = [blank | {"evidence": value.get("evidence"), "note": f"undecided: {value['note']}"}]
        elif members:
            own = _member_rows(as_census(value, graphs, level, chain), graphs, chain)
        else:
            own = [_count_row(as_census(value, graphs, level, chain), names)]
        confirmed = {"confirmed": value["confirmed"]} if "confirmed" in value and not members else {}
        rows += [head | row | chain.column | confirmed for row in own]
    caption = UPPER_BOUND if any(test.method.evidence == "generic" for test in plan.tests) else ""
    return Table(rows, caption=caption, columns=("test", "line_graph", "class", "size", "distinct", "members")), results


def _count_row(census: Census, names: tuple[Any, ...]) -> Row:
    row: Row = {column: getattr(census, column) for column in ("graphs", *_COUNTS)}
    row |= _score(census, "best_accuracy")
    if names and census.targets is not None:
        # Named targets are classes, though they are stored as numbers.
        merged = (np.unique(census.targets[members]) for members in census.members)
        row["merged"] = "; ".join(" ".join(str(names[t]) for t in own) for own in merged if len(own) > 1)
        return row | {"evidence": census.evidence}
    row["evidence"] = census.evidence
    if census.targets is not None and not census.scores and any(isinstance(x, tuple) for x in census.targets):
        row["note"] = "no score fits all the targets; score classes and real numbers apart"
    if census.note:
        row["note"] = census.note
    row |= _score(census, "best_mae")
    if census.level is not Level.GRAPH:
        row |= {"level": str(census.level), "items": census.items}
    return row | _score(census, "best_auc") | _score(census, "best_rmse")


def _score(census: Census, name: str) -> Row:
    """The column of a score, if it applies: a share to six places, or an error to six digits."""
    if name not in census.scores:
        return {}
    value = census.scores[name]
    return {name: float(f"{value:.6g}") if name in ("best_mae", "best_rmse") else round(value, 6)}


def _item_names(graphs: Collection, level: Level, chain: Chain) -> list[str]:
    """3 for a graph, 3:a for its node a, and 3:a,b for a pair."""
    if level is Level.GRAPH:
        return list(map(str, range(len(graphs))))
    return [
        f"{i}:{','.join(map(str, nodes))}"
        for i, g in enumerate(chain.apply_all(graphs))
        for nodes in product(node_names(g), repeat=level.arity)
    ]


def _member_rows(census: Census, graphs: Collection, chain: Chain) -> list[Row]:
    places = _item_names(graphs, census.level, chain)
    names = graphs.graph_names if census.level is Level.GRAPH else None
    rows = []
    for own in census.members:
        row: Row = {
            "class": int(census.labels[own[0]]),
            "size": len(own),
            "distinct": len(np.unique(census.twins[own])),
            "members": " ".join(places[item] for item in own),
        }
        for column, values in (("names", names), ("targets", census.targets)):
            if values is not None:
                row[column] = " ".join(map(_word, values[own].tolist()))
        rows.append(row)
    return rows


def _word(value: Any) -> str:
    """A name or a target as one word of a list: ? if it is missing, and in quotes if it has a space."""
    if isinstance(value, tuple):
        return ",".join(map(_word, value))
    if value is None:
        return "?"
    return json.dumps(str(value), ensure_ascii=False) if re.search(r'[\s"]', str(value)) else str(value)


def _pairs_within(labels: np.ndarray) -> int:
    sizes = np.bincount(labels)
    return int((sizes * (sizes - 1) // 2).sum())
