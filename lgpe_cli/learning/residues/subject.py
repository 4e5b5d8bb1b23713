"""A learner's module, ready to run on residues, and one pass of one graph through it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor, nn
from torch.jit import ScriptModule

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.learning.batch import Batch, Shape
from lgpe_cli.learning.geometric import pre_transformed
from lgpe_cli.learning.inputs import Features
from lgpe_cli.learning.learner import Learner
from lgpe_cli.learning.models.spe import SPE
from lgpe_cli.learning.models.user import UserModel
from lgpe_cli.learning.network import inner_shape
from lgpe_cli.learning.residues import shadows
from lgpe_cli.learning.residues.bound import VARIABLE, Ledger
from lgpe_cli.learning.residues.building import blank_batch, in_floats, new_module, weights
from lgpe_cli.learning.residues.codes import GraphCodes, encoding_codes
from lgpe_cli.learning.residues.dispatch import following
from lgpe_cli.learning.residues.draws import Draws
from lgpe_cli.learning.residues.refusal import Refused, Stopped, Unfollowed, describe, is_library
from lgpe_cli.learning.residues.values import Pass, Value
from lgpe_cli.usercode import place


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

    learner: Learner
    features: Features
    shape: Shape
    module: nn.Module
    memory: float | None = None
    placeholder: float = 0
    """The float that stands for each value of the encoding. Only the residues may matter."""

    @classmethod
    def new(cls, learner: Learner, features: Features, shape: Shape, memory: float | None) -> Subject:
        module = new_module(learner, shape)
        # The learned spectral encoding enters by its codes, so only the model behind it runs.
        return cls(learner, features, shape, module.model if isinstance(module, SPE) else module, memory)

    def inputs(self, graphs: Sequence[Graph], rng: np.random.Generator) -> list[CodedGraph]:
        if self.learner.encoding is None:
            return [CodedGraph(graph, None) for graph in graphs]
        codes = encoding_codes(self.learner.encoding, graphs, rng, self.memory)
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
                result = self.module(pre_transformed(self.learner.pre_transform, batch))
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
            self.module(pre_transformed(self.learner.pre_transform, self._batch(graphs)))

    def refused(self, reason: str) -> Refused:
        return Refused(f"{self.learner.label} has no exact run: {reason}")

    @contextmanager
    def _following(self, run: Pass) -> Iterator[None]:
        """A batch that holds nothing inexact is collated first, which spares a small model a seventh of its time."""
        inner = self.module.module if isinstance(self.module, UserModel) else None
        if inner is None or not _starts_with_hooks(inner) or self.learner.encoding or self.learner.pre_transform:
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
        channels = inner_shape(self.learner, self.shape).rpe
        rpe = batch.rpe.new_full((*batch.rpe.shape[:-1], channels), self.placeholder)
        return replace(batch, ape=batch.ape.fill_(self.placeholder), rpe=rpe)


def _starts_with_hooks(module: nn.Module) -> bool:
    return type(module).__call__ is nn.Module.__call__ and not isinstance(module, ScriptModule)


def _enter_codes(tensor: Tensor, codes: np.ndarray, run: Pass) -> None:
    """Give an encoding a random residue for each code and channel."""
    channels = tensor.shape[-1]
    residues = np.stack([run.draws.variables(f"encoding {channel}", codes[None]) for channel in range(channels)], -1)
    shadows.write(tensor, Value(run, residues, VARIABLE, True))
