"""The classes into which tests split a collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import renumbered
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.isomorphic import first_isomorphic, reads_tensors
from lgpe_cli.questions.census.members import MEMBER_COLUMNS, NO_CLASS, member_rows, shared_classes
from lgpe_cli.questions.census.scores import best_scores, shown
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND
from lgpe_cli.questions.plan import Case, Plan, TableAndResults, run_cases
from lgpe_cli.runs.jobs import Execution, Job
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import Colours, Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL

_IN_DOUBT = {"note": DOUBTFUL, "evidence": "numeric"}
_COUNTS = ("classes", "undistinguished_pairs", "isomorphic_pairs", "failures")


@dataclass(frozen=True)
class Census:
    """How one test splits a collection.

    Its items are the graphs, or at another `level` the listed nodes or links, or else the nodes or ordered pairs of
    each graph in turn. `labels[i]` is the class of item i, and `twins[i]` the first item that an isomorphism takes it
    to. Of the `undistinguished_pairs` of items, the `isomorphic_pairs` are duplicates and the `failures` are the
    test's fault. An item on whose graph a model fails has the label -1, is not counted, and leaves no scores.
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
    """For a model, how many classes floats clearly separate, with random weights or with the given ones."""
    note: str = ""
    """For a model, the graphs on which it fails."""

    @property
    def items(self) -> int:
        return len(self.labels)

    @property
    def is_complete(self) -> bool:
        """Whether every item has a class."""
        return bool((self.labels != NO_CLASS).all())

    @property
    def classes(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    @property
    def undistinguished_pairs(self) -> int:
        return pairs_within(self.labels)

    @property
    def isomorphic_pairs(self) -> int:
        return pairs_within(self.twins)

    @property
    def failures(self) -> int:
        return self.undistinguished_pairs - self.isomorphic_pairs

    @property
    def members(self) -> list[list[int]]:
        """The items of each class that has more than one."""
        return shared_classes(self.labels)

    @cached_property
    def scores(self) -> dict[str, float]:
        """Those of the four best scores that fit the targets, by name."""
        return {} if self.targets is None or not self.is_complete else best_scores(self.labels, self.targets)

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


def survey(case: Case, task: Task, memory: float | None) -> dict[str, Any]:
    """The fields of a `Census` as JSON; or only a note, where floating-point noise leaves the classes open."""
    test, chain, settings = case.test, case.chain, case.settings_within(memory)
    if task.level is Level.GRAPH:
        own = classes(test, task.graphs, settings, chain)
        note = own.note if test.method.model else ""
        found = Colours(own.classes, own.numeric, own.doubtful, own.confirmed, note, own.failed_graphs)
    else:
        test.check_chain(task.graphs, chain)
        task = task.after(chain, memory)
        found = task.of_items(stable_colours(test, task.graphs, task.level, settings, task.links))
    if found.doubtful and not test.method.model:
        return _IN_DOUBT
    labels = found.numbers
    twins = first_isomorphic(task, labels, settings, reads_tensors(test, task.graphs))
    is_trained = test.method.evidence == "trained"
    value: dict[str, Any] = {"evidence": "numeric" if found.numeric and not is_trained else test.method.evidence}
    if found.failed_graphs:
        value |= {"failed_graphs": len(found.failed_graphs), "note": found.note}
    elif found.confirmed is not None:
        value["confirmed"] = int(found.confirmed.max(initial=-1)) + 1
        value["pairs_within_confirmed"] = pairs_within(found.confirmed)
    if found.doubtful and is_trained:  # What these weights clearly separate is known, but no bound on it.
        return value | {"labels": [NO_CLASS] * len(labels), "twins": list(range(len(labels))), "note": found.note}
    if found.doubtful and pairs_within(labels) > pairs_within(twins):  # No model separates isomorphic items.
        return value | {"note": found.note}
    return value | {"labels": without_failed(labels, task, found.failed_graphs).tolist(), "twins": twins.tolist()}


def without_failed(labels: np.ndarray, task: Task, failed_graphs: Sequence[int]) -> np.ndarray:
    """The labels of a task's items, with `NO_CLASS` for those of the graphs on which a model has failed."""
    if not failed_graphs:
        return labels
    every_graph = np.arange(len(task.graphs))
    graph_of_item = np.repeat(every_graph, task.level.items(task.graphs)) if task.listed is None else task.listed[:, 0]
    has_class = ~np.isin(graph_of_item, failed_graphs)
    remaining = np.full(len(labels), NO_CLASS)
    remaining[has_class] = renumbered(labels[has_class])
    return remaining


def has_classes(value: dict[str, Any]) -> bool:
    """Whether a survey has put any item in a class, or had none to put."""
    return "labels" in value and max(value["labels"], default=0) != NO_CLASS


def survey_job(task: Task, case: Case, execution: Execution) -> Job:
    task = task.for_test(case.test, case.chain)
    return case.job(survey, identity(task, execution), task, cost=case.test.power)


def identity(task: Task, execution: Execution) -> str:
    """A checksum takes time, and only a saved result needs one."""
    return f"{task.level} {task.digest if execution.store else ''}"


def as_census(value: dict[str, Any], task: Task, chain: Chain) -> Census:
    labels, twins = (np.array(value[key], np.int64) for key in ("labels", "twins"))
    targets = task.targets if task.level is Level.GRAPH or not chain.changes_graphs else None
    confirmed, note = value.get("confirmed"), value.get("note", "")
    return Census(labels, twins, value["evidence"], len(task.graphs), task.level, targets, (), confirmed, note)


def run_census(
    task: Task, plan: Plan, execution: Execution, members: bool = False, names: tuple[Any, ...] = ()
) -> TableAndResults:
    """A row for each test, or with `members` for each class. `names` names the targets, to list those that merge."""
    results_by_case = run_cases(plan.cases, lambda case: [survey_job(task, case, execution)], execution, "tests")
    results = [result for (result,) in results_by_case]
    tables = [_case_table(task, *outcome, members, names) for outcome in zip(plan.cases, results, strict=True)]
    return plan.join_tables(tables), results


def _case_table(task: Task, case: Case, result: Result, members: bool, names: tuple[Any, ...]) -> Table:
    chain, value = case.chain, result.value or {"note": result.note}
    if not has_classes(value):
        blank = {"class": None} if members else {"graphs": len(task.graphs), **dict.fromkeys(_COUNTS)}
        rows = [blank | {"evidence": value.get("evidence"), "note": f"undecided: {value['note']}"}]
    elif members:
        census = as_census(value, task, chain)
        rows = member_rows(task if task.level is Level.GRAPH else task.after(chain), census.labels, census.twins)
    else:
        rows = [_count_row(as_census(value, task, chain), names)]
    head: Row = {"test": case.test.name, "line_graph": chain.line_graphs}
    confirmed = {"confirmed": value["confirmed"]} if "confirmed" in value and not members else {}
    rows = [head | row | chain.column | confirmed for row in rows]
    return Table(rows, caption=UPPER_BOUND if case.has_ceiling else "", columns=(*head, *MEMBER_COLUMNS))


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
    """The column of a score, if it applies."""
    return {name: shown(name, census.scores[name])} if name in census.scores else {}


def pairs_within(labels: np.ndarray) -> int:
    sizes = np.bincount(labels[labels != NO_CLASS])
    return int((sizes * (sizes - 1) // 2).sum())
