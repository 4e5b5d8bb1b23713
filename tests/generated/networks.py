"""From a seed to the design of a model, and from a design to a PyTorch module."""

import random
from contextlib import nullcontext
from dataclasses import astuple, dataclass
from types import SimpleNamespace

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from . import blocks
from .faults import FAULTS
from .inputs import EXAMPLES, FEATURES, POSITIONS, Inputs

_ALL_CONVOLUTIONS = (
    blocks.CONVOLUTIONS | blocks.WEIGHTED_CONVOLUTIONS | blocks.GEOMETRIC_CONVOLUTIONS | blocks.SPECTRAL_CONVOLUTIONS
)
_JOINS_THAT_KEEP_THE_INPUT = [name for name in blocks.JOINS if name != "replacement"]


@dataclass(frozen=True)
class LayerDesign:
    convolution: str
    norm: str
    activation: str
    join: str


@dataclass(frozen=True)
class Design:
    """All the choices that make a model, as names in the tables of `blocks`, `faults` and `inputs`."""

    seed: int
    inputs: Inputs
    embedder: str
    layers: tuple[LayerDesign, ...]
    level: str
    readout: str
    out_width: int
    vectors: str | None
    """A further output for each node: `forces` by autograd, `arrows`, `matrices` or `new positions`."""
    fault: str | None
    takes_whole_batch: bool
    returns_dictionary: bool
    has_example: bool

    def __str__(self):
        layers = [" / ".join(astuple(layer)) for layer in self.layers]
        choices = {name: value for name, value in vars(self).items() if value and name not in ("seed", "layers")}
        return f"seed {self.seed}: {layers}, {choices}"

    def examples(self):
        return [self.inputs.data(drawing) for drawing in EXAMPLES]

    def build(self):
        """A new module in evaluation mode, always with the same weights."""
        torch.manual_seed(self.seed)
        return (WholeBatchNetwork if self.takes_whole_batch else NamedArgumentsNetwork)(self).eval()


def draw_design(seed):
    """Even seeds give sound models. Odd seeds go through the faults in turn."""
    rng = random.Random(seed)

    def one_of(table):
        return rng.choice(list(table))

    fault = list(FAULTS)[seed // 2 % len(FAULTS)] if seed % 2 else None
    needs = FAULTS[fault].needs if fault else ""
    is_plain = needs == "no example"
    levels = {"links": ["link"], "no links": ["graph", "node"]}.get(needs, ["graph", "graph", "node", "link"])
    level = one_of(levels)
    inputs = Inputs(
        features="ones" if is_plain else one_of(FEATURES),
        has_weights=needs == "weights" or (not is_plain and rng.random() < 0.2),
        positions=one_of(POSITIONS) if needs == "positions" or (not is_plain and rng.random() < 0.25) else None,
        has_links=level == "link",
        has_eigenvectors=needs == "eigenvectors" or (not is_plain and rng.random() < 0.08),
    )

    convolutions = [one_of(blocks.CONVOLUTIONS) for _ in range(rng.randint(1, 2))]
    if inputs.has_weights and needs != "weights":
        convolutions[0] = one_of(blocks.WEIGHTED_CONVOLUTIONS)
    if inputs.positions:
        convolutions.append(one_of(blocks.GEOMETRIC_CONVOLUTIONS))
    if inputs.has_eigenvectors:
        convolutions.append(one_of(blocks.SPECTRAL_CONVOLUTIONS))
    rng.shuffle(convolutions)
    # A later layer that replaced its input could wipe out a fault.
    joins = _JOINS_THAT_KEEP_THE_INPUT if fault else blocks.JOINS
    layers = [
        LayerDesign(name, one_of(["none", one_of(blocks.NORMS)]), one_of(blocks.ACTIVATIONS), one_of(joins))
        for name in convolutions
    ]
    if fault and FAULTS[fault].place == "layer":
        layers.insert(rng.randint(0, len(layers)), LayerDesign(fault, "none", "SiLU", one_of(joins)))

    embedder = one_of(_embedders(inputs))
    can_be_guessed = inputs.features == "ones" and not (inputs.has_weights or inputs.positions)
    return Design(
        seed=seed,
        inputs=inputs,
        embedder=embedder,
        layers=tuple(layers),
        level=level,
        readout=one_of(blocks.READOUTS[level]),
        out_width=rng.randint(1, 3),
        vectors=one_of([None, "forces", "arrows", "matrices", "new positions"]) if inputs.positions else None,
        fault=fault,
        takes_whole_batch=rng.random() < 0.5,
        returns_dictionary=rng.random() < 0.3,
        has_example=not is_plain and (needs == "example" or not can_be_guessed or rng.random() < 0.5),
    )


def _embedders(inputs):
    x = inputs.data(EXAMPLES[0]).x
    return blocks.real_embedders(x.size(1)) if x.is_floating_point() else blocks.CATEGORY_EMBEDDERS


class Layer(nn.Module):
    def __init__(self, design):
        super().__init__()
        is_fault = design.convolution in FAULTS
        self.convolution = FAULTS[design.convolution].make() if is_fault else _ALL_CONVOLUTIONS[design.convolution]()
        self.norm = blocks.NORMS[design.norm]()
        self.activation = blocks.ACTIVATIONS[design.activation]()
        self.join = blocks.JOINS[design.join]()

    def forward(self, h, graphs):
        return self.join(h, self.activation(self.norm(self.convolution(h, graphs), graphs)))


class Network(nn.Module):
    """An embedder, some layers, a readout and a linear head. Its first output is the prediction."""

    def __init__(self, design):
        super().__init__()
        self.vectors, self.returns_dictionary = design.vectors, design.returns_dictionary
        faulty = {FAULTS[design.fault].place: FAULTS[design.fault].make} if design.fault else {}
        self.embedder = _embedders(design.inputs)[design.embedder]()
        self.layers = nn.ModuleList(map(Layer, design.layers))
        self.readout = faulty.get("readout", blocks.READOUTS[design.level][design.readout])()
        self.head = blocks.linear(out_width=design.out_width)
        self.further = faulty["further output"]() if "further output" in faulty else None

    def compute(self, graphs):
        if self.vectors == "forces":
            graphs.pos.requires_grad_(True)
        h = self.embedder(graphs.x, graphs)
        # Training on forces takes a second derivative, which PyTorch's fused attention lacks.
        with sdpa_kernel(SDPBackend.MATH) if self.vectors == "forces" else nullcontext():
            for layer in self.layers:
                h = layer(h, graphs)
        outputs = {"prediction": self.head(self.readout(h, graphs))}
        if self.vectors:
            outputs["vectors"] = self.vectors_on_nodes(h, graphs)
        if self.further:
            outputs["further"] = self.further(h, graphs)
        if self.returns_dictionary:
            return outputs
        return tuple(outputs.values()) if len(outputs) > 1 else outputs["prediction"]

    def vectors_on_nodes(self, h, graphs):
        if self.vectors == "forces":
            energy = h.tanh().sum()
            return -torch.autograd.grad(energy, graphs.pos, create_graph=self.training, retain_graph=True)[0]
        source, target = graphs.edge_index
        arrows = blocks.sum_at(h[source, :1].tanh() * blocks.arrows(graphs), target, len(h))
        if self.vectors == "matrices":
            return arrows[:, :, None] * arrows[:, None]
        return arrows if self.vectors == "arrows" else graphs.pos + arrows


class WholeBatchNetwork(Network):
    def forward(self, data):
        return self.compute(data)


class NamedArgumentsNetwork(Network):
    def forward(
        self, x, edge_index, batch, edge_weight=None, pos=None, edge_label_index=None, ape=None, eigenvalues=None
    ):
        return self.compute(
            SimpleNamespace(
                x=x,
                edge_index=edge_index,
                batch=batch,
                edge_weight=edge_weight,
                pos=pos,
                edge_label_index=edge_label_index,
                ape=ape,
                eigenvalues=eigenvalues,
            )
        )
