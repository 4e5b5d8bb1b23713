"""How a user's model is to be fed and called, and which weights the question is about. Nothing here imports PyTorch."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import unknown
from lgpe_cli.support.usercode import UserCode


class Feed(StrEnum):
    """What a model gets of graphs that come as tensors."""

    OWN = "own"
    ONE_HOT = "one-hot"

    @classmethod
    def parse(cls, name: str) -> "Feed":
        if name.lower() not in list(cls):
            raise unknown("features", name, cls)
        return cls(name.lower())


@dataclass(frozen=True)
class Checkpoint:
    """A file of weights. Its content travels with each job."""

    name: str
    content: bytes = field(repr=False)
    digest: str

    @classmethod
    def of(cls, name: str, content: bytes) -> "Checkpoint":
        return cls(name, content, hashlib.sha256(content).hexdigest())


@dataclass(frozen=True)
class Usage:
    call: UserCode | None = None
    """A function from the module and a batch to a tensor."""
    like: tuple[Graph, ...] = ()
    """Examples of the model's input, with their tensors."""
    features: Feed | None = None
    alone: bool = False
    """Whether the question is about batches of one graph."""
    checkpoint: Checkpoint | None = None
    own_weights: bool = False

    @property
    def trained(self) -> bool:
        """Whether the question is about given weights, as against all."""
        return self.own_weights or self.checkpoint is not None

    @property
    def says_how(self) -> bool:
        """Whether it shows that the model is written for the graphs' own tensors, or says otherwise."""
        return self.features is not None or self.trained or self.call is not None

    @property
    def digest(self) -> str:
        if self == Usage():  # A training checkpoint is found by its digest.
            return ""
        files = (self.call and self.call.digest, self.checkpoint and self.checkpoint.digest)
        return repr((files, [graph.digest() for graph in self.like], self.features, self.alone, self.own_weights))
