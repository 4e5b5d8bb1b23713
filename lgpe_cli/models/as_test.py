"""A PyTorch model as a test like any other, decided by its exact run. PyTorch is imported only where a model runs."""

import copy
import functools
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.effect import require_effect
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.usercode import UserCode
from lgpe_cli.wl.method import About, Code, Cost, Extent, Method, Problem, Settings, Shortcuts, Test
from lgpe_cli.wl.refine import Refined, Stop

Source = str | Callable[..., Any]
"""A built-in model's name, `my_file.py:function`, or in Python the function itself."""

_BYTES_PER_PAIR = 64
"""The adjacency matrix of the batch, with its residues. What a model needs beyond that is checked as it runs."""


@dataclass(frozen=True)
class ModelOptions:
    """What applies to all the models of one command."""

    pe: Sequence[str] = ()
    layers: int | None = None
    width: int | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    pre_transform: Source | None = None
    alone: bool = False


def model_methods(
    models: Sequence[tuple[str, Source]], options: ModelOptions, encodings: Sequence[UserEncoding] = ()
) -> list[Method]:
    """A method for each (name, source) and each encoding. With several encodings, theirs go in front of the name."""
    if not models:
        if options != ModelOptions():
            raise InputError("--pe, --layers, --width, --model-arg and --pre-transform apply only with --model")
        return []
    if not find_spec("torch"):
        raise InputError("--model needs PyTorch: pip install 'lgpe[train]'")
    pes = options.pe or ["none"]
    specs = [_spec(name, source, pe, options, encodings) for name, source in models for pe in pes]
    require_effect(options.arguments, specs)
    methods = []
    for spec in specs:
        method = model_test(spec).method
        methods.append(replace(method, name=f"{spec.pe}-{method.name}") if len(pes) > 1 else method)
    return methods


def model_test(spec: ModelSpec) -> Test:
    """The test that tells apart whatever some weights of this model might. It raises `InputError` if it is refused."""
    codes = [spec.code, spec.pre_transform, *(member.user.code for member in spec.members if member.user)]
    given = [code for code in codes if code is not None]
    method = Method(
        spec.label,
        About("a model, run on residues"),
        partial(_run, spec),
        cost=Cost(memory=_least_memory),
        shortcuts=Shortcuts(partial(_fingerprints, spec)),
        code=Code(spec.digest, from_file=bool(given) and all(type(code) is UserCode for code in given)),
        confirms=partial(_confirms, spec),
        evidence="generic",
    )
    return Test(method.name, method)


def require_rounds_apply(tests: Sequence[Test], rounds: int | None) -> None:
    """Rounds limit the other tests, so that they can be set beside a model of that depth."""
    if rounds is not None and tests and all(test.method.evidence == "generic" for test in tests):
        raise InputError("--rounds does not apply to a model; --layers sets its depth")


def _spec(name: str, source: Source, pe: str, options: ModelOptions, encodings: Sequence[UserEncoding]) -> ModelSpec:
    if name and not re.fullmatch(r"[A-Za-z_][\w-]*", name):
        raise InputError(f"{name!r} cannot name a model: it is not a plain word")
    sizes = {key: getattr(options, key) for key in ("layers", "width") if getattr(options, key) is not None}
    transform = options.pre_transform
    if isinstance(source, str):
        named = transform if isinstance(transform, str) else None
        spec = ModelSpec.parse("pairs", source, pe, "default", sizes, options.arguments, encodings, pre_transform=named)
    else:  # PPGN takes any encoding, and lends nothing else.
        spec = ModelSpec.parse("pairs", "ppgn", pe, custom=encodings)
        factory = _live(name, _copying(name, source))
        spec = replace(spec, model=name, code=factory, arguments={**options.arguments, **sizes})
    if transform is not None and spec.pre_transform is None:
        if spec.code is None or spec.kind == "spe":
            raise InputError("--pre-transform is for a PyTorch Geometric model of your own, and not with spe")
        code = UserCode.load(transform) if isinstance(transform, str) else _live("the pre-transform", transform)
        spec = replace(spec, pre_transform=code)
    return replace(spec, name=name or spec.name or (source if isinstance(source, str) else ""))


@dataclass(frozen=True)
class _LiveCode(UserCode):
    """A function of the running program, which cannot go to a worker."""

    live: Callable[..., Any]

    def function(self) -> Callable[..., Any]:
        return self.live


def _live(name: str, function: Callable[..., Any]) -> UserCode:
    """What the function does may change between calls, as in a notebook, so its digest never repeats."""
    return _LiveCode(name, "", "", Path(), (), uuid.uuid4().hex, function)


def _copying(name: str, factory: Callable[..., Any]) -> Callable[..., Any]:
    """A factory may hand out a module that its caller still needs, and the checks change weights."""
    if not callable(factory) or hasattr(factory, "state_dict"):
        raise InputError(f"the model {name} must be a source, or a function of (in_dim, out_dim) that builds a module")

    @functools.wraps(factory, updated=())
    def copied(*arguments: Any, **keywords: Any) -> Any:
        return copy.deepcopy(factory(*arguments, **keywords))

    return copied


def _run(spec: ModelSpec, problem: Problem) -> Refined:
    from lgpe_cli.models.ceiling import verdicts

    graphs = list(problem.graphs)
    found = verdicts.classes(spec, graphs, problem.rng, problem.memory)
    if problem.stop is not Stop.AT_FIRST_SPLIT or len(graphs) != 2:
        return found
    if found.classes[0] == found.classes[1]:
        reason = verdicts.last_difference(spec, graphs[0], graphs[1], problem.rng, problem.memory)
    elif _confirms(spec, graphs[0], graphs[1], problem.settings):
        reason = "random weights separate the graphs in float64 too"
    else:
        reason = "not ruled out, but no random weights that were tried separate the graphs in float64"
    return replace(found, reason=reason)


def _fingerprints(spec: ModelSpec, test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """Labels and encodings are numbered among the graphs at hand, so with them no hash holds across processes."""
    if graphs.labelled or spec.encoding or not len(graphs):
        return np.zeros(len(graphs), np.uint64)
    from lgpe_cli.models.ceiling.verdicts import hashes

    return hashes(spec, list(graphs), settings.seed, settings.memory)


def _confirms(spec: ModelSpec, first: Graph, second: Graph, settings: Settings) -> bool:
    from lgpe_cli.models.ceiling.witness import separated_in_floats

    return separated_in_floats(spec, first, second, np.random.default_rng(settings.seed), settings.memory)


def _least_memory(test: Test, extent: Extent) -> float:
    return _BYTES_PER_PAIR * extent.nodes**2
