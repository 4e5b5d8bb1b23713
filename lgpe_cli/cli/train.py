"""The commands `lgpe train …`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from lgpe_cli.cli.choosing import Custom, Feeding
from lgpe_cli.cli.help import Command, commands_by_job
from lgpe_cli.cli.options import DataDir, Layers, LineGraphs, PairIds, PerPair, Source, Transforms, tell
from lgpe_cli.cli.reading import Brec, Input
from lgpe_cli.cli.running import Run, open_store, show_table
from lgpe_cli.networks.catalogue import MODELS

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.training import studies

Ceiling = Annotated[
    str | None,
    Option(
        metavar="TEST", help="Claim that this test bounds the model, and see whether it does; none skips the ceiling."
    ),
]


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

    def chosen(self, first_seed: int) -> "studies.Models":
        from lgpe_cli.training import studies

        return studies.Models(
            sources=[("", source) for source in self.model],
            options=self.model_options(pe=self.pe or ()),
            featuriser=self.featuriser,
            layers=self.layers,
            preset=self.preset,
            settings={name: getattr(self, name) for name in studies.SETTINGS},
            custom=self.custom(),
            first_seed=first_seed,
            seeds=self.seeds,
            device=self.device,
            tell=tell,
        )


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
    untrained: Annotated[bool, Option(help="Whether to test each model before its training too.")] = True

    def study(self, models: "studies.Models", parts: Sequence[str] = ()) -> "studies.PairStudy":
        from lgpe_cli.datasets.chains import parse_chains
        from lgpe_cli.training.studies import PairStudy, time_budget

        study = models.study(claim=self.ceiling, untrained=self.untrained)
        cases = models.cases(parse_chains(self.transform, self.line_graph))
        return PairStudy(study, cases, self.audit, time_budget(self.budget, parts))


def brec(models: Models, brec: Brec, protocol: Protocol, run: Run) -> None:
    """Train a new model on each of BREC's pairs, and test whether it tells the two graphs apart."""
    from lgpe_cli.datasets.brec import load

    study = protocol.study(models.chosen(run.seed), brec.part or ())
    chosen = brec.load()
    _compare(study, chosen, protocol, run, whole_brec=len(chosen) == len(load(brec.data_dir)))


def pairs(file: Source, models: Models, protocol: Protocol, source: Input, run: Run, pairs: PairIds = None) -> None:
    """Train and test as for BREC, on a file whose consecutive graphs are pairs."""
    from lgpe_cli.datasets.pairs import select

    study = protocol.study(models.chosen(run.seed))
    _compare(study, select(source.sources(run.seed, study.reads_tensors).pairs(file), ids=pairs), protocol, run)


def csl(models: Models, run: Run, ceiling: Ceiling = None, data_dir: DataDir = None) -> None:
    """Classify CSL's graphs, by stratified 5-fold cross-validation over 5 seeds."""
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.training.studies import on_csl

    table, results = on_csl(models.chosen(run.seed), ceiling, run.execution())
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
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.training.studies import on_zinc

    curve_store = open_store(curve, run.force, run.seed, "--curve")
    table, curves, results = on_zinc(models.chosen(run.seed), bonds, data, run.execution(), data_dir)
    run.show(table)
    if curve:
        show_table(curves, curve_store)
    raise_failures(results)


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
    study: "studies.PairStudy", pairs: list["Pair"], protocol: Protocol, run: Run, whole_brec: bool = False
) -> None:
    from lgpe_cli.runs.jobs import raise_failures

    table, results, warnings = study.run(pairs, run.execution(), protocol.per_pair, whole_brec)
    run.show(table)
    tell(warnings)
    raise_failures(results)
