"""The classes into which tests split a collection, counted or listed; and the colour of each item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import renumbered
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.real_tensors import fractional_attributes
from lgpe_cli.graphs.reals import has_reals
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.graphs.transforms import UNCHANGED
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.items import (
    MEMBER_COLUMNS,
    NO_CLASS,
    first_isomorphic,
    member_rows,
    named_items,
    reads_tensors,
    shared_classes,
)
from lgpe_cli.questions.census.layout import laid_out
from lgpe_cli.questions.census.leaks import NOT_RULED_OUT, can_leak_copies, first_copies, leak_sentence
from lgpe_cli.questions.census.scores import Scorer, shown
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND
from lgpe_cli.questions.plan import Case, Plan, TableAndResults, run_cases
from lgpe_cli.runs.jobs import Execution, Job, raise_failures, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import RunError, require_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import Colours, Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.duplicates import first_alike
from lgpe_cli.wl.method import Evidence
from lgpe_cli.wl.tests import Settings, wl

_IN_DOUBT = {"note": DOUBTFUL, "evidence": "numeric"}
_COUNTS = ("classes", "undistinguished_pairs", "isomorphic_pairs", "failures")
_BYTES_PER_ROW = 600


@dataclass(frozen=True)
class ItemClasses:
    """How one test splits a collection.

    Its items are the graphs, or at another `level` the listed nodes or links, or else the nodes or ordered pairs of
    each graph in turn. `labels[i]` is the class of item i, and `twins[i]` the first item that an isomorphism takes it
    to. Of the `undistinguished_pairs` of items, the `isomorphic_pairs` are duplicates and the `failures` are the
    test's fault. An item on whose graph a model fails has the label -1, is not counted, and leaves no scores.
    With a split, the items are the test items.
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
    seen: int | None = None
    """With a split, how many test items have a training item in their class."""
    seed: int = 0
    """Of the shuffles of the targets."""
    first_listings: np.ndarray | None = None
    """For each link, the first that joins the same two nodes."""

    @property
    def items(self) -> int:
        return len(self.labels)

    @property
    def is_complete(self) -> bool:
        """Whether every item has a class."""
        return bool((self.labels != NO_CLASS).all())

    @property
    def classes(self) -> int | None:
        """This and the three counts of pairs are None if there are items, and none has a class."""
        return self._if_counted(int(self.labels.max(initial=-1)) + 1)

    @property
    def undistinguished_pairs(self) -> int | None:
        return self._if_counted(pairs_within(self.labels))

    @property
    def isomorphic_pairs(self) -> int | None:
        return self._if_counted(pairs_within(self.twins))

    @property
    def failures(self) -> int | None:
        return self._if_counted(pairs_within(self.labels) - pairs_within(self.twins))

    def _if_counted(self, count: int) -> int | None:
        return None if self.items and (self.labels == NO_CLASS).all() else count

    @property
    def members(self) -> list[list[int]]:
        """The items of each class that has more than one."""
        return shared_classes(self.labels)

    @cached_property
    def scores(self) -> dict[str, float]:
        """Those of the four best scores that fit the targets, by name."""
        return self._scorer.scores(self.labels)

    @cached_property
    def shuffled(self) -> float | None:
        """The first that fits of `best_auc`, `best_accuracy` and `best_mae`, over five shuffles of the targets."""
        return self._scorer.shuffled(self.labels)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.targets if self.is_complete else None, self.seed, self.first_listings)

    @property
    def control_columns(self) -> Row:
        """The columns `shuffled` and `seen`, where they apply."""
        shuffled = None if self.shuffled is None else shown(self._scorer.headline or "", self.shuffled)
        return {name: value for name, value in (("shuffled", shuffled), ("seen", self.seen)) if value is not None}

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


def classify(case: Case, task: Task, memory: float | None) -> dict[str, Any]:
    """The job of a census: the fields of `ItemClasses` as JSON; or only a note, where noise leaves the classes open."""
    test, chain, settings = case.test, case.chain, case.settings_within(memory)
    if task.level is Level.GRAPH:
        partition = classes(test, task.graphs, settings, chain)
        note = partition.note if test.method.model else ""
        colours = Colours(
            partition.classes, partition.numeric, partition.doubtful, partition.confirmed, note, partition.failed_graphs
        )
    else:
        test.check_chain(task.graphs, chain)
        task = task.after(chain, memory)
        colours = task.of_items(stable_colours(test, task.graphs, task.level, settings, task.links))
    if colours.doubtful and not test.method.model:
        return _IN_DOUBT
    labels = colours.numbers
    twins = first_isomorphic(task, labels, settings, reads_tensors(test, task.graphs))
    is_trained = test.method.evidence == "trained"
    value: dict[str, Any] = {"evidence": "numeric" if colours.numeric and not is_trained else test.method.evidence}
    if colours.failed_graphs:
        value |= {"failed_graphs": len(colours.failed_graphs), "note": colours.note}
    elif colours.confirmed is not None:
        confirmed = task.scored(colours.confirmed)
        value |= {"confirmed": len(np.unique(confirmed)), "pairs_within_confirmed": pairs_within(confirmed)}
    if colours.doubtful and is_trained:  # What these weights clearly separate is known, but no bound on it.
        return value | {"labels": [NO_CLASS] * len(labels), "twins": list(range(len(labels))), "note": colours.note}
    if colours.doubtful and pairs_within(labels) > pairs_within(twins):  # No model separates isomorphic items.
        return value | {"note": colours.note}
    return value | {"labels": without_failed(labels, task, colours.failed_graphs).tolist(), "twins": twins.tolist()}


def without_failed(labels: np.ndarray, task: Task, failed_graphs: Sequence[int]) -> np.ndarray:
    """The labels of a task's items, with `NO_CLASS` for those of the graphs on which a model has failed."""
    if not failed_graphs:
        return labels
    every_graph = np.arange(len(task.graphs))
    graph_of_item = np.repeat(every_graph, task.level.items(task.graphs)) if task.listed is None else task.listed[:, 0]
    return _numbered_anew(labels, ~np.isin(graph_of_item, failed_graphs))


def _numbered_anew(labels: np.ndarray, has_class: np.ndarray) -> np.ndarray:
    remaining = np.full(len(labels), NO_CLASS)
    remaining[has_class] = renumbered(labels[has_class])
    return remaining


def has_classes(value: dict[str, Any]) -> bool:
    """Whether `classify` has put any item in a class, or had none to put."""
    return "labels" in value and max(value["labels"], default=0) != NO_CLASS


def census_job(task: Task, case: Case, execution: Execution) -> Job:
    task = task.for_test(case.test, case.chain)
    return case.job(classify, task_key(task, execution), task, cost=case.test.power)


def isomorphism_job(task: Task, settings: Settings, by_tensors: bool, execution: Execution) -> Job:
    task = task if by_tensors else task.for_built_in_tests
    name = f"{settings.seed} {by_tensors} {task_key(task, execution)}"
    return Job(name, isomorphic_items, (task, settings, by_tensors))


def isomorphic_items(task: Task, settings: Settings, by_tensors: bool, memory: float) -> dict[str, Any]:
    """The job for isomorphism: each item's first isomorphic one, by the labels and, if asked, by the tensors too."""
    settings = Settings(settings.seed, memory=memory)
    within = np.zeros(len(task), np.int32)
    if task.level is Level.GRAPH:
        within = classes(wl(1), task.graphs, settings).classes
    first = first_isomorphic(task, within, settings)
    rests_on_tolerance = has_reals(task.graphs) or (by_tensors and _has_real_features(task))
    value = {"by_labels": first.tolist(), "evidence": "numeric" if rests_on_tolerance else "exact"}
    return value | {"by_tensors": first_isomorphic(task, first, settings, True).tolist()} if by_tensors else value


def _has_real_features(task: Task) -> bool:
    return any(graph.tensors and fractional_attributes(graph.tensors, Role.FEATURE) for graph in task.graphs)


def first_by_labels(isomorphic: Result) -> np.ndarray | None:
    """From the result of the job for isomorphism, if that was decided."""
    return np.array(isomorphic.value["by_labels"], np.int64) if isomorphic.value else None


def task_key(task: Task, execution: Execution) -> str:
    """The task's part of the key of a saved result. A checksum takes time, and only a run that is saved needs one."""
    return f"{task.level} {task.digest if execution.store else ''}"


def as_item_classes(value: dict[str, Any], task: Task, case: Case) -> ItemClasses:
    """What `classify` found about the items that are scored."""
    labels, twins = labels_and_twins(value)
    targets = task.scored_targets if task.level is Level.GRAPH or not case.chain.changes_graphs else None
    seen = None if NO_CLASS in labels else task.seen(labels)
    if task.is_test is not None:
        labels, twins = task.scored(labels), first_alike(task.scored(twins))
        labels = _numbered_anew(labels, labels != NO_CLASS)
    details = {"confirmed": value.get("confirmed"), "note": value.get("note", ""), "seen": seen}
    graphs, seed = _scored_graphs(task), case.settings.seed
    details |= {"seed": seed, "first_listings": task.first_listings}
    return ItemClasses(labels, twins, value["evidence"], graphs, task.level, targets, **details)


def labels_and_twins(value: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    return np.array(value["labels"], np.int64), np.array(value["twins"], np.int64)


def _scored_graphs(task: Task) -> int:
    return task.scored_items if task.level is Level.GRAPH else len(task.graphs)


def census_notes(task: Task, plan: Plan, execution: Execution) -> list[str]:
    """What an audit says in its sentence: any leak, and that the scores are pooled."""
    notes = [leak_sentence(task, None)]
    if can_leak_copies(task):
        job = isomorphism_job(task, plan.cases[0].settings, False, execution)
        (isomorphic,) = run_jobs([job], execution, "isomorphism")
        copies = first_copies(task, first_by_labels(isomorphic))
        notes = [leak_sentence(task, copies), NOT_RULED_OUT if copies is None else ""]
    if task.is_test is None and task.targets is not None:
        notes.append(f"the scores are of all {task.level}s pooled, and do not bound a test split")
    return list(filter(None, notes))


def run_census(
    task: Task, plan: Plan, execution: Execution, members: bool = False, names: tuple[Any, ...] = ()
) -> TableAndResults:
    """A row for each test, or with `members` for each class. `names` names the targets, to list those that merge."""
    results_by_case = run_cases(plan.cases, lambda case: [census_job(task, case, execution)], execution, "tests")
    results = [result for (result,) in results_by_case]
    tables = [_case_table(task, *outcome, members, names) for outcome in zip(plan.cases, results, strict=True)]
    return laid_out(plan.join_tables(tables)), results


def _case_table(task: Task, case: Case, result: Result, members: bool, names: tuple[Any, ...]) -> Table:
    chain, value = case.chain, result.value or {"note": result.note}
    if not has_classes(value):
        blank = {"class": None} if members else {"graphs": _scored_graphs(task), **dict.fromkeys(_COUNTS)}
        rows = [blank | {"evidence": value.get("evidence"), "note": f"undecided: {value['note']}"}]
    elif members:
        rows = member_rows(task if task.level is Level.GRAPH else task.after(chain), *labels_and_twins(value))
    else:
        rows = [_count_row(as_item_classes(value, task, case), names)]
    head: Row = {"test": case.test.name, "line_graph": chain.line_graphs}
    confirmed = {"confirmed": value["confirmed"]} if "confirmed" in value and not members else {}
    rows = [head | row | chain.column | confirmed for row in rows]
    is_ceiling = has_classes(value) and value["evidence"] == "generic"
    return Table(rows, caption=UPPER_BOUND if is_ceiling else "", columns=(*head, *MEMBER_COLUMNS))


def _count_row(classes: ItemClasses, names: tuple[Any, ...]) -> Row:
    row: Row = {column: getattr(classes, column) for column in ("graphs", *_COUNTS)}
    row |= _score(classes, "best_accuracy")
    if names and classes.targets is not None:
        # Named targets are classes, though they are stored as numbers.
        merged = (np.unique(classes.targets[members]) for members in classes.members)
        row["merged"] = "; ".join(" ".join(str(names[t]) for t in targets) for targets in merged if len(targets) > 1)
        return row | {"evidence": classes.evidence}
    row["evidence"] = classes.evidence
    if classes.targets is not None and not classes.scores and any(isinstance(x, tuple) for x in classes.targets):
        row["note"] = "no score fits all the targets; score classes and real numbers apart"
    if classes.note:
        row["note"] = classes.note
    row |= _score(classes, "best_mae")
    if classes.level is not Level.GRAPH:
        row |= {"level": str(classes.level), "items": classes.items}
    return row | _score(classes, "best_auc") | _score(classes, "best_rmse") | classes.control_columns


def _score(classes: ItemClasses, name: str) -> Row:
    """The column of a score, if it applies."""
    return {name: shown(name, classes.scores[name])} if name in classes.scores else {}


def pairs_within(labels: np.ndarray) -> int:
    sizes = np.bincount(labels[labels != NO_CLASS])
    return int((sizes * (sizes - 1) // 2).sum())


def run_colours(task: Task, plan: Plan, execution: Execution) -> tuple[Table, Evidence]:
    """A row for each item under a plan's one test and chain, at each depth; and the colours' evidence.

    Colours compare within one depth.
    """
    (test,), (chain,) = plan.tests, plan.chains
    test.check_chain(task.graphs, chain)
    task, level = task.after(chain, execution.memory), task.level
    require_memory(f"a table with a row for each {level}", _BYTES_PER_ROW * float(len(task)), execution.memory)
    task = task.for_test(test, UNCHANGED)

    def jobs_of(case: Case) -> list[Job]:
        return [replace(case, chain=UNCHANGED).job(colour_items, task_key(task, execution), task)]

    columns = ("graph", "node", "colour") if level is Level.NODE else ("graph", "source", "target", "colour")
    tables, is_numeric = [], False
    for (result,) in run_cases(plan.cases, jobs_of, replace(execution, jobs=1), "colours"):
        raise_failures([result])
        if not result.value or result.value["doubtful"]:
            raise RunError(f"the colours are undecided: {result.note or result.value['note'] or DOUBTFUL}")
        remark([f"{test.name} {result.value['note']}"] if result.value["note"] else [])
        coloured = zip(named_items(task), result.value["colours"], strict=True)
        rows = [dict(zip(columns, (*item, number), strict=True)) for item, number in coloured]
        tables.append(Table(rows, columns=columns))
        is_numeric |= result.value["numeric"]
    return plan.join_tables(tables), "numeric" if is_numeric else test.method.evidence


def colour_items(case: Case, task: Task, memory: float) -> dict[str, Any]:
    stable = task.of_items(stable_colours(case.test, task.graphs, task.level, case.settings_within(memory), task.links))
    numbers = without_failed(stable.numbers, task, stable.failed_graphs).tolist()
    colours = [None if number == NO_CLASS else number for number in numbers]
    return {"colours": colours, "numeric": stable.numeric, "doubtful": stable.doubtful, "note": stable.note}
