"""From a choice of models to the table of each protocol."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from lgpe_cli.ceiling.as_test import require_torch
from lgpe_cli.datasets import csl, download, zinc
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.transforms import LINE, Chain
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.plan import Depth, TableAndResults, each_depth, join_tables, over_depths
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Source
from lgpe_cli.support.spelling import option
from lgpe_cli.training import tables
from lgpe_cli.training.prediction import cross_validate, regress
from lgpe_cli.training.trials import Budget, Study, TrainingCase, train_pairs
from lgpe_cli.wl.tests import Custom

SETTINGS = ("epochs", "batch", "width", "dtype", "learning_rate", "weight_decay", "loss_threshold")
"""Those of a preset that an option of the same name overrides."""

Cases = dict[Depth, list[TrainingCase]]


@dataclass(frozen=True, kw_only=True)
class Models:
    """Which models to train, on which encodings, and how."""

    sources: Sequence[tuple[str, Source]]
    """Each with its name, which may be empty."""
    options: ModelOptions
    featuriser: Source | None
    layers: Sequence[int] | None
    preset: str
    settings: Mapping[str, Any]
    """None leaves one as the preset has it."""
    custom: Custom
    first_seed: int
    seeds: int | None
    device: str
    tell: Callable[[list[str]], None]

    def study(self, default_seeds: int = 1, claim: str | None = None, untrained: bool = True) -> Study:
        require_torch("training")
        chosen = range(self.first_seed, self.first_seed + (self.seeds or default_seeds))
        return Study(chosen, self.device, claim, self.custom, self.tell, untrained)

    def depths(self) -> list[Depth]:
        return each_depth(None, self.layers)

    def specs(self, task: str, depth: Depth, variant: str = "") -> list[ModelSpec]:
        """Each model with each encoding."""
        given = {**self.settings, "layers": depth.layers}
        changes = {key: value for key, value in given.items() if value is not None}
        encodings = [own for own in self.custom if isinstance(own, UserEncoding)]
        specs = model_specs(self.sources, self.options, self.featuriser, encodings, self.preset, task, changes, variant)
        rows: dict[tuple[str, str], ModelSpec] = {}
        for spec in specs:
            if rows.setdefault((spec.label, spec.pe), spec).model != spec.model:
                raise InputError(f"two models have the name {spec.label}; give each its own")
        return list(rows.values())

    def cases(self, chains: Sequence[Chain]) -> Cases:
        """At each depth, each model after each chain of transforms."""
        cases: Cases = {depth: [] for depth in self.depths()}
        for depth, chain in product(cases, chains):
            variant = "line graph" if chain.line_graphs or LINE in chain.transforms else ""
            cases[depth] += [TrainingCase(spec, chain) for spec in self.specs("pairs", depth, variant)]
        return cases


@dataclass(frozen=True)
class PairStudy:
    """Models that are ready to be trained on pairs."""

    study: Study
    cases: Cases
    audit: bool
    budget: Budget | None

    @property
    def reads_tensors(self) -> bool:
        return all(case.spec.reads_tensors for own in self.cases.values() for case in own)

    def run(
        self, pairs: Sequence[Pair], execution: Execution, per_pair: bool, whole_brec: bool = False
    ) -> tuple[Table, list[Result], list[str]]:
        """The table, the jobs' results, and the warnings that belong under the table."""
        warnings: list[str] = []

        def train(depth: Depth) -> TableAndResults:
            trained, results = train_pairs(pairs, self.cases[depth], self.study, self.audit, execution, self.budget)
            warnings.extend(tables.warnings(trained))
            return tables.per_pair(trained) if per_pair else tables.counts(trained, whole_brec), results

        return *over_depths(list(self.cases), train), warnings


def time_budget(minutes: float | None, parts: Sequence[str] = ()) -> Budget | None:
    if minutes is None:
        return None
    if not 0 < minutes < math.inf:
        raise InputError(f"{option('budget')} takes a positive number of minutes")
    return Budget(60 * minutes, [part.lower() for part in parts])


def on_csl(models: Models, ceiling: str | None, execution: Execution) -> TableAndResults:
    study = models.study(5, ceiling)
    return over_depths(
        models.depths(), lambda depth: cross_validate(csl.load(), models.specs("csl", depth), study, execution)
    )


def on_zinc(
    models: Models,
    bonds: bool,
    data: Path | None,
    execution: Execution,
    data_dir: Path | None = None,
    budget: Budget | None = None,
) -> tuple[Table, Table, list[Result]]:
    """The errors, the learning curves and the jobs' results. `data` is a folder of splits in place of ZINC's."""
    study = models.study(3 if models.preset == "paper" else 1)
    specs = {depth: models.specs("zinc", depth, "bonds" if bonds else "") for depth in models.depths()}
    splits = [s if bonds else replace(s, edge_labels=None) for s in zinc.load(data or zinc.download(data_dir)).values()]
    models.tell([] if bonds else [f"the bond types are left out; {option(bonds=True)} gives them to the model"])
    name = data.resolve().name if data else "ZINC-12k"
    cache = download.data_folder(data_dir) / "encodings"
    cpu_budget = budget.seconds if budget else math.inf
    found = [regress(splits, name, own, study, execution, cache, cpu_budget) for own in specs.values()]
    errors, curves, results = zip(*found, strict=True)
    return (
        join_tables(list(specs), errors),
        join_tables(list(specs), curves),
        [result for own in results for result in own],
    )
