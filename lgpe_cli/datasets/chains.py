"""Whatever a user may write where a transform is asked for, their own function included."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lgpe_cli.formats.options import DEFAULTS
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.reals import nearly_isomorphic
from lgpe_cli.graphs.transforms import TRANSFORMS, Chain, Transform, power_transform
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.usercode import UserCode, running_user_code

Function = Callable[..., Any]
ChainSpec = str | Function | Sequence[str | Function]
"""Names joined by commas, a function from one NetworkX graph to another, or a list of those."""

_RELABELLINGS = 4


def parse_chain(spec: ChainSpec | None, line_graphs: int = 0) -> Chain:
    """The transforms of `spec`, and then some line graphs.

    >>> parse_chain("subdivide,power:2").name
    'subdivide,power:2'
    """
    if spec is None:
        return Chain(line_graphs)
    transforms = []
    for step in [spec] if isinstance(spec, str) or callable(spec) else spec:
        if callable(step):
            transforms.append(_from_function(step))
        else:
            transforms += [_named(name.strip()) for name in step.split(",")]
    return Chain(line_graphs, tuple(transforms))


def parse_chains(specs: Sequence[ChainSpec] | None, line_graphs: Sequence[int] | None) -> list[Chain]:
    """Each chain of transforms with each number of line graphs, once."""
    starts = [parse_chain(spec) for spec in specs] if specs else [Chain()]
    chains = (Chain(times, start.transforms) for start in starts for times in line_graphs or [0])
    return list({chain.digest: chain for chain in chains}.values())


def _named(name: str) -> Transform:
    if match := re.fullmatch(r"power:([1-9]\d{0,8})", name.lower()):
        return power_transform(int(match[1]))
    if name.lower().partition(":")[0] == "power":
        raise InputError(f"power takes a whole number from 1 up, as in power:2, not {name!r}")
    if name.lower() in TRANSFORMS:
        return TRANSFORMS[name.lower()]
    if ":" not in name:
        raise unknown("transform", name, [*TRANSFORMS, "my_file.py:function"])
    code = UserCode.load(name)
    code.function()
    return Transform(name, "", partial(_apply_checked, name, code), code_digest=code.digest, from_file=True)


def _from_function(function: Function) -> Transform:
    name = getattr(function, "__name__", "function")
    return Transform(name, "", partial(_apply_checked, name, function), code_digest=str(id(function)))


def _apply_checked(name: str, code: UserCode | Function, g: Graph, memory: float | None) -> Graph:
    """A user's transform of g, unless it depends on how the nodes are numbered."""
    result = _apply(name, code, g)
    rng = np.random.default_rng(0)
    for _ in range(_RELABELLINGS):
        again = _apply(name, code, g.shuffled(rng))
        if not nearly_isomorphic(Collection.of([result, again])):
            raise InputError(
                f"transform {name} gives another graph when the nodes are relabelled, "
                "so a test would tell a graph from itself"
            )
    return result


def _apply(name: str, code: UserCode | Function, g: Graph) -> Graph:
    import networkx as nx

    from lgpe_cli.formats.attributes import Attributes
    from lgpe_cli.formats.collecting import collect
    from lgpe_cli.formats.objects import networkx_listing

    function = code.function() if isinstance(code, UserCode) else code
    with running_user_code(f"transform {name} failed on a graph of {g.n} nodes", code=code):
        result = function(g.to_networkx())
    if not isinstance(result, nx.Graph):
        raise InputError(f"transform {name} must return a simple NetworkX graph, not {type(result).__name__}")
    # The function got no names or positions, so every attribute that it returns is a label.
    listing = networkx_listing(result, f"the result of transform {name}")
    listing = replace(listing, nodes=Attributes(listing.nodes.columns), edges=Attributes(listing.edges.columns))
    try:
        return collect([listing], DEFAULTS)[0]
    except InputError as error:
        cause = str(error).partition(";")[0]  # The advice is for reading a file.
        raise InputError(f"{cause}; a transform must return a simple graph") from error
