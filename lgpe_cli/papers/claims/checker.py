"""Run claims, and say how many cases each rests on."""

from collections.abc import Sequence

from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.claims import line_graphs, resistance, transformers
from lgpe_cli.papers.claims.claim import Claim
from lgpe_cli.papers.claims.corpus import Corpus
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.support.errors import unknown

CLAIMS = {claim.name: claim for module in (line_graphs, transformers, resistance) for claim in module.CLAIMS}
FAILED = "FAILED"


def choose(names: Sequence[str]) -> list[Claim]:
    """The claims with these names, or else those whose names begin so; all if there is none."""
    chosen = dict(CLAIMS) if not names else {}
    for name in names:
        found = [name] if name in CLAIMS else [own for own in CLAIMS if own.startswith(name.lower())]
        if not found:
            raise unknown("claim", name, CLAIMS)
        chosen |= {own: CLAIMS[own] for own in found}
    return list(chosen.values())


def check(claim: Claim, corpus: Corpus, memory: float | None = None) -> Row:
    """The status, the number of cases, and the first counterexample or example."""
    cases, telling = 0, None
    for case in claim.check(corpus):
        cases += case.weight
        if telling is None and bool(case.holds) == (claim.kind == "example"):
            telling = case.graphs
    if claim.kind == "theorem":
        status, note = FAILED if telling else "holds" if cases else "no cases", ""
    else:
        status, note = (claim.kind, "") if telling else (FAILED, f"no case bears this {claim.kind} out")
    features = [" ".join(map(str, g.node_labels)) for g in telling or () if g.node_labels is not None]
    graphs = " ".join(to_graph6(g.unlabelled()) for g in telling or ())
    return {"status": status, "cases": cases, "graphs": graphs, "note": note or " / ".join(features)}


def check_all(claims: Sequence[Claim], corpus: Corpus, execution: Execution) -> Table:
    digest = corpus.digest()
    jobs = [Job(f"{claim.name} {claim.statement} {digest}", check, (claim, corpus)) for claim in claims]
    rows, for_people = [], []
    for claim, result in zip(claims, run_jobs(jobs, execution, "claims"), strict=True):
        unfinished = {
            "status": FAILED if result.failed else "undecided",
            "cases": None,
            "graphs": "",
            "note": result.note,
        }
        found: Row = result.value or unfinished
        rows.append(
            {
                "claim": claim.name,
                "source": claim.source,
                **found,
                "statement": claim.statement,
                "correction": claim.correction,
            }
        )
        graphs = f"{found['graphs']} ({found['note']})" if found["note"] else found["graphs"]
        text = f"{claim.statement} Correction: {claim.correction}" if claim.correction else claim.statement
        for_people.append(
            {key: rows[-1][key] for key in ("claim", "source", "status", "cases")}
            | {"graphs": graphs, "statement": text}
        )
    return Table(
        rows, for_people, "This is evidence, not proof. Cases are the graphs or pairs that meet the hypothesis."
    )
