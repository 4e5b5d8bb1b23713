"""A model's module, ready to run on residues, and one pass of one graph through it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor, nn
from torch.jit import ScriptModule

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import Batch, Shape
from lgpe_cli.models.ceiling.building import blank_batch, in_floats, new_module, weights
from lgpe_cli.models.ceiling.codes import GraphCodes, encoding_codes
from lgpe_cli.models.geometric import pre_transformed
from lgpe_cli.models.inputs import Features
from lgpe_cli.models.network import inner_shape
from lgpe_cli.models.networks.spe import SPE
from lgpe_cli.models.networks.user import UserModel
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues import shadows
from lgpe_cli.residues.bound import VARIABLE, Ledger
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.refusal import Refused, Stopped, Unfollowed, describe, is_library
from lgpe_cli.residues.values import Pass, Value
from lgpe_cli.support.usercode import place


@dataclass(frozen=True)
class CodedGraph:
    """A graph with the codes of its encoding, if there is one."""

    graph: Graph
    codes: GraphCodes | None

    def relabelled(self, new: np.ndarray) -> CodedGraph:
        if self.codes is None:
            return CodedGraph(self.graph.relabelled(new), None)
        old = np.ix_(*[np.argsort(new)] * self.codes.array.ndim)
        return CodedGraph(self.graph.relabelled(new), replace(self.codes, array=self.codes.array[old]))


@dataclass(frozen=True)
class Residues:
    words: bytes
    """Equal for two graphs exactly if the model's outputs have equal residues."""
    ledger: Ledger


@dataclass(frozen=True)
class Subject:
    """`features` numbers the labels of the graphs that are compared, as training on them would."""

    spec: ModelSpec
    features: Features
    shape: Shape
    module: nn.Module
    memory: float | None = None
    placeholder: float = 0
    """The float that stands for each value of the encoding. Only the residues may matter."""

    @classmethod
    def new(cls, spec: ModelSpec, features: Features, shape: Shape, memory: float | None) -> Subject:
        module = new_module(spec, shape)
        # The learned spectral encoding enters by its codes, so only the model behind it runs.
        return cls(spec, features, shape, module.model if isinstance(module, SPE) else module, memory)

    def inputs(self, graphs: Sequence[Graph], rng: np.random.Generator) -> list[CodedGraph]:
        if self.spec.encoding is None:
            return [CodedGraph(graph, None) for graph in graphs]
        codes = encoding_codes(self.spec.encoding, graphs, rng, self.memory)
        return [CodedGraph(graph, each) for graph, each in zip(graphs, codes, strict=True)]

    def draw_weights(self, draws: Draws) -> None:
        for name, weight in weights(self.module):
            shadows.make_weight(weight, f"weight {name}", draws)

    def output(self, given: CodedGraph, run: Pass) -> Residues:
        """Run the module on one graph, with the weights that were last drawn."""
        batch = self._batch([given.graph])
        if given.codes is not None and given.graph.n:
            _enter_codes(batch.ape if self.features.absolute else batch.rpe, given.codes.array, run)
        try:
            with self._following(run):
                result = self.module(pre_transformed(self.spec.pre_transform, batch))
            value = shadows.read(result, run)
        except Stopped as stop:
            raise self.refused(f"{stop.operator}{place(stop, is_library)} {stop.reason}") from None
        except Unfollowed as reason:
            raise self.refused(f"its output {reason}") from None
        if value.special is not None:
            raise self.refused(f"it returns NaN or ∞ on {describe(given.graph)}, whatever its weights")
        return Residues(value.words().tobytes(), run.ledger)

    def float_pass(self, graphs: Sequence[Graph]) -> None:
        """Run the module in floating point, for what that does to it."""
        with in_floats():
            self.module(pre_transformed(self.spec.pre_transform, self._batch(graphs)))

    def refused(self, reason: str) -> Refused:
        return Refused(f"{self.spec.label} has no exact run: {reason}")

    @contextmanager
    def _following(self, run: Pass) -> Iterator[None]:
        """A batch that holds nothing inexact is collated first, which spares a small model a seventh of its time."""
        inner = self.module.module if isinstance(self.module, UserModel) else None
        if inner is None or not _starts_with_hooks(inner) or self.spec.encoding or self.spec.pre_transform:
            with following(run, self.memory):
                yield
            return
        with ExitStack() as stack:

            def start(*_: object) -> None:
                hook.remove()
                stack.enter_context(following(run, self.memory))

            hook = stack.enter_context(inner.register_forward_pre_hook(start, prepend=True))
            yield

    def _batch(self, graphs: Sequence[Graph]) -> Batch:
        batch = blank_batch(self.features, graphs)
        channels = inner_shape(self.spec, self.shape).rpe
        rpe = batch.rpe.new_full((*batch.rpe.shape[:-1], channels), self.placeholder)
        return replace(batch, ape=batch.ape.fill_(self.placeholder), rpe=rpe)


def _starts_with_hooks(module: nn.Module) -> bool:
    return type(module).__call__ is nn.Module.__call__ and not isinstance(module, ScriptModule)


def _enter_codes(tensor: Tensor, codes: np.ndarray, run: Pass) -> None:
    """Give an encoding a random residue for each code and channel."""
    channels = tensor.shape[-1]
    residues = np.stack([run.draws.variables(f"encoding {channel}", codes[None]) for channel in range(channels)], -1)
    shadows.write(tensor, Value(run, residues, VARIABLE, True))
