"""The checks that a model passes, once in each process, before its exact run is believed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.ceiling import invariance
from lgpe_cli.models.ceiling.building import RUNNING_STATISTICS, features_of, shape_of, weights
from lgpe_cli.models.ceiling.codes import require_exact_form
from lgpe_cli.models.ceiling.subject import Subject
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import Pass
from lgpe_cli.support.errors import InputError, RunError

_KEPT_MODULES = 16
_admitted: dict[tuple, nn.Module] = {}


def admit(spec: ModelSpec, graphs: Sequence[Graph], memory: float | None = None) -> Subject:
    """The model's module for these graphs, or `Refused`."""
    require_exact_form(spec.encoding)
    features = features_of(spec, graphs, memory)
    smallest = min(graphs, key=lambda graph: (graph.m == 0, not graph.directed, graph.n))
    # The typical number of nodes only scales what weights multiply next, so one module serves graphs of all sizes.
    shape = replace(shape_of(spec, features, smallest), nodes=1.0)
    key = (spec.digest, shape, smallest.directed)
    if key not in _admitted:
        module = _checked(lambda: _materialised(Subject.new(spec, features, shape, memory), smallest), smallest)
        if len(_admitted) == _KEPT_MODULES:
            del _admitted[next(iter(_admitted))]
        _admitted[key] = module
    return Subject(spec, features, shape, _admitted[key], memory)


def _checked(new_subject: Callable[[], Subject], own: Graph) -> nn.Module:
    """`own` is one of the user's graphs, for a model that does not run on small ones."""
    rng = np.random.default_rng(0)
    draws = Draws(1, rng)
    subject = new_subject()
    subject.draw_weights(draws)
    sample = invariance.check_small_graphs(subject, own.directed, invariance.ALWAYS_TRIED, draws, rng) or own
    (given,) = subject.inputs([sample], rng)
    words = invariance.require_repeatable(subject, given, draws)

    # The twin has the same residues, but has seen no other graph and holds other floats.
    twin = replace(new_subject(), placeholder=1)
    for _, weight in weights(twin.module):
        weight.detach().add_(1)
    twin.draw_weights(draws)
    if twin.output(given, Pass(draws)).words != words:
        raise subject.refused("it depends on the graphs that it saw before, or on values that it reads outside PyTorch")
    _require_constant_buffers(new_subject(), sample)
    return subject.module


def _materialised(subject: Subject, graph: Graph) -> Subject:
    """The subject with all its weights. Lazy layers make theirs in the first pass."""
    if any(nn.parameter.is_lazy(x) for _, x in weights(subject.module)):
        before = _constants(subject.module)
        subject.float_pass([graph])
        for name in _constants(subject.module).keys() - before.keys():
            raise subject.refused(f"it has lazy layers, and keeps {name} from one call to the next")
    return subject


def _require_constant_buffers(subject: Subject, sample: Graph) -> None:
    before = {name: (x, x._version, x.clone()) for name, x in _constants(subject.module).items()}
    subject.module.train()
    with suppress(InputError, RunError, ValueError):  # Training has its own messages. What it wrote so far counts.
        subject.float_pass([sample, sample])
    subject.module.eval()  # A factory may return the same module every time.
    after = _constants(subject.module)
    for name, (tensor, version, copy) in before.items():
        if after.get(name) is not tensor or tensor._version != version or not _same(tensor, copy):
            raise subject.refused(f"training writes {name}, which is no parameter, running_mean or running_var")


def _constants(module: nn.Module) -> dict[str, Tensor]:
    """The buffers and the plain tensors of all submodules, which an exact run takes as they stand."""
    found = {}
    for prefix, part in module.named_modules():
        for name, x in (*part.named_buffers(recurse=False), *vars(part).items()):
            if isinstance(x, Tensor) and name not in RUNNING_STATISTICS:
                found[f"{prefix}.{name}".removeprefix("module.")] = x
    return found


def _same(a: Tensor, b: Tensor) -> bool:
    return np.array_equal(a.to_dense().numpy(force=True), b.to_dense().numpy(force=True), equal_nan=True)
