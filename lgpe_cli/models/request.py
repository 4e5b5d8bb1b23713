"""From the options of a command to the specification of each model. Nothing here imports PyTorch."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from lgpe_cli.datasets.sources import Sources
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.formats import ReadOptions
from lgpe_cli.formats.objects import is_single
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.spec import Checkpoint, Feed, ModelSpec
from lgpe_cli.networks.catalogue import DEEPSET_SETTINGS, MODELS, NETWORK_SETTINGS
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.files import note_input
from lgpe_cli.support.options import Source
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import UserCode, user_code

_EXAMPLES_THAT_LEND = 64
_WEIGHTS = ("all", "own")
_ADAMW_SETTINGS = ("warmup", "clip")


def model_specs(
    sources: Sequence[tuple[str, Source]],
    options: ModelOptions,
    featuriser: Source | None = None,
    encodings: Sequence[UserEncoding] = (),
    preset: str = "default",
    task: str = "pairs",
    changes: Mapping[str, Any] | None = None,
    variant: str = "",
) -> list[ModelSpec]:
    """Each (name, source) with each encoding. On the command line the name is part of the source.

    A training `task` brings its `changes` to the preset. Any other question is asked in float64.
    """
    if changes is None:
        sizes = {"layers": options.layers, "width": options.width}
        changes = {key: size for key, size in sizes.items() if size is not None} | {"dtype": "float64"}
    loaded = _loaded(options, featuriser)
    specs = []
    for (name, source), pe in product(sources, options.pe or ["none"]):
        if name and not re.fullmatch(r"[A-Za-z_][\w-]*", name):
            raise InputError(f"{name!r} cannot name a model: it is not a plain word")
        spec = ModelSpec.parse(task, source, pe, preset, changes, options.model_arg, encodings, variant)
        spec = replace(spec, name=name or spec.name, **loaded)
        _require_options_apply(spec)
        specs.append(spec if spec.code else replace(spec, features=None))
    require_effect(options.model_arg, specs)
    return specs


def read_examples(given: Any, featuriser: Source | None, most: int) -> tuple[Graph, ...]:
    """The first graphs of a file, of an object, or of the object that `my_file.py:name` names."""
    if isinstance(given, str) and given.rpartition(":")[0].endswith(".py"):
        given = UserCode.load(given).value()
    is_batch_or_table = hasattr(given, "to_data_list") or hasattr(given, "iloc")
    if not is_single(given) and hasattr(given, "__len__") and not is_batch_or_table:
        given = [given[i] for i in range(min(len(given), most))]
    options = ReadOptions(featuriser=featuriser, skip_invalid=True, for_models=True, most_molecules=most)
    graphs = Sources(options).collection(given)
    if not len(graphs):
        raise InputError(f"{option('like')} holds no graph")
    return tuple(graphs[i] for i in range(min(len(graphs), most)))


def _loaded(options: ModelOptions, featuriser: Source | None) -> dict[str, Any]:
    """The fields of a `ModelSpec` that all models of a command share."""
    if options.weights not in _WEIGHTS:
        raise unknown("weights", options.weights, _WEIGHTS)
    features = _member(Feed, "features", options.features) if options.features else Feed.OWN if featuriser else None
    examples = () if options.like is None else read_examples(options.like, featuriser, _EXAMPLES_THAT_LEND)
    if any(graph.tensors is None for graph in examples):
        sources = f"a Data, an OGB folder or an .npz with x; {option('featuriser')} makes tensors from SMILES"
        raise InputError(f"{option('like')} takes graphs that come as tensors: {sources}")
    if examples and features is Feed.ONE_HOT:
        raise InputError(f"{option('like')} and {option(features='one-hot')} both say what the model gets; drop one")
    return {
        "options": replace(options, like=None, call=None, pre_transform=None, model_arg={}),
        "pre_transform": None
        if options.pre_transform is None
        else user_code("the pre-transform", options.pre_transform),
        "call": None if options.call is None else user_code("the call", options.call),
        "examples": examples,
        "checkpoint": None if options.checkpoint is None else _read_checkpoint(Path(options.checkpoint)),
        "features": features,
        "roles": {name: _member(Role, "role", role) for name, role in options.roles.items()},
    }


def _member(choices: Any, kind: str, name: str) -> Any:
    if str(name).lower() not in list(choices):
        raise unknown(kind, name, choices)
    return choices(name.lower())


def _read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    note_input(path)
    return Checkpoint.of(str(path), path.read_bytes())


def _require_options_apply(spec: ModelSpec) -> None:
    for_own_model = {
        "pre_transform": spec.pre_transform,
        "call": spec.call,
        "like": spec.examples,
        "checkpoint": spec.checkpoint,
        "weights": spec.trained,
        "roles": spec.roles,
    }
    for name, given in for_own_model.items():
        if given and not spec.code:
            raise InputError(f"{option(name)} is for a model of your own, not for {spec.model}")
    if spec.pre_transform and spec.kind == "spe":
        raise InputError(f"spe is learned with the model, so it cannot come before {option('pre_transform')}")
    if spec.trained and spec.encoding_of_each_run:
        cause = f"{option('pe')} is scaled anew for each question, so given weights cannot read it"
        raise InputError(f"{cause}; use {option('pre_transform')}")


# An argument that changes nothing is refused. Its run would pass for an ablation that made no difference.


def require_effect(keys: Iterable[str], specs: Sequence[ModelSpec]) -> None:
    """Each setting must reach at least one of a command's models."""
    for key in keys:
        reasons = [why_unused(key, spec) for spec in specs]
        if all(reasons):
            raise InputError(f"{option('model_arg')} {key} would change nothing: {'; '.join(dict.fromkeys(reasons))}")


def why_unused(key: str, spec: ModelSpec) -> str:
    """Why this setting does not reach the model, or nothing if it does. A user's factory gets them all."""
    if spec.code:
        return ""
    if key == "standardise" and spec.encoding is None:
        return f"there is no {option('pe')} to standardise"
    if key in _ADAMW_SETTINGS and spec.recipe.schedule == "plateau":
        return "it needs schedule=linear or schedule=epochwise"
    if key not in NETWORK_SETTINGS:
        return ""

    own = _network_settings(spec, spec.as_published)
    if key in own:
        return ""
    if key in _network_settings(spec, not spec.as_published):
        return f"{spec.model} has it only {'without' if spec.as_published else 'with'} {option(preset='paper')}"
    return f"{spec.model} has only {', '.join(own)}"


def _network_settings(spec: ModelSpec, published: bool) -> list[str]:
    model = MODELS[spec.model]
    if not published or model.published_settings is None:
        return sorted(model.settings)
    of_encoding = DEEPSET_SETTINGS if spec.kind == "spe" else set()
    return sorted(model.published_settings | of_encoding)
