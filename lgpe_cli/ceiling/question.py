"""What pairs, censuses and colours have in common: a model that is ready for some graphs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from lgpe_cli.ceiling.admission import Admitted, admit
from lgpe_cli.ceiling.classes import ModelClasses, under_all_weights, under_own_weights
from lgpe_cli.ceiling.items import Items
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.models.blueprint import fixed_seeds
from lgpe_cli.models.model import Rows
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError, TooLarge
from lgpe_cli.wl.method import Settings


@dataclass(frozen=True)
class Question:
    admitted: Admitted
    graphs: Sequence[Graph]
    """With the tensors that the model gets."""
    rng: np.random.Generator
    rounded: bool
    """Whether real labels were grouped by a tolerance. It is the fine one, so that no difference is lost."""

    @property
    def level(self) -> Rows:
        return self.admitted.runner.model.level

    def whole_graphs(self) -> Items:
        if self.level is Rows.LINK:
            raise InputError(
                f"{self.admitted.runner.label} has a row for each link; ask about links, with --level link"
            )
        return Items.whole(self.graphs)

    def classes(self, items: Items, start: np.ndarray | None = None) -> ModelClasses:
        """Only items of one `start` class are compared. A graph that lacks memory may get more in another job."""
        split = under_own_weights if self.admitted.runner.inputs.spec.usage.trained else under_all_weights
        found = split(self.admitted, items, np.zeros(len(items), np.int64) if start is None else start, self.rng)
        for failure in found.failed.values():
            if isinstance(failure, TooLarge):
                raise failure
        return found


@contextmanager
def asking(spec: ModelSpec, graphs: Collection, settings: Settings, links: bool = False) -> Iterator[Question]:
    """The caller's random state is left as it was."""
    rounded = not (spec.reads_tensors and graphs.tensors is not None) and has_reals(graphs)
    listed = list(roundings(graphs).fine if rounded else graphs)
    with fixed_seeds():
        admitted = admit(spec, listed, links, settings.memory)
        given = [admitted.runner.inputs.given(graph) for graph in listed]
        yield Question(admitted, given, np.random.default_rng(settings.seed), rounded)
