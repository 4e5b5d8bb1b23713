"""The table of `lgpe check`. PyTorch is imported only by the job, which may run in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from lgpe_cli.ceiling.as_test import model_test, require_torch
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs, read_examples
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.runs.jobs import Execution, Job, raise_failures, run_jobs
from lgpe_cli.support.errors import InputError, RunError, unknown
from lgpe_cli.support.options import Source
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option

COLUMNS = ("check", "result", "evidence", "change", "where", "witness")

_STRENGTH = "strength"
"""The last row. It asks the model's ceiling, and so is no entry of the table of checks."""
_MOST_EXAMPLES = 1000
_NAMES_SHOWN = 6


class Coverage(Enum):
    """Which checks a command or an assertion is about."""

    ALL = "all"
    THOSE_THAT_CAN_FAIL = "sound"
    INVARIANCES = "invariant"


@dataclass(frozen=True)
class Selection:
    coverage: Coverage = Coverage.ALL
    skip: Sequence[str] = ()
    only: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """Each entry has the `COLUMNS`, what its witness shows in `words`, and whether the check `applies` to the model."""

    entries: Sequence[Row]

    @property
    def failures(self) -> list[Row]:
        return [entry for entry in self.entries if entry["result"] == Result.FAILS]

    def table(self) -> Table:
        rows = [{column: entry[column] for column in COLUMNS} for entry in self.entries]
        for_people = [
            row | {"where": _few(row["where"]), "witness": entry["words"]}
            for row, entry in zip(rows, self.entries, strict=True)
            if entry["applies"]
        ]
        return Table(rows, for_people, columns=COLUMNS)


def check_model(
    source: Source,
    options: ModelOptions,
    selection: Selection,
    execution: Execution,
    preset: str = "default",
    encodings: Sequence[UserEncoding] = (),
    featuriser: Source | None = None,
) -> Report:
    """`options.like` holds the user's graphs, which are tried as they are and lend their rows to small ones."""
    require_torch("check")
    if len(options.pe) > 1:
        raise InputError(f"check takes one {option('pe')}; stack several with +")
    examples = () if options.like is None else read_examples(options.like, featuriser, _MOST_EXAMPLES)
    (spec,) = model_specs([("", source)], replace(options, like=None), featuriser, encodings, preset)
    test = model_test(spec)
    identity = repr((test.digest, [graph.digest() for graph in examples], selection))
    job = Job(identity, check_entries, (spec, examples, selection), isolate=test.has_user_file)
    (result,) = run_jobs([job], replace(execution, jobs=1), "checks")
    raise_failures([result])
    if result.value is None:
        raise RunError(f"the checks were not finished: {result.note}")
    return Report(result.value)


def check_entries(spec: ModelSpec, examples: Sequence[Graph], selection: Selection, memory: float) -> Any:
    from lgpe_cli.checks.examples import tester_for
    from lgpe_cli.checks.table import run_checks
    from lgpe_cli.questions.check.strength import NEEDED_FIRST, strength_finding

    names = _selected_names(selection)
    tester = tester_for(spec, examples, memory)
    remark([tester.model.describe()] if spec.code else [])
    findings, facts = run_checks(tester, [*names, *(NEEDED_FIRST if _STRENGTH in names else ())])
    if _STRENGTH in names:
        findings[_STRENGTH] = strength_finding(replace(tester, facts=facts), findings)
    for name in selection.only:
        if name in names and findings[name].result is Result.NOT_RUN:
            findings[name] = Finding(
                Result.FAILS, remark=f"it was asked for, and could not run: {findings[name].remark}"
            )
    return [_entry(name, findings[name]) for name in names]


def _selected_names(selection: Selection) -> list[str]:
    from lgpe_cli.checks.table import CHECKS

    every_name = [*CHECKS, _STRENGTH]
    covered = {
        Coverage.ALL: every_name,
        Coverage.THOSE_THAT_CAN_FAIL: [name for name, check in CHECKS.items() if check.can_fail],
        Coverage.INVARIANCES: [name for name, check in CHECKS.items() if check.is_invariance],
    }[selection.coverage]
    for names, known in ((selection.skip, every_name), (selection.only, covered)):
        for name in names:
            if name not in known:
                raise unknown("check", name, covered)
    names = [name for name in covered if name in (selection.only or covered) and name not in selection.skip]
    if not names:
        raise InputError(f"{option('skip')} leaves no check to run")
    return names


def _entry(name: str, finding: Finding) -> Row:
    return {
        "check": name,
        "result": finding.result.value,
        "evidence": finding.evidence,
        "change": None if finding.change is None else float(f"{finding.change:.2g}"),
        "where": finding.where,
        "witness": finding.witness.code if finding.witness else finding.words,
        "words": finding.words,
        "applies": finding.applies,
    }


def _few(names: str) -> str:
    listed = names.split(", ")
    if len(listed) <= _NAMES_SHOWN:
        return names
    return f"{', '.join(listed[:_NAMES_SHOWN])} and {len(listed) - _NAMES_SHOWN} more"
