"""The table of `lgpe check`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lgpe_cli.ceiling.as_test import model_test, require_torch
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.effect import require_effect
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.resolving import model_spec, read_examples, usage_of
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.check.strength import strength
from lgpe_cli.runs.jobs import Execution, Job, raise_failures, run_jobs
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.options import Source

INVARIANCES = ("repeatable", "node-order", "arc-order", "batch", "rotation", "translation")
"""The checks that can fail."""
CHECKS = (*INVARIANCES, "reflection", "inputs", "weights", "strength")
COLUMNS = ("check", "result", "evidence", "change", "where", "witness")

_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Report:
    """Each entry has the `COLUMNS`, and what its witness shows in `words`."""

    entries: Sequence[Row]

    @property
    def failures(self) -> list[Row]:
        return [entry for entry in self.entries if entry["result"] == Result.FAILS]

    def table(self) -> Table:
        rows = [{column: entry[column] for column in COLUMNS} for entry in self.entries]
        for_people = [
            row | {"where": _few(row["where"]), "witness": entry["words"]}
            for row, entry in zip(rows, self.entries, strict=True)
        ]
        return Table(rows, for_people)


def check_model(
    source: Source,
    options: ModelOptions,
    execution: Execution,
    preset: str = "default",
    encodings: Sequence[UserEncoding] = (),
    featuriser: Source | None = None,
    with_strength: bool = True,
) -> Report:
    """`options.like` holds the graphs from whose rows all attributes are drawn."""
    require_torch("check")
    if len(options.pe) > 1:
        raise InputError("check takes one --pe; stack several with +")
    examples = () if options.like is None else read_examples(options.like, featuriser)
    usage = usage_of(replace(options, like=None), featuriser)
    spec = model_spec("", source, (*options.pe, "none")[0], options, usage, encodings, preset)
    require_effect(options.model_arg, [spec])
    test = model_test(spec)
    identity = repr((test.digest, [graph.digest() for graph in examples], with_strength))
    job = Job(identity, run_checks, (spec, examples, with_strength), isolate=test.has_user_file)
    (result,) = run_jobs([job], replace(execution, jobs=1), "checks")
    raise_failures([result])
    if result.value is None:
        raise RunError(f"the checks were not finished: {result.note}")
    return Report(result.value)


def run_checks(spec: ModelSpec, examples: Sequence[Graph], with_strength: bool, memory: float) -> Any:
    from lgpe_cli.ceiling.examination import examine

    examination = examine(spec, examples, memory)
    findings = dict(examination.findings)
    if examination.admitted and with_strength:
        found = strength(examination.separates)
        result = Result.NOTE if found.lost else Result.HOLDS
        findings["strength"] = Finding("strength", result, examination.evidence, remark=found.sentence)
    else:
        findings["strength"] = Finding("strength", Result.NOT_RUN, remark=examination.why_not)
    return [_entry(findings[check]) for check in CHECKS]


def _entry(finding: Finding) -> Row:
    words = finding.witness.sentence if finding.witness else finding.remark
    return {
        "check": finding.check,
        "result": finding.result.value,
        "evidence": finding.evidence,
        "change": None if finding.change is None else float(f"{finding.change:.2g}"),
        "where": finding.where,
        "witness": finding.witness.code if finding.witness else words,
        "words": words,
    }


def _few(names: str) -> str:
    listed = names.split(", ")
    return (
        names
        if len(listed) <= _NAMES_SHOWN
        else f"{', '.join(listed[:_NAMES_SHOWN])} and {len(listed) - _NAMES_SHOWN} more"
    )
