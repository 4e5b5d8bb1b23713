"""The hierarchy of the built-in tests: the theorems' arrows, and a pair that shows each step to be strict."""

from itertools import permutations

import networkx as nx

from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.hierarchy.evidence import WitnessSearch, find_witness, run_suite
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.questions.hierarchy.suite import as_graph6, separating_pairs
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.wl.hierarchy import THEOREMS
from lgpe_cli.wl.method import Theorem
from lgpe_cli.wl.tests import Test, parse_test


def levels() -> nx.DiGraph:
    """The tests, those of equal strength as one node, with the arrows that no others imply."""
    equalities = nx.DiGraph((theorem.weaker, theorem.stronger) for theorem in THEOREMS if theorem.equal)
    # Equal tests go by the name that stands first in their theorems, and never second.
    equal = {name: sorted(nx.descendants(equalities, name)) for name, arrows in equalities.in_degree if not arrows}
    level = {other: name for name, others in equal.items() for other in others}
    graph = nx.DiGraph()
    for theorem in THEOREMS:
        weaker, stronger = (level.get(name, name) for name in (theorem.weaker, theorem.stronger))
        if weaker != stronger:
            graph.add_edge(weaker, stronger, source=theorem.source)
    graph.remove_edges_from(set(graph.edges) - set(nx.transitive_reduction(graph).edges))
    for name in graph:
        graph.nodes[name]["equal"] = equal.get(name, [])
    return graph


def family_tests() -> list[Test]:
    """One test of each level, the weaker ones first."""
    return [parse_test(name) for row in nx.topological_generations(levels()) for name in sorted(row)]


def hierarchy_table(seed: int, execution: Execution) -> Table:
    """For each arrow, and each two tests that none join, a pair that `stronger` separates and `weaker` does not."""
    graph, tests = levels(), family_tests()
    proofs = Proofs(tests, all_powers=True)
    by_name = {
        verdicts.test.name: verdicts
        for verdicts in run_suite(tests, separating_pairs(), seed, execution, all_powers=True)
    }
    raise_failures(result for verdicts in by_name.values() for result in verdicts.results)
    arrows, others = [], []
    for weaker, stronger in permutations(by_name, 2):
        search = find_witness(by_name[stronger], by_name[weaker], proofs)
        if graph.has_edge(weaker, stronger):
            relation = "strict" if search.witness else "at least"
            arrows.append(_step(weaker, stronger, relation, graph.edges[weaker, stronger]["source"], search))
        elif not search.proof and not nx.has_path(graph, weaker, stronger):
            others.append(_step(weaker, stronger, "not below" if search.witness else "open", "", search))
    rows = [*(_equality(theorem) for theorem in THEOREMS if theorem.equal), *arrows, *others]
    for_people = [_for_people(row) for row in rows]
    return Table(rows, for_people, "A witness is a pair that `stronger` separates and `weaker` does not.")


def _equality(theorem: Theorem) -> Row:
    source = f"{theorem.source} (connected graphs)" if theorem.connected else theorem.source
    return {"weaker": theorem.weaker, "stronger": theorem.stronger, "relation": "equal", "source": source}


def _step(weaker: str, stronger: str, relation: str, source: str, search: WitnessSearch) -> Row:
    pair = search.witness
    return {
        "weaker": weaker,
        "stronger": stronger,
        "relation": relation,
        "source": source,
        "nodes": pair.a.n if pair else None,
        "witness": as_graph6(pair.a, pair.b) if pair else "",
        "pair": pair.part if pair else "",
        "undecided": len(search.undecided),
    }


def _for_people(row: Row) -> Row:
    """The witness by its short name."""
    kept = {column: row.get(column) for column in ("weaker", "stronger", "relation", "source", "nodes")}
    return kept | {"witness": row.get("pair")}
