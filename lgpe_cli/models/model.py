"""A model as one value that runs, in floating point or on residues. `resolving.py` makes one."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.graphs.typed import TypedTensors
from lgpe_cli.models import batch
from lgpe_cli.models.batch import BatchLimit, ModelFailed, TorchGraph, blaming
from lgpe_cli.models.building import BuiltModule, build, fixed_seeds, precision_of, switches_modes_itself
from lgpe_cli.models.calls import Call
from lgpe_cli.models.copying import convert, load_lazy_state
from lgpe_cli.models.inputs import InputFormat
from lgpe_cli.models.outputs import GraphOutputs, Output, RowKind, returned_tensors
from lgpe_cli.models.shared_state import SharedState
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.weights import (
    WeightPerturbation,
    Weights,
    WeightValues,
    set_values,
    tensors_by_name,
    trainable_parameters,
)
from lgpe_cli.networks.batch import Shape
from lgpe_cli.residues import shadows
from lgpe_cli.residues.bound import VARIABLE_HEIGHT
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.precision import default_dtype, in_precision
from lgpe_cli.residues.self_test import require_working_libraries
from lgpe_cli.residues.stops import ExactRunStopped, UnsupportedOperation, is_library_frame
from lgpe_cli.residues.values import ExactRun, ExactValue
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import place

Result = TypeVar("Result")


class NoExactRun(Exception):
    """The model took a step that residues cannot follow. The text names it."""


Failure = ModelFailed | NoExactRun | TooLarge


@dataclass(frozen=True)
class Model:
    """A module, with how it is fed and called and what it returns.

    Its methods take graphs from `inputs.for_floats` or `inputs.for_residues`.
    """

    inputs: InputFormat
    call: Call
    shape: Shape
    """The widths that the module is built for."""
    built: BuiltModule
    """What the source made. Its module stays in the precision that it was built with."""
    module: nn.Module
    """The one that runs, in `dtype`."""
    dtype: torch.dtype = torch.float64
    device: str = "cpu"
    outputs: tuple[Output, ...] = ()
    unread_outputs: tuple[str, ...] = ()
    """The names of further tensors that it returns, and that have no row for each graph, node, arc or link."""
    weights: Weights = field(default_factory=Weights)
    own_dtype: torch.dtype = torch.float64
    """The precision in which its user runs it."""
    as_for_inference: bool = False
    """Whether it runs under `no_grad`, where PyTorch's transformer layers take their fast path."""
    lazy_state: Mapping[str, Any] | None = None
    """For a module with lazy layers, the weights that they made on their first graph."""
    shared_state: SharedState = field(default_factory=SharedState)
    """What its code kept outside the module, before any graph ran."""

    @property
    def spec(self) -> ModelSpec:
        return self.inputs.spec

    @property
    def label(self) -> str:
        return self.spec.label

    @property
    def row_kind(self) -> RowKind:
        return self.outputs[0].row_kind

    @property
    def node_types(self) -> list[str]:
        """On typed graphs, the types whose nodes get rows, if the first output has a row for each node."""
        types = [output.store for output in self.outputs if isinstance(output.store, str)]
        return list(dict.fromkeys(types)) if self.row_kind is RowKind.NODE else []

    def nodes_with_rows(self, graph: Tensors) -> np.ndarray | slice:
        """The other nodes of a typed graph have zeros in the outputs, which must not count as the model's."""
        if not (self.node_types and isinstance(graph, TypedTensors)):
            return slice(None)
        return np.concatenate([graph.members(node_type) for node_type in self.node_types])

    @property
    def precision_name(self) -> str:
        return str(self.own_dtype).removeprefix("torch.")

    def describe(self) -> str:
        """How it was built and called, for a note."""
        how = f"is {self.built.description}, called {self.call.description}"
        sorted_arcs = "; its arcs are sorted by their heads" if self.inputs.sort_by_target else ""
        of_types = f" of {', '.join(self.node_types)}" if self.node_types else ""
        return f"{self.label} {how}, with a row for each {self.row_kind.value}{of_types}{sorted_arcs}"

    # Variants of the model.

    def with_outputs_for(self, level: RowKind) -> tuple[Model, str]:
        """The model with only the outputs that answer for graphs, nodes or links; and a clause on any others.

        A node or a link goes by its own rows, and a link without any by those of its ends. A graph goes by its own
        row, together with the first output and those like it.
        """
        kinds = [output.row_kind for output in self.outputs]
        wanted: Sequence[RowKind]
        if level is RowKind.GRAPH:
            wanted = [kind for kind in dict.fromkeys([kinds[0], level]) if kind in kinds and kind is not RowKind.LINK]
        else:
            wanted = [kind for kind in (level, RowKind.NODE) if kind in kinds][:1]
        main = tuple(output for kind in wanted or kinds[:1] for output in self.outputs if output.row_kind is kind)
        count = len(self.outputs) + len(self.unread_outputs)
        names = " and ".join(output.name for output in main)
        clause = f"; of the {count} tensors that it returns, the answer is about {names} ({option('call')} chooses)"
        return replace(self, outputs=main), clause if len(main) < count else ""

    def fresh(self, with_gradients: bool = False) -> Model:
        """With a new module, which has seen no graph and has the weights of the start.

        Without gradients its parameters need none. Autograd stays on, for a model that takes gradients in `forward`.
        """
        with fixed_seeds(), warnings.catch_warnings(action="ignore"):  # The first module has given any warnings.
            module = build(self.spec, self.shape).module
        if self.dtype != precision_of(module) or self.dtype == torch.float64 or self.device != "cpu":
            convert(module, self.dtype, self.device)
        if self.lazy_state:
            load_lazy_state(module, self.lazy_state)
        set_values(module, self.weights.start)
        learned = {id(parameter) for parameter in trainable_parameters(module).values()}
        for parameter in module.parameters():
            parameter.requires_grad = with_gradients and id(parameter) in learned
        if not switches_modes_itself(module):
            module.eval()
        return replace(self, module=module)

    def in_own_precision(self) -> Model:
        """The untouched module, with the present weights. For a model in float64, that is the model itself."""
        if self.own_dtype == self.dtype:
            return self
        set_values(self.built.module, self.weight_values())
        return replace(self, module=self.built.module, dtype=self.own_dtype)

    # Its weights.

    def weight_values(self) -> WeightValues:
        """The weights themselves, and no copies."""
        return {name: x for name, x in tensors_by_name(self.module).items() if name in self.weights.start}

    def perturb_weights(self, perturbation: WeightPerturbation) -> None:
        set_values(self.module, self.weights.perturbed(perturbation))

    @contextmanager
    def using_weights(self, values: WeightValues) -> Iterator[None]:
        """Within the block the module has these weights, and afterwards those that it had."""
        before = {name: x.detach().clone() for name, x in self.weight_values().items() if name in values}
        set_values(self.module, values)
        try:
            yield
        finally:
            set_values(self.module, before)

    def draw_weights(self, draws: Draws, redrawn: Sequence[str] = ()) -> None:
        """Give each weight random residues, for the runs on these draws. Those that are `redrawn` get other ones."""
        for name, weight in self.weight_values().items():
            variable = f"{'other' if name in redrawn else 'weight'} {name}"
            shadows.make_weight(weight, variable, draws, self.weights.zero_rows.get(name))

    # In floating point.

    def floats(self, graphs: Sequence[Tensors]) -> list[GraphOutputs]:
        """Each graph's outputs in float64, from one batch in evaluation mode."""
        return self.floats_from(self.arguments_for(graphs), graphs)

    def floats_from(self, arguments: Any, graphs: Sequence[Tensors]) -> list[GraphOutputs]:
        """The same, for a batch that `arguments_for` has made of these graphs."""
        tensors = self.output_tensors(self.result(arguments))
        return self._by_graph([tensor.detach().double().numpy(force=True) for tensor in tensors], graphs)

    def arguments_for(self, graphs: Sequence[Tensors]) -> Any:
        """The batch that the call takes."""
        # Widening floats slows each operator, and making a batch takes several for each graph.
        with self.precision() if self.spec.pre_transform else default_dtype(self._default_dtype):
            torch_graphs = [self.torch_graph(graph) for graph in graphs]
        with default_dtype(self._default_dtype):
            return self.collate(torch_graphs)

    def result(self, arguments: Any, training: bool = False) -> Any:
        """What the module returns on a batch."""
        with self.precision():
            return self._apply(arguments, training)

    def output_tensors(self, result: Any) -> list[Tensor]:
        returned = returned_tensors(result)
        return [output.tensor_in(returned) for output in self.outputs]

    def precision(self) -> AbstractContextManager[None]:
        """In float64, even the floats that the model's code asks to be narrower are kept wide.

        Keeping them so would turn off the fast paths that a run for inference is there to try.
        """
        return (default_dtype if self.as_for_inference else in_precision)(self._default_dtype)

    def torch_graph(self, graph: Tensors) -> TorchGraph:
        """One graph as it goes into a batch."""
        return self._transformed(batch.as_torch_graph(graph, self.dtype))

    def collate(self, graphs: Sequence[TorchGraph]) -> Any:
        with blaming(self.label, "to get its batch"):
            return self.call.collate(graphs, self.spec.roles)

    # On residues.

    def residues(self, graphs: Sequence[Tensors], run: ExactRun, placeholder: float = 0) -> list[GraphOutputs]:
        """Each graph's outputs as residues modulo the primes, with the weights that were last drawn.

        NaN and ∞ are negative numbers. The `placeholder` is the float that stands for each value of the encoding.
        """
        require_working_libraries()  # A model may import PyTorch Geometric only as it runs.
        fields = [self._with_residues(batch.as_torch_graph(graph, self.dtype), run, placeholder) for graph in graphs]
        batch_needs_residues = bool(self.spec.encoding_of_each_run or self.spec.pre_transform)
        try:
            with default_dtype(self.dtype):
                arguments = None if batch_needs_residues else self.collate(fields)
            with following(run, self.inputs.memory):
                if batch_needs_residues:
                    arguments = self.collate([self._transformed(graph) for graph in fields])
                tensors = self.output_tensors(self._apply(arguments))
            arrays = [np.moveaxis(shadows.read(tensor, run).comparable(), 0, -1) for tensor in tensors]
        except ExactRunStopped as stop:
            raise NoExactRun(f"{stop.operator}{place(stop, is_library_frame)} {stop.reason}") from None
        except UnsupportedOperation as reason:
            raise NoExactRun(f"its output {reason}") from None
        return self._by_graph(arrays, graphs, run.draws.count)

    def _with_residues(self, fields: dict[str, Any], run: ExactRun, placeholder: float) -> dict[str, Any]:
        """Give the encoding a random residue for each code and channel."""
        if self.spec.encoding_of_each_run is None:
            return fields
        name, channels = self.inputs.encoding_name, self.inputs.encoding_channels
        codes = fields[name].numpy()[:, 0]
        tensor = torch.full((len(codes), channels), placeholder, dtype=self.dtype)
        if tensor.numel():
            residues = run.draws.variables("encoding", codes[:, None] * channels + np.arange(channels))
            shadows.write(tensor, ExactValue(run, residues, VARIABLE_HEIGHT, True))
        return fields | {name: tensor}

    # For both.

    @property
    def _default_dtype(self) -> torch.dtype:
        """A program that runs a module in half precision leaves PyTorch's default as it is."""
        return torch.promote_types(self.dtype, torch.float32)

    @cached_property
    def _switches_modes_itself(self) -> bool:
        return switches_modes_itself(self.module)

    @cached_property
    def _is_traced(self) -> bool:
        return any(isinstance(part, torch.fx.GraphModule) for part in self.module.modules())

    def _without_fx_tracebacks(self) -> AbstractContextManager[Any]:
        """A traced module, as from `to_hetero`, prints each exception that it raises. We report those ourselves."""
        return redirect_stderr(io.StringIO()) if self._is_traced else nullcontext()

    def _transformed(self, fields: dict[str, Any]) -> TorchGraph:
        if self.inputs.encoding_in_x and self.spec.encoding:
            fields = batch.with_encoding_in_x(fields)
        if self.spec.pre_transform:
            solved = {name: fields[name] for name in self.inputs.solved_by_pre_transform if name in fields}
            given = {name: value for name, value in fields.items() if name not in solved} if solved else fields
            with torch.no_grad():
                fields = batch.pre_transformed(self.spec.pre_transform, given, self.dtype)
            for name, value in solved.items():
                fields[name] = value
        return fields if self.device == "cpu" else batch.on_device(fields, self.device)

    def _apply(self, arguments: Any, training: bool = False) -> Any:
        when = f"when called {self.call.description}"
        gradients = torch.no_grad() if self.as_for_inference else _as_with_gradients()
        with blaming(self.label, when), gradients, self._without_fx_tracebacks():
            try:
                if training and not self.module.training:
                    self.module.train()
                if self.module.training and not training:
                    self.module.eval()
                return self.call.apply(self.module, arguments)
            finally:
                # Its `eval` may merge weights or fill a cache. So its weights change in training mode, as they would.
                if self._switches_modes_itself:
                    self.module.train()

    def _by_graph(
        self, arrays: Sequence[np.ndarray], graphs: Sequence[Tensors], numbers_per_entry: int = 1
    ) -> list[GraphOutputs]:
        parts = (output.split(x, graphs, numbers_per_entry) for output, x in zip(self.outputs, arrays, strict=True))
        return list(zip(*parts, strict=True))


@contextmanager
def _as_with_gradients() -> Iterator[None]:
    """Without gradients PyTorch's transformer layers take a fast path, which treats masks and padding otherwise."""
    took_fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(took_fast_path)


def run_each(
    graphs: Sequence[Tensors], run: Callable[[Sequence[Tensors]], Sequence[Result]], limit: BatchLimit
) -> list[Result | Failure]:
    """What `run` gives each graph, or why it fails. A batch that fails is halved, down to the graphs at fault."""
    results: dict[int, Result | Failure] = {}
    pending = list(batch.batches_within(limit, graphs))
    while pending:
        positions = pending.pop()
        try:
            results.update(zip(positions, run([graphs[i] for i in positions]), strict=True))
        except (ModelFailed, NoExactRun, TooLarge) as failure:
            if len(positions) == 1:
                results[positions[0]] = failure.with_traceback(None)  # A traceback would keep the run's arrays alive.
                failure.__cause__ = failure.__context__ = None
            else:
                pending += [positions[: len(positions) // 2], positions[len(positions) // 2 :]]
    return [results[i] for i in range(len(graphs))]


def are_finite(outputs: GraphOutputs) -> bool:
    """For floats or for residues."""
    return all(np.isfinite(rows).all() if rows.dtype.kind == "f" else (rows >= 0).all() for rows in outputs)
