"""Two molecules are one graph just if RDKit gives them one canonical isomeric SMILES."""

from itertools import product

import pytest
from rdkit import Chem

from lgpe_cli import census, compare, read_graphs
from lgpe_cli.graphs.symmetry import isomorphic, isomorphism_classes


def assert_one_graph_for_each_molecule(graphs):
    classes = isomorphism_classes(graphs).tolist()
    canonical = list(map(Chem.CanonSmiles, graphs.smiles))
    assert len(set(classes)) == len(set(canonical)) == len(set(zip(classes, canonical, strict=True)))
    return len(set(classes))


def with_other_spellings(texts):
    others = [other for text in texts for other in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(text), 2, 1)]
    return read_graphs([*texts, *others], format="smiles")


DIFFERENT = r"""
    CC(=O)O CC(=O)[O-] CC(=O)[O-].[Na+] CC(=O)O[Na] CC(=O)O.CC(=O)O [Fe+2] [Fe+3] [Fe] [FeH]
    F/C=C/F F/C=C\F FC=CF C[C@H](N)O C[C@@H](N)O CC(N)O C/C=C/[C@H](O)/C=C\C C/C=C/[C@@H](O)/C=C\C
    C [CH3] [CH2] [CH3+] [CH3-] [13CH4] [2H]C [3H]C [2H]C[2H] [2H]CO [2H]OC [2H][C@H](C)O [2H][C@@H](C)O
    [H][H] [2H][H] [H+] [H-] [H] [H+].[Cl-] Cl [2H]/C=C/C [2H]/C=C\C
    [H]/N=C(/C)CC [H]/N=C(\C)CC N=C(C)CC Oc1ccccn1 O=c1cccc[nH]1 c1c[nH]cn1 *CC [*:1]CC [*:2]CC
    [NH3]->[Pt] [NH3+][Pt-] [Fe]->[Cu] [Fe]<-[Cu] [Fe+]->[Fe] [Fe+]<-[Fe]
    C[S@](=O)CC C[S@@](=O)CC
""".split()  # noqa: SIM905


def test_molecules_that_differ_in_anything_are_different_graphs():
    assert assert_one_graph_for_each_molecule(with_other_spellings(DIFFERENT)) == len(DIFFERENT)


@pytest.mark.parametrize(
    ("pattern", "isomers"),
    [
        ("C[C?H]1CC[C?H](C)CC1", 2),
        ("C1CC[C?H]2CCCC[C?H]2C1", 2),
        ("OC(=O)[C?H](O)[C?H](O)C(=O)O", 3),
        ("OC[C?H](O)[C?H](O)[C?H](O)CO", 4),
        ("C[C?H]1C[C?H](C)C[C?H](C)C1", 2),
        ("C[C?H]1[C?H](O)[C?H](F)[C?H]1O", 8),
        ("C[C?H](F)/C([C?H](F)C)=C/C", 4),
        ("O[C?H]1[C?H](O)[C?H](O)[C?H](O)[C?H](O)[C?H]1O", 9),
    ],
)
def test_ring_isomers_meso_forms_and_pseudo_asymmetric_centres_are_counted(pattern, isomers):
    texts = [pattern.replace("?", "{}").format(*marks) for marks in product(("@", "@@"), repeat=pattern.count("?"))]
    assert assert_one_graph_for_each_molecule(with_other_spellings(texts)) == isomers


@pytest.mark.parametrize(
    ("pattern", "marks", "isomers"),
    [("N[Pt@SP{}](N)(Cl)Cl", 3, 2), ("N[Co@OH{}](N)(N)(Cl)(Cl)Cl", 30, 2), ("F[P@TB{}](F)(F)(Cl)Cl", 20, 3)],
)
def test_a_centre_that_is_not_tetrahedral_has_its_isomers_however_it_is_written(pattern, marks, isomers):
    graphs = with_other_spellings([pattern.format(mark + 1) for mark in range(marks)])
    assert len(set(isomorphism_classes(graphs).tolist())) == isomers


def test_isomers_with_the_same_cip_labels_stay_apart():
    texts = [
        "C[C@H]1[C@H](C)[C@H](C)[C@@H](C)[C@H](C)[C@H](C)[C@@H](C)[C@H]1C",
        "C[C@H]1[C@H](C)[C@@H](C)[C@H](C)[C@@H](C)[C@@H](C)[C@@H](C)[C@H]1C",
    ]
    assert assert_one_graph_for_each_molecule(with_other_spellings(texts)) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [("c1ccccc1", "C1=CC=CC=C1"), ("[H]OC([H])([H])[H]", "CO"), ("[CH3:1][C@H:2](N)O", "C[C@H](N)O")],
)
def test_the_spelling_plays_no_part(first, second):
    assert compare(first, second, "1-wl", format="smiles").isomorphic


@pytest.mark.parametrize(("first", "second"), [("[2H]C([2H])([2H])O", "CO"), ("[H]/N=C(/C)CC", "N=C(C)CC")])
def test_hydrogens_are_labels_and_no_nodes(first, second):
    assert not isomorphic(*read_graphs([first, second]))
    assert isomorphic(*read_graphs([first, second], node_label="element"))


def test_the_labels_stand_at_the_atoms_as_they_were_written():
    graphs = read_graphs(["O[C@@H](N)/C=C/C"], node_label=["element", "chirality"], edge_label="stereo")
    assert graphs.node_labels[:3].tolist() == [("none", "O"), ("R", "C"), ("none", "N")]
    assert graphs.edge_labels.tolist() == ["none", "none", "none", "E", "none"]


@pytest.mark.parametrize(
    ("name", "target", "counts", "scores"),
    [
        ("BBBP", None, (2039, 1975), {"best_accuracy": 0.9951}),
        ("clintox", "CT_TOX", (1480, 1461), {"best_accuracy": 0.9872, "best_auc": 0.9988}),
        (
            "delaney-processed",
            "measured log solubility in mols per litre",
            (1128, 1117),
            {"best_mae": 0.00148, "best_rmse": 0.02278},
        ),
    ],
)
def test_moleculenet_has_its_known_duplicates_and_scores(samples, name, target, counts, scores):
    graphs = read_graphs(samples / f"tasks/{name}.csv", skip_invalid=True, target=target)
    assert (len(graphs), assert_one_graph_for_each_molecule(graphs)) == counts
    found = census(graphs)
    assert {key: getattr(found, key) for key in scores} == pytest.approx(scores, abs=5e-5)
