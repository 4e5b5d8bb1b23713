"""Which of a module's tensors are weights, and the random floats that they get when we look for a difference.

The weights are what an optimiser over `parameters()` can change, and the running statistics. An exact run gives them
residues instead: see `Model.draw_weights`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.graph import Node, get_gradient_edge

from lgpe_cli.residues.torch_internals import leaf_of, padding_row_of

RUNNING_STATISTICS = ("running_mean", "running_var", "num_batches_tracked", "_u", "_v", "weight_u", "weight_v")
"""The names of the buffers that training may write: those of batch normalisation, and of spectral normalisation."""

PYTORCHS_ATTRIBUTES = set(vars(nn.Module()))
"""The attributes that every module has, as against those that its own code sets."""

_LEAST_SPREAD = 1e-6
"""A channel that spreads by less than this share of its size may hold only rounding, which must not be blown up."""
_DIGITS_FROM_KINK = 5
"""A fitted ReLU has its kink 10⁻⁵ to 1 standard deviations from some row's value, so that it can part close values."""
_DEEPEST_CONTAINER = 8
_NOISE_SCALES = (1.0, 0.3, 1.5, 0.1)
_BIAS_SHIFTS = (0.0, 0.5, 1.0)
_SEEDS_OF_EACH_SETTING = 3

WeightValues = Mapping[str, Tensor]


@dataclass(frozen=True)
class WeightPerturbation:
    """A random step of all weights away from where they start."""

    noise_scale: float
    """The standard deviation of the step, times the root of a layer's inputs. With 1, a signal keeps its size."""
    bias_shift: float
    """What each bias gains. In a narrow network, random weights often leave every ReLU of a layer at 0."""
    seed: int = 0
    from_zero: bool = False
    """Whether the step begins at 0 instead. A gate may start so far shut that no step opens it."""


AS_BUILT = WeightPerturbation(0, 0)
PERTURBATIONS = tuple(
    WeightPerturbation(noise_scale=noise_scale, bias_shift=bias_shift, seed=seed)
    for seed, (bias_shift, noise_scale) in enumerate([*product(_BIAS_SHIFTS, _NOISE_SCALES)] * _SEEDS_OF_EACH_SETTING)
)
"""Those that are likeliest to give two graphs different outputs come first."""


@dataclass(frozen=True)
class Weights:
    """The weights of a model, by their names in its module."""

    start: WeightValues = field(default_factory=dict)
    """Their values as they were built or loaded."""
    zero_rows: Mapping[str, int] = field(default_factory=dict)
    """For the table of an embedding, a row of padding that is zero and that no gradient reaches."""
    loose: tuple[str, ...] = ()
    """The tensors that need gradients and reach the output, but that `parameters()` does not list."""
    made_by_first_call: tuple[str, ...] = ()
    """The parameters that the module lacks until it has run, as no lazy layer announces them."""
    some_are_made_anew: bool = False
    """Whether each call makes a parameter of its own, as `nn.PReLU()(x)` does. No optimiser ever gets it."""

    def scaled(self, factor: float) -> WeightValues:
        """The start, with all but the running statistics multiplied by this."""
        return {name: x if _is_statistic(name) else factor * x for name, x in self.start.items()}

    def perturbed(self, perturbation: WeightPerturbation) -> WeightValues:
        if perturbation == AS_BUILT:
            return self.start
        rng = np.random.default_rng(perturbation.seed)
        values = dict(self.start)
        for name, value in self.start.items():
            if not (value.is_floating_point() or value.is_complex()) or not value.numel():
                continue
            fan_in = value[0].numel() if value.ndim > 1 else 1
            noise = torch.from_numpy(np.asarray(rng.normal(0, perturbation.noise_scale / fan_in**0.5, value.shape)))
            if value.is_complex():
                noise = noise * torch.from_numpy(np.asarray(np.exp(2j * np.pi * rng.random(value.shape))))
            if name.endswith("running_var"):
                values[name] = value * noise.exp()
            else:
                origin = torch.zeros_like(value) if perturbation.from_zero else value
                values[name] = origin + noise + (perturbation.bias_shift if name.endswith("bias") else 0)
            if name in self.zero_rows:
                values[name][self.zero_rows[name]] = 0
        return values


def trainable_parameters(module: nn.Module) -> dict[str, nn.Parameter]:
    """The parameters that are not frozen. If all are, the module is only set up for inference, and all count."""
    parameters = {name: x for name, x in module.named_parameters() if x.is_floating_point() or x.is_complex()}
    return {name: x for name, x in parameters.items() if x.requires_grad} or parameters


def weight_names(module: nn.Module) -> list[str]:
    """Of the trainable parameters and the running statistics. Call this before any `requires_grad` is changed."""
    statistics = [name for name, _ in module.named_buffers() if _is_statistic(name)]
    return [*trainable_parameters(module), *statistics]


def _is_statistic(name: str) -> bool:
    return name.rpartition(".")[2] in RUNNING_STATISTICS


def tensors_by_name(module: nn.Module) -> dict[str, Tensor]:
    """The module's own parameters and buffers, but for those of a lazy layer that has not run."""
    tensors = (*module.named_parameters(), *module.named_buffers())
    return {name: tensor for name, tensor in tensors if not nn.parameter.is_lazy(tensor)}


def set_values(module: nn.Module, values: WeightValues) -> None:
    with torch.inference_mode():
        for name, tensor in tensors_by_name(module).items():
            if name in values:
                tensor.copy_(values[name])


def nudged(values: WeightValues, relative_error: float, rng: np.random.Generator) -> WeightValues:
    """Each weight with a random error of up to this share of itself, so that a run has other rounding errors."""
    return {
        name: value * torch.from_numpy(np.asarray(1 + relative_error * rng.uniform(-1, 1, value.shape)))
        for name, value in values.items()
        if value.is_floating_point() or value.is_complex()
    }


# What autograd shows of the weights.


def zero_padding_rows(module: nn.Module, outputs: Sequence[Tensor]) -> dict[str, int]:
    """`Weights.zero_rows`, from the outputs of some calls."""
    consumers = _consumers(outputs)
    zero_rows = {}
    for name, table in module.named_parameters():
        uses = consumers.get(get_gradient_edge(table).node, []) if _is_learned(table) else []
        padding_rows = {padding_row_of(use) for use in uses}
        if len(padding_rows) == 1:  # Every use is a lookup with one `padding_idx`.
            (row,) = padding_rows
            if row is not None and not table[row].any() and not _is_tied_to_a_decoder(table, module):
                zero_rows[name] = row
    return zero_rows


def _is_tied_to_a_decoder(table: Tensor, module: nn.Module) -> bool:
    """The training loop may call a decoder that `forward` never does, and that trains every row."""
    holders = [part for part in module.modules() if any(x is table for x in part.parameters(recurse=False))]
    return len(holders) > 1 and any(getattr(part, "padding_idx", None) is None for part in holders)


def loose_tensor_paths(
    module: nn.Module, first_outputs: Sequence[Tensor], second_outputs: Sequence[Tensor]
) -> tuple[str, ...]:
    """`Weights.loose`, from the outputs of two calls on fresh inputs."""
    first_graph, second_graph = _consumers(first_outputs), _consumers(second_outputs)
    parameters = {get_gradient_edge(x).node for x in module.parameters() if _is_learned(x)}
    loose = []
    for node, consumers in second_graph.items():
        existed_before_the_calls = node in first_graph
        # What feeds only other old nodes is part of their making, and the last of those is the one to name.
        is_read_by_the_call = any(consumer not in first_graph for consumer in consumers)
        if existed_before_the_calls and is_read_by_the_call and node not in parameters:
            loose.append(node)
    if not loose:
        return ()
    paths = {get_gradient_edge(tensor).node: path for path, tensor in _held_tensors(module, "") if _is_learned(tensor)}
    return tuple(sorted({paths.get(node, "a tensor outside the module") for node in loose}))


def has_initialised_itself(built: nn.Module, used: nn.Module) -> bool:
    """Whether the first call set parameters and a flag among the buffers, as an ActNorm does. It is then lazy."""
    before = tensors_by_name(built)

    def changed(tensors: Iterable[tuple[str, Tensor]]) -> Iterator[Tensor]:
        return (now for name, now in tensors if name in before and not _has_values_of(now, before[name]))

    flags = list(changed(used.named_buffers()))
    are_set = bool(flags) and all(flag.numel() == 1 and flag.item() == 1 for flag in flags)
    return are_set and next(changed(used.named_parameters()), None) is not None


def _has_values_of(tensor: Tensor, original: Tensor) -> bool:
    return tensor.layout != torch.strided or torch.equal(tensor, original.to(tensor))


def makes_parameters_anew(first_outputs: Sequence[Tensor], second_outputs: Sequence[Tensor]) -> bool:
    """From the outputs of two calls on one graph: whether the second read a parameter that the first did not."""
    new_nodes = _consumers(second_outputs).keys() - _consumers(first_outputs).keys()
    return any(isinstance(leaf_of(node), nn.Parameter) for node in new_nodes)


def _is_learned(tensor: Tensor) -> bool:
    return tensor.requires_grad and not nn.parameter.is_lazy(tensor)


def _consumers(outputs: Sequence[Tensor]) -> dict[Node, list[Node | None]]:
    """Each node of autograd's graph behind the outputs, with the nodes that take its result. None is the caller."""
    consumers: dict[Node, list[Node | None]] = {}
    pending: list[tuple[Node, Node | None]] = [(get_gradient_edge(x).node, None) for x in outputs if x.requires_grad]
    while pending:
        node, consumer = pending.pop()
        if node not in consumers:
            pending += [(operand, node) for operand, _ in node.next_functions if operand is not None]
        consumers.setdefault(node, []).append(consumer)
    return consumers


def _held_tensors(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    """The tensors that a value holds, at any depth of modules, lists and dictionaries, each with its path."""
    members: list[tuple[str, Any]] = []
    if isinstance(value, Tensor):
        yield path.lstrip("."), value
    elif isinstance(value, nn.Module):
        attributes = [(name, member) for name, member in vars(value).items() if name not in PYTORCHS_ATTRIBUTES]
        registered = [*value.named_parameters(recurse=False), *value.named_buffers(recurse=False)]
        members = [(f".{name}", member) for name, member in (*attributes, *registered, *value.named_children())]
    elif isinstance(value, list | tuple | dict):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        members = [(f"[{key!r}]", member) for key, member in entries]
    for step, member in members if depth < _DEEPEST_CONTAINER else ():
        yield from _held_tensors(member, path + step, depth + 1)


# Weights that are fitted to some graphs.


@contextmanager
def calibrating(module: nn.Module, weights: Weights, rng: np.random.Generator) -> Iterator[None]:
    """A pass within the block fits each affine layer, on its first call, to the values that it meets.

    Under random weights a deep network's values explode, or lie so close together that no ReLU has its kink between
    them. Either hides differences. The fitted weights are weights like any others.
    """
    unfitted = {layer for name, layer in module.named_modules() if _is_affine(layer, name, weights)}

    def fit(layer: Any, arguments: Any, output: Any) -> Tensor | None:
        axis = _channel_axis(layer)
        if layer not in unfitted or not _has_channels(output, axis, len(layer.bias)):
            return None
        unfitted.remove(layer)
        rows = output.movedim(axis, -1)
        scale, shift = _standardising(rows.detach().reshape(-1, len(layer.bias)), rng)
        with torch.inference_mode():
            layer.weight.movedim(0, -1).mul_(scale)
            layer.bias.mul_(scale).add_(shift)
        return torch.empty_like(output).copy_((rows * scale + shift).movedim(-1, axis))

    with ExitStack() as hooks:
        for layer in unfitted:
            hooks.enter_context(layer.register_forward_hook(fit))
        yield


def _channel_axis(layer: Any) -> int:
    """Of the layer's output: 1 for batch and group norm, -1 for `Linear` and `LayerNorm`, -2 for `Conv1d`."""
    if hasattr(layer, "running_mean") or isinstance(layer, nn.GroupNorm):
        return 1
    return min(-1, 1 - layer.weight.ndim)


def _standardising(rows: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A scale and a shift that give each channel a spread of 1, and put its 0 close to its value in some row."""
    count, channels = rows.shape
    spread = rows.std(0, correction=0)
    sampled = rows[rng.integers(count, size=channels), np.arange(channels)].nan_to_num(0, 0, 0)
    offset = rows.new_tensor(rng.normal(0, 10 ** rng.uniform(-_DIGITS_FROM_KINK, 0, channels)))
    varies = spread.isfinite() & (spread > _LEAST_SPREAD * sampled.abs().clamp(min=1))
    scale = 1 / torch.where(varies, spread, sampled.abs().clamp(min=1))
    return scale, torch.where(varies, offset - scale * sampled, 0)


def _is_affine(layer: nn.Module, name: str, weights: Weights) -> bool:
    """Whether its only parameters are a real weight and bias for each channel, as in `nn.Linear` and the norms."""
    parameters = dict(layer.named_parameters())
    if parameters.keys() != {"weight", "bias"} or isinstance(layer, torch.jit.ScriptModule):
        return False
    if getattr(layer, "transposed", False):  # A transposed convolution has its channels on another axis.
        return False
    if not all(f"{name}.{key}".lstrip(".") in weights.start for key in parameters):
        return False
    weight, bias = parameters["weight"], parameters["bias"]
    return weight.is_floating_point() and bias.ndim == 1 and weight.shape[:1] == bias.shape


def _has_channels(output: Any, axis: int, channels: int) -> bool:
    if not isinstance(output, Tensor) or output.layout != torch.strided or not output.numel():
        return False
    return -output.ndim <= axis < output.ndim and output.shape[axis] == channels
