"""The opening of the page: what the result files show, in a sentence each."""

from collections.abc import Iterator

import pandas as pd

from lgpe_cli.output.tables import Table
from lgpe_cli.papers.report import figures, published
from lgpe_cli.papers.report.content import Content, Picture, names
from lgpe_cli.papers.report.results import BREC_SIZES, Results, total, where

_HEADLINES = {
    ("ape-gt", "rwse"): "rwse",
    ("ape-gt", "hkdiag"): "hkdiag",
    ("rpe-gt", "spd"): "spd-wl",
    ("rpe-gt", "rd"): "rd-wl",
    ("rpe-gt", "adj-powers"): "adj-powers-wl",
}
"""Black et al.'s models and encodings, each with its test. All have the layers that their test needs on BREC."""
_WRITTEN_PAGES = {
    "findings.md": "The [findings](findings.md) explain what is new.",
    "reproduction.md": "The [reproduction](reproduction.md) says why the published models stay below their ceilings.",
    "pyg/README.md": "A [survey](pyg/README.md) runs `lgpe check` on the classes of PyTorch Geometric.",
}
"""Pages that `lgpe report` does not write. Each is linked if the folder has it."""


def findings(results: Results) -> Content:
    """Findings"""
    exact = results.exact()
    totals = where(exact, part="total")
    sentences = [*_line_graphs(totals), *_dimensions(results), *_hierarchy(results)]
    sentences += [*_spectra(results), *_claims(results)]
    if sentences:
        yield "\n".join(f"- {sentence}" for sentence in sentences)
    if links := [sentence for page, sentence in _WRITTEN_PAGES.items() if (results.folder / page).exists()]:
        yield " ".join(links)
    on_g = where(exact, line_graph=0)
    rows = [
        {
            "model": model,
            "pe": pe,
            "published": _score(model, pe),
            "its test": test,
            "exact ceiling": total(own, ["total"]),
        }
        for (model, pe), test in _HEADLINES.items()
        if len(own := where(on_g, test=test, part="total"))
    ]
    if rows:
        yield f"Black et al.'s scores beside their ceilings, on BREC's {BREC_SIZES['total']} pairs."
        yield Table(rows)
    if len(on_both := _on_both(totals)):
        description = "BREC pairs that each test distinguishes, on the graphs and on their line graphs"
        yield Picture("line-graph-gain", description, figures.line_graph_gain(on_both))


def _score(model: str, pe: str) -> float:
    """The published total, as a number of pairs."""
    return round(published.BREC_PERCENT[model, pe][-1] * BREC_SIZES["total"] / 100, 1)


def _on_both(totals: pd.DataFrame) -> pd.DataFrame:
    """For each test that was run on G and on L(G), the counts `before`, `after` and `undecided`."""
    before, after = (where(totals, line_graph=times).set_index("test") for times in (0, 1))
    columns = {"before": before["distinguished"], "after": after["distinguished"], "undecided": after["undecided"]}
    return pd.DataFrame(columns).dropna()


def _line_graphs(totals: pd.DataFrame) -> Iterator[str]:
    both = _on_both(totals)
    gain = both["after"] - both["before"]
    if (gain > 0).any():
        yield f"**A line graph helps {(gain > 0).sum()} of {len(both)} tests** to separate more of BREC's pairs."
    if len(hurt := both.index[gain + both["undecided"] < 0]):
        yield f"**A line graph can also hurt:** fewer pairs are separated by {names(hurt)}."


def _dimensions(results: Results) -> Iterator[str]:
    found = results.read("brec-dimension.csv", "pair dimension")
    if len(found) == BREC_SIZES["total"] and found["dimension"].notna().all():
        hardest = where(found, dimension=found["dimension"].max())
        yield (
            f"**Every BREC pair has a known dimension.** The hardest need `{found['dimension'].max():.0f}-wl`: "
            f"pairs {', '.join(map(str, hardest['pair'].astype(int)))}."
        )


def _spectra(results: Results) -> Iterator[str]:
    counts = results.read("eigenvectors/spectra.csv", "graphs pe simple repeated cut")
    for _, row in where(counts, graphs="molecules", pe="lappe:8").iterrows():
        share = 1 - row["simple"] / (row["simple"] + row["repeated"] + row["cut"])
        yield f"**With 8 eigenvectors, a SignNet is no function of the graph** on {share:.0%} of ZINC's molecules."


def _hierarchy(results: Results) -> Iterator[str]:
    relations = results.read("hierarchy.csv", "weaker stronger relation")["relation"]
    if len(relations):
        unsettled = relations.isin(["open", "at least"]).sum()
        yield (
            f"**The tests are ordered** by {(relations == 'strict').sum()} strict steps, each with a witness. Of all "
            f"the comparisons between two tests, {unsettled} remain open."
        )


def _claims(results: Results) -> Iterator[str]:
    status = results.read("claims.csv", "claim status")["status"]
    if errata := (status == "erratum").sum():
        yield f"**{errata} statements of the papers fail as printed**; each has a counterexample and a correction."
