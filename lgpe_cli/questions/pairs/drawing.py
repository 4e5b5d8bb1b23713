"""The picture of a comparison."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.output.pair_picture import Panel, pair_picture
from lgpe_cli.output.pictures import require_drawable
from lgpe_cli.questions.pairs.comparison import Comparison
from lgpe_cli.questions.pairs.verdicts import Finding
from lgpe_cli.support.errors import RunError
from lgpe_cli.wl.colours import NoColours, stable_node_colours
from lgpe_cli.wl.tests import Settings


def draw_comparison(comparison: Comparison, settings: Settings) -> Figure:
    """The pair as the first test that separates it sees it; or else the last test that was decided."""
    decided = [finding for finding in comparison.findings if finding.verdict.distinguished is not None]
    if not decided:
        raise RunError("no test was decided, so there is nothing to draw")
    chosen = next((finding for finding in decided if finding.verdict.distinguished), decided[-1])
    pair = chosen.pair.a, chosen.pair.b
    require_drawable(max(map(chosen.chain.rough_nodes, pair)))
    graphs = chosen.chain.apply_all(Collection.of(pair))
    require_drawable(graphs.sizes.max())
    if chosen.depth.swept:
        settings = replace(settings, rounds=chosen.depth.rounds)
    try:
        colours = stable_node_colours(chosen.test, graphs, settings)
    except NoColours:  # The edges that differ, and the reason, are still worth a picture.
        colours = [np.zeros(g.n, int) for g in graphs]
    first, second = map(Panel, graphs, colours, chosen.verdict.witness)
    return pair_picture(first, second, _title(chosen), chosen.verdict.note)


def _title(finding: Finding) -> str:
    verdict = finding.verdict
    title = f"{finding.depth.label(finding.test.name)} on {finding.chain.notation}: "
    if not verdict.distinguished:
        return title + "not distinguished"
    return title + ("distinguished" if verdict.round is None else f"distinguished in round {verdict.round}")
