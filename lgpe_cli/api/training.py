"""The commands that train a model, and show it beside its exact ceiling."""

from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import (
    BrecChoice,
    Building,
    DataFolder,
    ModelSources,
    OwnRules,
    PairChoice,
    Reading,
    Running,
    Transforming,
    named_models,
    pairs_argument,
)
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import REQUIRED, FileName, as_list, command_options, option_group, setting

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.training import studies


def _models_setting() -> Any:
    return setting(
        f"{', '.join(MODELS)}, or my_file.py:Net.",
        "[NAME=]SOURCE",
        in_python="Or a module, a class or a function; or a dictionary of any of these by name.",
        default=REQUIRED,
        repeatable=True,
    )


@option_group
class Training(Running, Building, OwnRules):
    """How to train. A setting that is not given stays as the preset has it."""

    preset: str = setting(
        "default, or paper for the published settings, precision and statistic.", "NAME", default="default"
    )
    epochs: int | None = setting("The most epochs. By default, the preset's.", "N", least=0)
    batch: int | None = setting("Graphs in a step.", "N", least=1)
    dtype: str | None = setting("float32 or float64.", "TYPE")
    learning_rate: float | None = setting("The optimiser's highest rate.", "RATE")
    weight_decay: float | None = setting("The optimiser's weight decay.", "RATE")
    loss_threshold: float | None = setting("Stop training on a pair below this loss. By default, 0.2.", "LOSS")
    seeds: int | None = setting("Repeat with N seeds, from the given seed on.", "N", least=1)
    device: str = setting("cpu, cuda, cuda:1, …; auto is CUDA where there is one.", "D", default="auto")

    def models_to_train(self, models: ModelSources, caller: Caller) -> "studies.Models":
        from lgpe_cli.training import studies

        if not named_models(models):
            raise InputError("there are no models")
        return studies.Models(
            sources=named_models(models),
            options=self.model_options(None),
            featuriser=self.featuriser,
            layers=as_list(self.layers),
            preset=self.preset,
            settings={name: getattr(self, name) for name in studies.SETTINGS},
            custom=self.encodings_and_rules(),
            first_seed=self.seed,
            seeds=self.seeds,
            device=self.device,
            tell=caller.tell,
        )


@option_group
class TrainingBelowCeiling(Training):
    """For the protocols that set a trained model beside its ceiling."""

    ceiling: str | None = setting(
        "Claim that this test bounds the model, and see whether it does; none skips the ceiling.", "TEST"
    )


@option_group
class TrainingOnPairs(PairChoice, TrainingBelowCeiling, Transforming):
    """How to train a new model on each pair, and test whether it tells the two graphs apart."""

    per_pair: bool = setting("One row a pair, in place of counts.", default=False)
    audit: bool = setting("Also run the pairs above the ceiling, and count false positives.", default=False)
    budget: float | None = setting(
        "Minutes of CPU time for each model and seed; the pairs go from the smallest up.", "MINUTES"
    )
    untrained: bool = setting("Whether to test each model before its training too.", default=True)

    def pair_study(self, models: ModelSources, caller: Caller) -> "studies.PairStudy":
        from lgpe_cli.training import studies

        chosen = self.models_to_train(models, caller)
        study = chosen.study(claim=self.ceiling, untrained=self.untrained)
        budget = studies.time_budget(self.budget, as_list(self.part))
        return studies.PairStudy(study, chosen.cases(self.chains()), self.audit, budget)


def _train_on_pairs(
    study: "studies.PairStudy", pairs: "list[Pair]", options: TrainingOnPairs, caller: Caller, whole_brec: bool = False
) -> "Answer[Frame]":
    table, results, warnings = study.run(pairs, options.execution(caller), options.per_pair, whole_brec)
    return table_answer(table, results, notes=warnings)


@command_options
class TrainBrecOptions(BrecChoice, TrainingOnPairs):
    model: ModelSources = _models_setting()


def train_brec(options: TrainBrecOptions, caller: Caller) -> "Answer[Frame]":
    """Train a new model on each of BREC's pairs, and test whether it tells the two graphs apart."""
    from lgpe_cli.datasets import brec

    study, pairs = options.pair_study(options.model, caller), options.brec_pairs()
    return _train_on_pairs(study, pairs, options, caller, whole_brec=len(pairs) == len(brec.load(options.data_folder)))


@command_options
class TrainPairsOptions(Reading, TrainingOnPairs):
    pairs: Any = pairs_argument()
    model: ModelSources = _models_setting()


def train_pairs(options: TrainPairsOptions, caller: Caller) -> "Answer[Frame]":
    """Train and test as for BREC, on your own pairs of graphs."""
    study = options.pair_study(options.model, caller)
    pairs = options.read_pairs(options.pairs, caller, study.reads_tensors)
    return _train_on_pairs(study, options.chosen_pairs(pairs), options, caller)


@command_options
class TrainCslOptions(DataFolder, TrainingBelowCeiling):
    model: ModelSources = _models_setting()


def train_csl(options: TrainCslOptions, caller: Caller) -> "Answer[Frame]":
    """Classify CSL's graphs, by stratified 5-fold cross-validation over 5 seeds."""
    from lgpe_cli.training.studies import on_csl

    models = options.models_to_train(options.model, caller)
    return table_answer(*on_csl(models, options.ceiling, options.execution(caller)))


@command_options
class TrainZincOptions(DataFolder, Training):
    model: ModelSources = _models_setting()
    _: KW_ONLY
    bonds: bool | None = setting("Whether the model sees the bond types.", default=False)
    data: FileName | None = setting("A folder with your own train.npz, val.npz and test.npz, in place of ZINC.", "DIR")
    budget: float | None = setting(
        "Minutes of CPU time for each model and seed; the last epoch is finished.", "MINUTES"
    )


def train_zinc(options: TrainZincOptions, caller: Caller) -> "Answer[Frame]":
    """Regress on ZINC's molecules.

    A command that writes to a file, and was cut short, resumes from its last epoch.

    In Python, `attrs["curve"]` has a row for each epoch.
    """
    from lgpe_cli.training.studies import on_zinc, time_budget

    models, splits = options.models_to_train(options.model, caller), Path(options.data) if options.data else None
    execution, budget = options.execution(caller), time_budget(options.budget)
    table, curve, results = on_zinc(models, bool(options.bonds), splits, execution, options.data_folder, budget)
    return replace(table_answer(table, results, attrs={"curve": list(curve.rows)}), printed=(table, curve))
