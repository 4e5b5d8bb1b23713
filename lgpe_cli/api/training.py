"""The functions that train a model, and show it beside its exact ceiling."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lgpe_cli.api.keywords import Chaining, Feeding, Names, Reading, Running, public
from lgpe_cli.api.request import Ids, Request, as_list, selected
from lgpe_cli.api.results import as_frame
from lgpe_cli.api.sending import require_sendable
from lgpe_cli.datasets import brec
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.models.options import Source
from lgpe_cli.runs.jobs import raise_failures
from lgpe_cli.support.errors import InputError
from lgpe_cli.training import studies

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame

Trained = Source | Sequence[Source] | Mapping[str, Source]
"""A built-in model's name, a source or an object; a list of those; or a dictionary of them by name."""


class Training(Running, Feeding, total=False):
    """How to train. What is None stays as the preset has it."""

    preset: str
    epochs: int | None
    batch: int | None
    dtype: str | None
    learning_rate: float | None
    weight_decay: float | None
    seeds: int | None
    device: str
    rule: Mapping[str, Source] | None


class TrainingOnPairs(Chaining, Training, total=False):
    """`budget` is in minutes of CPU time, for each model and seed."""

    loss_threshold: float | None
    ceiling: str | None
    audit: bool
    budget: float | None
    per_pair: bool
    untrained: bool


class TrainingOnOwnPairs(TrainingOnPairs, Reading):
    """The keywords of `train_pairs`."""


@public
def train_brec(
    model: Trained,
    *,
    part: Names | None = None,
    ids: Ids | None = None,
    group: str = "parts",
    **options: Unpack[TrainingOnPairs],
) -> "Frame":
    """Train a new model on each of BREC's pairs, and test whether it tells the two graphs apart."""
    request = Request(options)
    study, everything = _pair_study(model, request, as_list(part)), brec.load()
    chosen = brec.grouped(selected(everything, part, ids), group)
    return _on_pairs(study, chosen, request, whole_brec=len(chosen) == len(everything))


@public
def train_pairs(
    pairs: Any, model: Trained, *, ids: Ids | None = None, **options: Unpack[TrainingOnOwnPairs]
) -> "Frame":
    """Train and test as for BREC, on `pairs` as `run_pairs` takes them."""
    request = Request(options)
    study = _pair_study(model, request)
    return _on_pairs(study, selected(request.pairs(pairs, study.reads_tensors), None, ids), request)


@public
def train_csl(model: Trained, *, ceiling: str | None = None, **options: Unpack[Training]) -> "Frame":
    """Classify CSL's graphs, by stratified 5-fold cross-validation over 5 seeds."""
    request = Request(options)
    table, results = studies.on_csl(_models(model, request), ceiling, request.limits())
    raise_failures(results)
    return as_frame(table, request.notes())


@public
def train_zinc(
    model: Trained, *, bonds: bool = False, data: str | Path | None = None, **options: Unpack[Training]
) -> "Frame":
    """Regress on ZINC's molecules, or on the splits in the folder `data`. `attrs["curve"]` has a row for each epoch."""
    request, folder = Request(options), None if data is None else Path(data)
    table, curve, results = studies.on_zinc(_models(model, request), bonds, folder, request.limits())
    raise_failures(results)
    return as_frame(table, request.notes(), curve=list(curve.rows))


def _models(model: Trained, request: Request) -> studies.Models:
    sources: list[tuple[str, Any]]
    if isinstance(model, Mapping):
        sources = list(model.items())
    elif isinstance(model, list | tuple):  # A module such as `Sequential` can be iterated over, and is one model.
        sources = [("", own) for own in model]
    else:
        sources = [("", model)]
    if not sources:
        raise InputError("there are no models")
    for keyword, least in (("epochs", 0), ("batch", 1), ("width", 1), ("layers", 1), ("seeds", 1)):
        if any(count < least for count in request.counts(keyword)):
            raise InputError(f"{keyword} must be at least {least}")
    options, custom = request.model_options(None), request.encodings_and_rules()
    require_sendable((sources, options.pre_transform, options.call, options.model_arg, custom), "training")
    return studies.Models(
        sources=sources,
        options=options,
        featuriser=request["featuriser"],
        layers=request.counts("layers"),
        preset=request["preset"],
        settings={name: request[name] for name in studies.SETTINGS},
        custom=custom,
        first_seed=request.seed,
        seeds=request["seeds"],
        device=request["device"],
        tell=request.note,
    )


def _pair_study(model: Trained, request: Request, parts: Sequence[str] = ()) -> studies.PairStudy:
    models, chains = _models(model, request), request.chains()
    require_sendable(chains, "training")
    study = models.study(claim=request["ceiling"], untrained=request["untrained"])
    budget = studies.time_budget(request["budget"], parts)
    return studies.PairStudy(study, models.cases(chains), request["audit"], budget)


def _on_pairs(study: studies.PairStudy, pairs: list[Pair], request: Request, whole_brec: bool = False) -> "Frame":
    table, results, warnings = study.run(pairs, request.limits(), request["per_pair"], whole_brec)
    raise_failures(results)
    request.note(warnings)
    return as_frame(table, request.notes())
