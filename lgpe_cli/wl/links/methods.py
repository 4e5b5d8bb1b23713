"""The table of the tests that colour only links."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn

import numpy as np

from lgpe_cli.wl.links import marked, neighbourhoods
from lgpe_cli.wl.method import About, Cost, LinkProblem, Method, Problem, Takes, Test, only_links

OnLinks = Callable[[LinkProblem], Iterator[np.ndarray]]


def on_links(test: Test) -> OnLinks | None:
    """How a test colours links with no colour for every pair of nodes, if it is a link test or has such a way."""
    is_plain_swl = test.method.name == "swl-vs" and not test.method.code and (not test.stack or test.stack.absolute)
    return marked.in_marked_copies if is_plain_swl else test.method.links


def _no_cells(problem: Problem) -> NoReturn:
    raise only_links(problem.test)


def _method(name: str, formula: str, links: OnLinks, source: str, bounds: str, example: int | None = None) -> Method:
    about = About(formula, source, bounds, examples=(example,) if example else ())
    least_number = 1 if example else None
    return Method(name, about, _no_cells, least_number, Takes.ABSOLUTE, directed=False, cost=Cost(1), links=links)


_METHODS = (
    _method(
        "ncn",
        "for a link uv: the colours of u and v under 1-wl, and {{c(w) : w next to both}}",
        neighbourhoods.common_neighbours,
        "Wang, Yang and Zhang 2024",
        "NCN without node embeddings, but not NCNC",
    ),
    _method(
        "elph:k",
        "for a link uv: the colours of u and v under 1-wl, and how many nodes lie at each two distances up to k",
        neighbourhoods.distance_counts,
        "Chamberlain et al. 2023",
        "ELPH and BUDDY with exact counts for their sketches, made symmetric in u and v, without node embeddings or "
        "resource allocation",
        example=2,
    ),
    _method(
        "seal:h",
        "for a link uv: the multiset of 1-wl's colours within h steps of u or v, from the distances to both",
        partial(marked.in_subgraphs, on_line_graph=False),
        "Zhang and Chen 2018",
        "SEAL with double-radius labels, without sampling or node embeddings",
        example=1,
    ),
    _method(
        "lglp:h",
        "for a link uv: its own colour under 1-wl in the line graph of the subgraph of seal:h, with uv added",
        partial(marked.in_subgraphs, on_line_graph=True),
        "Cai et al. 2021",
        "LGLP without sampling, once it sorts the labels of an edge's ends; its public code goes by node number",
        example=1,
    ),
)
LINK_METHODS = {method.name: method for method in _METHODS}
