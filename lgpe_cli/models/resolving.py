"""From the options of a command, or the keywords of a function, to the specification of each model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lgpe_cli.datasets.sources import Sources
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.formats import ReadOptions
from lgpe_cli.formats.objects import is_single
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.usage import Checkpoint, Feed, Usage
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.files import note_input
from lgpe_cli.support.options import Source
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import UserCode, user_code

_EXAMPLES_KEPT = 64
_WEIGHTS = ("all", "own")


def usage_of(options: ModelOptions, featuriser: Source | None = None) -> Usage:
    if options.weights not in _WEIGHTS:
        raise unknown("weights", options.weights, _WEIGHTS)
    like = () if options.like is None else read_examples(options.like, featuriser)
    if any(graph.tensors is None for graph in like):
        sources = f"a Data, an OGB folder or an .npz with x; {option('featuriser')} makes tensors from SMILES"
        raise InputError(f"{option('like')} takes graphs that come as tensors: {sources}")
    features = Feed.parse(options.features) if options.features else Feed.OWN if featuriser else None
    if like and features is Feed.ONE_HOT:
        raise InputError(f"{option('like')} and {option(features='one-hot')} both say what the model gets; drop one")
    call = None if options.call is None else user_code("the call", options.call)
    checkpoint = None if options.checkpoint is None else _read_checkpoint(Path(options.checkpoint))
    return Usage(call, like, features, options.alone, checkpoint, options.weights == "own")


def model_spec(
    name: str,
    source: Source,
    pe: str,
    options: ModelOptions,
    usage: Usage,
    encodings: Sequence[UserEncoding] = (),
    preset: str = "default",
) -> ModelSpec:
    """On the command line the name is part of the source, as in `mine=my_file.py:Net`."""
    if name and not re.fullmatch(r"[A-Za-z_][\w-]*", name):
        raise InputError(f"{name!r} cannot name a model: it is not a plain word")
    sizes = {key: getattr(options, key) for key in ("layers", "width") if getattr(options, key) is not None}
    spec = ModelSpec.parse(
        "pairs",
        source,
        pe,
        preset,
        sizes | {"dtype": "float64"},
        options.model_arg,
        encodings,
        "",
        options.pre_transform,
        usage,
    )
    return replace(spec, name=name or spec.name or (source if isinstance(source, str) else spec.model))


def read_examples(given: Any, featuriser: Source | None = None) -> tuple[Graph, ...]:
    """The first graphs of a file, of an object, or of the object that `my_file.py:name` names."""
    if isinstance(given, str) and given.rpartition(":")[0].endswith(".py"):
        given = UserCode.load(given).value()
    if (
        not is_single(given)
        and hasattr(given, "__len__")
        and not hasattr(given, "to_data_list")
        and not hasattr(given, "iloc")
    ):
        given = [given[i] for i in range(min(len(given), _EXAMPLES_KEPT))]
    graphs = Sources(ReadOptions(featuriser=featuriser, skip_invalid=True, for_models=True)).collection(given)
    if not len(graphs):
        raise InputError(f"{option('like')} holds no graph")
    return tuple(graphs[i] for i in range(min(len(graphs), _EXAMPLES_KEPT)))


def _read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    note_input(path)
    return Checkpoint.of(str(path), path.read_bytes())
