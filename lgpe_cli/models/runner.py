"""Running a model on some graphs, in floating point or on residues."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models import batch as collation
from lgpe_cli.models.batch import Fields, explained
from lgpe_cli.models.blueprint import Blueprint
from lgpe_cli.models.codes import encoding_codes
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.inputs import Inputs, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.network import encoding_channels, fixed_spectral_encoding
from lgpe_cli.models.weights import Move, Values, moved, set_values, weights
from lgpe_cli.residues import shadows
from lgpe_cli.residues.bound import VARIABLE
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.precision import default_dtype, in_precision
from lgpe_cli.residues.refusal import Stopped, Unfollowed, is_library
from lgpe_cli.residues.values import ExactRun, Value
from lgpe_cli.support.usercode import place


class NoExactRun(Exception):
    """The model took a step that residues cannot follow. The text names it."""


@dataclass(frozen=True)
class Runner:
    """A model with its inputs. It takes graphs that `inputs` has `given` their tensors."""

    model: Model
    inputs: Inputs
    blueprint: Blueprint
    start: Values = field(default_factory=dict)
    """The weights as they were built or loaded."""
    memory: float | None = None

    @property
    def dtype(self) -> torch.dtype:
        return self.blueprint.dtype

    @property
    def label(self) -> str:
        return self.inputs.spec.label

    @property
    def module(self) -> nn.Module:
        return self.model.module

    def fresh(self) -> Runner:
        """With a new module, which has seen no graph and has the weights of the start."""
        runner = replace(self, model=replace(self.model, module=self.blueprint.build().module))
        set_values(runner.module, self.start)
        return runner

    def in_precision(self, dtype: torch.dtype) -> Runner:
        return replace(self, blueprint=replace(self.blueprint, dtype=dtype)).fresh()

    def move_weights(self, move: Move) -> None:
        set_values(self.module, moved(self.start, move))

    # In floating point.

    def with_values(self, graphs: Sequence[Graph]) -> list[Tensors]:
        """The graphs' tensors with the floats of any encoding. Each is rounded as its own numbering has it."""
        spec, features = self.inputs.spec, self.inputs.features
        if spec.encoding is None:
            return [tensors_of(graph) for graph in graphs]
        values = encode(graphs, spec.encoding, self.memory)
        if spec.kind == "spe":
            values = [fixed_spectral_encoding(spec, features, *one) for one in zip(graphs, values, strict=True)]
        else:
            values = [features.standardised(value, graph.n) for graph, value in zip(graphs, values, strict=True)]
        return [self.inputs.with_encoding(graph, value) for graph, value in zip(graphs, values, strict=True)]

    def floats(self, graphs: Sequence[Tensors]) -> list[np.ndarray]:
        """Each graph's rows, from one batch in evaluation mode."""
        with torch.no_grad(), self.precision() if self.inputs.spec.pre_transform else default_dtype(self.dtype):
            fields = [self.prepared(graph) for graph in graphs]
        with default_dtype(self.dtype):  # Widening floats slows each operator, and this runs several for each graph.
            arguments = self.collate(fields)
        with torch.no_grad(), self.precision():
            output = self.model.output(self._apply(arguments))
        return self.model.rows(output.double().numpy(force=True), graphs)

    def result(self, graphs: Sequence[Tensors], training: bool = False) -> Any:
        """What the module returns. It must be called within `precision`."""
        return self._apply(self.collate([self.prepared(graph) for graph in graphs]), training)

    def precision(self) -> AbstractContextManager[None]:
        return in_precision(self.dtype)

    def prepared(self, graph: Tensors) -> Fields:
        """One graph as it goes into a batch."""
        return self._transformed(collation.as_fields(graph, self.dtype))

    def _transformed(self, fields: dict[str, Any]) -> Fields:
        if self.inputs.form.encoding_in_x:
            fields = collation.with_encoding_in_x(fields)
        if transform := self.inputs.spec.pre_transform:
            fields = collation.pre_transformed(transform, fields, self.dtype)
        return fields if self.blueprint.device == "cpu" else collation.on_device(fields, self.blueprint.device)

    def collate(self, graphs: Sequence[Fields]) -> Any:
        with explained(self.label, "to get its batch"):
            return self.model.call.collate(graphs)

    def _apply(self, arguments: Any, training: bool = False) -> Any:
        with explained(self.label, f"when called {self.model.call.text}"):
            self.module.train()  # A module may drop what it has cached on the way in, and cache on the way out.
            self.module.train(training)
            return self.model.call.apply(self.module, arguments)

    # On residues.

    def with_codes(self, graphs: Sequence[Graph], rng: np.random.Generator) -> tuple[list[Tensors], bool]:
        """The graphs' tensors with the exact codes of any encoding; and whether those rest on a tolerance."""
        encoding = self.inputs.spec.encoding
        if encoding is None:
            return [tensors_of(graph) for graph in graphs], False
        codes, numeric = encoding_codes(encoding, graphs, rng, self.memory)
        return [
            self.inputs.with_encoding(graph, own[..., None]) for graph, own in zip(graphs, codes, strict=True)
        ], numeric

    def draw_weights(self, draws: Draws) -> None:
        for name, weight in weights(self.module):
            shadows.make_weight(weight, f"weight {name}", draws)

    def exact(self, graphs: Sequence[Tensors], run: ExactRun, placeholder: float = 0) -> list[np.ndarray]:
        """Each graph's rows of words, with the weights that were last drawn. NaN and ∞ have negative words.

        The `placeholder` is the float that stands for each value of the encoding. Only the residues may matter.
        """
        spec = self.inputs.spec
        fields = [self._with_residues(collation.as_fields(graph, self.dtype), run, placeholder) for graph in graphs]
        needs_following = spec.encoding is not None or spec.pre_transform is not None
        try:
            with default_dtype(self.dtype):
                arguments = None if needs_following else self.collate(fields)
            with following(run, self.memory):
                if needs_following:
                    arguments = self.collate([self._transformed(graph) for graph in fields])
                output = self.model.output(self._apply(arguments))
            words = shadows.read(output, run).words()
        except Stopped as stop:
            raise NoExactRun(f"{stop.operator}{place(stop, is_library)} {stop.reason}") from None
        except Unfollowed as reason:
            raise NoExactRun(f"its output {reason}") from None
        return self.model.rows(np.moveaxis(words, 0, -1), graphs)

    def _with_residues(self, fields: dict[str, Any], run: ExactRun, placeholder: float) -> dict[str, Any]:
        """Give the encoding a random residue for each code and channel."""
        spec, features = self.inputs.spec, self.inputs.features
        if spec.encoding is None:
            return fields
        name = "ape" if features.absolute else "rpe"
        codes = fields[name].numpy()[:, 0]
        channels = encoding_channels(spec, features)
        tensor = torch.full((len(codes), channels), placeholder, dtype=self.dtype)
        if tensor.numel():
            residues = run.draws.variables("encoding", codes[:, None] * channels + np.arange(channels))
            shadows.write(tensor, Value(run, residues, VARIABLE, True))
        return fields | {name: tensor}
