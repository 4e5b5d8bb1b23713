"""The commands `lgpe train …`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from lgpe_cli.cli.choosing import Custom, Feeding
from lgpe_cli.cli.help import Command, commands_by_job
from lgpe_cli.cli.options import DataDir, Layers, LineGraphs, PairIds, PerPair, Source, Transforms, tell
from lgpe_cli.cli.reading import Brec, Input
from lgpe_cli.cli.running import Run, open_store, show_table
from lgpe_cli.models.catalogue import MODELS
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.models.spec import ModelSpec
    from lgpe_cli.questions.depths import Answer, Depth
    from lgpe_cli.training.trials import Budget, Study, TrainingCase

Ceiling = Annotated[
    str | None,
    Option(
        metavar="TEST", help="Claim that this test bounds the model, and see whether it does; none skips the ceiling."
    ),
]
_OVERRIDES = ("epochs", "batch", "width", "dtype", "learning_rate", "weight_decay", "loss_threshold")


@dataclass(frozen=True, kw_only=True)
class Models(Feeding, Custom):
    """Which models to train, on which encodings, and how."""

    model: Annotated[
        list[str],
        Option(metavar="[NAME=]SOURCE", help=f"{', '.join(MODELS)}, or my_file.py:Net; repeatable."),
    ]
    pe: Annotated[
        list[str] | None, Option(metavar="NAME", help="The encoding, such as rd, rwse, spd+rd or spe; repeatable.")
    ] = None
    preset: Annotated[
        str, Option(metavar="NAME", help="default, or paper for the published settings, precision and statistic.")
    ] = "default"
    epochs: Annotated[int | None, Option(min=0, metavar="N", help="The most epochs. [default: the preset's]")] = None
    batch: Annotated[int | None, Option(min=1, metavar="N", help="Graphs in a step.")] = None
    layers: Layers = None
    width: Annotated[int | None, Option(min=1, metavar="N", help="The model's width.")] = None
    dtype: Annotated[str | None, Option(metavar="TYPE", help="float32 or float64.")] = None
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="The optimiser's highest rate.")] = None
    weight_decay: Annotated[float | None, Option(metavar="RATE", help="The optimiser's weight decay.")] = None
    loss_threshold: Annotated[
        float | None, Option(metavar="LOSS", help="Stop training on a pair below this loss. [default: 0.2]")
    ] = None
    seeds: Annotated[int | None, Option(min=1, metavar="N", help="Repeat with N seeds, from --seed on.")] = None
    device: Annotated[str, Option(metavar="D", help="cpu, cuda, cuda:1, …; auto is CUDA where there is one.")] = "auto"

    def study(self, first_seed: int, seeds: int = 1, claim: str | None = None) -> "Study":
        from lgpe_cli.training.trials import Study, require_torch

        require_torch()
        chosen = range(first_seed, first_seed + (self.seeds or seeds))
        return Study(chosen, self.device, claim, self.custom(), tell)

    def depths(self) -> list["Depth"]:
        from lgpe_cli.questions.depths import each_depth

        return each_depth(None, self.layers)

    def specs(self, task: str, depth: "Depth", variant: str = "") -> list["ModelSpec"]:
        """Each model with each encoding."""
        from lgpe_cli.models.effect import require_effect
        from lgpe_cli.models.spec import ModelSpec

        given = {key: getattr(self, key) for key in _OVERRIDES} | {"layers": depth.layers}
        changes = {key: value for key, value in given.items() if value is not None}
        options = self.model_options()
        arguments, usage = options.model_arg, options.usage(self.featuriser)
        rows: dict[tuple[str, str], ModelSpec] = {}
        for model, pe in product(self.model, self.pe or ["none"]):
            spec = ModelSpec.parse(
                task, model, pe, self.preset, changes, arguments, self.encodings(), variant, self.pre_transform, usage
            )
            if rows.setdefault((spec.label, spec.pe), spec).model != spec.model:
                raise InputError(f"two models have the name {spec.label}; give each its own")
        specs = list(rows.values())
        require_effect(arguments, specs)
        return specs


@dataclass(frozen=True)
class Protocol:
    """How to compare pairs."""

    line_graph: LineGraphs = None
    per_pair: PerPair = False
    audit: Annotated[
        bool, Option("--audit", help="Also run the pairs above the ceiling, and count false positives.")
    ] = False
    ceiling: Ceiling = None
    transform: Transforms = None
    budget: Annotated[
        float | None,
        Option(metavar="MINUTES", help="CPU time for each model and seed; the pairs go from the smallest up."),
    ] = None

    def cases(self, models: Models) -> dict["Depth", list["TrainingCase"]]:
        """At each depth, each model after each chain of transforms."""
        from lgpe_cli.datasets.chains import parse_chains
        from lgpe_cli.graphs.transforms import LINE
        from lgpe_cli.training.trials import TrainingCase

        cases: dict[Depth, list[TrainingCase]] = {depth: [] for depth in models.depths()}
        for depth, chain in product(cases, parse_chains(self.transform, self.line_graph)):
            variant = "line graph" if chain.line_graphs or LINE in chain.transforms else ""
            cases[depth] += [TrainingCase(spec, chain) for spec in models.specs("pairs", depth, variant)]
        return cases

    def time_budget(self, parts: Sequence[str] = ()) -> "Budget | None":
        from lgpe_cli.training.trials import Budget

        if self.budget is None:
            return None
        if not 0 < self.budget < math.inf:
            raise InputError("--budget takes a positive number of minutes")
        return Budget(60 * self.budget, [part.lower() for part in parts])


def brec(models: Models, brec: Brec, protocol: Protocol, run: Run) -> None:
    """Train a new model on each of BREC's pairs, and test whether it tells the two graphs apart."""
    from lgpe_cli.datasets.brec import load

    study = models.study(run.seed, claim=protocol.ceiling)
    cases = protocol.cases(models)
    budget = protocol.time_budget(brec.part or ())
    chosen = brec.load()
    _compare(chosen, cases, study, protocol, run, budget, whole_brec=len(chosen) == len(load(brec.data_dir)))


def pairs(file: Source, models: Models, protocol: Protocol, source: Input, run: Run, pairs: PairIds = None) -> None:
    """Train and test as for BREC, on a file whose consecutive graphs are pairs."""
    from lgpe_cli.datasets.pairs import select

    study = models.study(run.seed, claim=protocol.ceiling)
    cases = protocol.cases(models)
    budget = protocol.time_budget()
    reads_tensors = all(case.spec.reads_tensors for own in cases.values() for case in own)
    _compare(
        select(source.sources(run.seed, reads_tensors).pairs(file), ids=pairs), cases, study, protocol, run, budget
    )


def csl(models: Models, run: Run, ceiling: Ceiling = None, data_dir: DataDir = None) -> None:
    """Classify CSL's graphs, by stratified 5-fold cross-validation over 5 seeds."""
    from lgpe_cli.datasets.csl import load
    from lgpe_cli.questions.depths import over_depths
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.training.prediction import cross_validate

    study = models.study(run.seed, 5, ceiling)
    table, results = over_depths(
        models.depths(), lambda depth: cross_validate(load(), models.specs("csl", depth), study, run.execution())
    )
    run.show(table)
    raise_failures(results)


def zinc(
    models: Models,
    run: Run,
    bonds: Annotated[bool, Option(help="Whether the model sees the bond types.")] = False,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Your own train.npz, val.npz and test.npz, in place of ZINC.")
    ] = None,
    curve: Annotated[Path | None, Option(metavar="FILE", help="Write the errors after each epoch here.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Regress on ZINC's molecules. With --out, a run that was cut short resumes from its last epoch."""
    from lgpe_cli.datasets import download, zinc
    from lgpe_cli.questions.depths import joined
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.training.prediction import regress

    curve_store = open_store(curve, run.force, run.seed, "--curve")
    study = models.study(run.seed, 3 if models.preset == "paper" else 1)
    specs = {depth: models.specs("zinc", depth, "bonds" if bonds else "") for depth in models.depths()}
    splits = [s if bonds else replace(s, edge_labels=None) for s in zinc.load(data or zinc.download(data_dir)).values()]
    tell([] if bonds else ["the bond types are left out; --bonds gives them to the model"])
    name = data.resolve().name if data else "ZINC-12k"
    cache = download.data_folder(data_dir) / "encodings"
    found = [regress(splits, name, own, study, run.execution(), cache) for own in specs.values()]
    tables, curves, results = zip(*found, strict=True)
    run.show(joined(list(specs), tables))
    if curve:
        show_table(joined(list(specs), curves), curve_store)
    raise_failures(result for own in results for result in own)


COMMANDS = {
    "brec": Command(brec, "--model rpe-gt --pe rd --part basic"),
    "pairs": Command(pairs, "pairs.g6 --model ppgn --line-graph 1"),
    "csl": Command(csl, "--model ape-gt --pe rwse --seeds 1"),
    "zinc": Command(zinc, "--model rpe-gt --pe rd --bonds --out zinc.csv"),
}
app = Typer(
    cls=commands_by_job({"Commands": list(COMMANDS)}),
    help="Train a model, and show it beside its exact ceiling.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for name, command in COMMANDS.items():
    command.add_to(app, name)


def _compare(
    pairs: list["Pair"],
    cases: dict["Depth", list["TrainingCase"]],
    study: "Study",
    protocol: Protocol,
    run: Run,
    budget: "Budget | None",
    whole_brec: bool = False,
) -> None:
    from lgpe_cli.questions.depths import over_depths
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.training import tables as training_tables
    from lgpe_cli.training.trials import train_pairs

    warnings: list[str] = []

    def train(depth: "Depth") -> "Answer":
        trained, results = train_pairs(pairs, cases[depth], study, protocol.audit, run.execution(), budget)
        warnings.extend(training_tables.warnings(trained))
        table = training_tables.per_pair(trained) if protocol.per_pair else training_tables.counts(trained, whole_brec)
        return table, results

    table, results = over_depths(list(cases), train)
    run.show(table)
    tell(warnings)
    raise_failures(results)
