"""Molecules in files and in Python: finding the SMILES, bad rows, and targets."""

import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from rdkit import Chem

from lgpe_cli import InputError, census, encode, read_graphs, run_pairs
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphic

PLAIN = {"node_label": "element", "edge_label": "bond"}


@pytest.fixture
def census_of(lgpe):
    def run(text, options=""):
        Path("m.csv").write_text(text)
        return lgpe(f"census m.csv --test 1-wl --format csv {options}")

    return run


@pytest.mark.parametrize(
    ("name", "text", "targets"),
    [
        ("m.csv", "smiles,logP\nCCO,-0.1\nc1ccccc1,1.7", [-0.1, 1.7]),
        ("m.csv", "Solvents of 2024\nid;Name;logP;SMILES\n1;ethyl alcohol;-0,1;CCO\n2;x;1,7;C1=CC=CC=C1", [-0.1, 1.7]),
        ("m.csv", "BBBP,smiles\n1,CCO\nBBBP,smiles\n0,c1ccccc1", [1, 0]),
        ("m.csv", '"smiles","y"\n"1","CCO",NA\n"2","c1ccccc1",2', [None, 2]),
        ("m.csv", "smiles,split,activity\nCCO,train,active\nc1ccccc1,test,inactive", ["active", "inactive"]),
        ("m.csv", "smiles,a,b\nCCO,1,2\nc1ccccc1,3,4", None),
        ("m.txt", "smiles\nCCO\nc1ccccc1", None),
        ("m.smi", "CCO ethanol\nc1ccccc1 benzene", None),
        ("m.smi", "SMILES Name\nCCO ethyl alcohol\nc1ccccc1 benzene", None),
    ],
)
def test_smiles_give_a_graph_for_each_molecule(load, name, text, targets):
    graphs = load(text, name, **PLAIN)
    assert isomorphic(graphs[0], Graph.from_edges(3, [(0, 1), (1, 2)], False, "CCO", ["single"] * 2))
    assert (graphs[1].n, graphs[1].edge_labels.tolist()) == (6, ["aromatic"] * 6)
    assert targets == (None if graphs.targets is None else graphs.targets.tolist())


@pytest.mark.parametrize("header", ["", "SMILES Name\n"])
def test_a_cxsmiles_part_belongs_to_its_molecule(load, header):
    graphs = load(f"{header}N[Pt]N |C:0.0,2.1| name\nCCO ethanol\n", "m.smi")
    assert isomorphic(graphs[0], read_graphs(["[NH3]->[Pt]<-[NH3]"])[0])
    assert graphs.smiles.tolist() == ["N[Pt]N |C:0.0,2.1|", "CCO"]


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Drug_ID,Drug,Y\nd1,CCO,1\nd2,CCC,0\nd3,OCC,0\n", "Drug"),
        ("mol,CID,Class\nCCO,d1,1\nCCC,d2,0\nOCC,d3,0\n", "mol"),
        ("X,Y\nCCO,1\nCCC,0\nOCC,0\n", "X"),
        ("id,y,structure\n1,1,CCO\n2,0,CCC\n3,0,OCC\n", "structure"),
        ("Y,SMILES (neutral)\n1,CCO\n0,c1ccccc1\n0,OCC\n", "2"),
        ("CCO,1\nCCC,0\nOCC,0\n", "1"),
        ("smiles,source,target\nCCO,a,1\nCCC,b,0\nOCC,a,0\n", "smiles"),
    ],
)
def test_a_table_of_molecules_is_never_an_edge_list(census_of, text, column):
    assert f"--smiles-column {column} " in census_of(text).refusal()
    target = {"1": "--target 2", "2": "--header", "smiles": "--target target"}.get(column, "")
    (row,) = census_of(text, f"--smiles-column {column} {target}").rows
    assert (row["graphs"], row["classes"], row["best_accuracy"]) == ("3", "2", "0.666667")


def test_bare_smiles_are_not_taken_for_graph6(load):
    with pytest.raises(InputError, match="--smiles-column 1"):
        load("CCO\nCCC\n", "m.txt")
    assert len(load("CCO\nCCC\n", "m.txt", smiles_column=1)) == 2


@pytest.mark.parametrize(
    "text",
    ["B,C\nC,N\nN,O\n", "CO,NO\nNO,CN\nCN,BO\n", "1,2,ON\n2,3,OFF\n3,4,ON\n", "source,target\nCCO,CC=O\nCC=O,C\nC,O\n"],
)
def test_an_edge_list_may_have_names_that_spell_molecules(load, text):
    (g,) = load(text, "edges.csv")
    assert (g.n, g.m) == (4, 3)


def test_two_columns_of_smiles_need_a_choice(load):
    text = "CanonicalSMILES,IsomericSMILES\nCC(N)O,C[C@H](N)O\n"
    with pytest.raises(InputError, match="--smiles-column"):
        load(text, "m.csv")
    assert load(text, "m.csv", smiles_column="isomericsmiles").smiles.tolist() == ["C[C@H](N)O"]


def test_invalid_rows_are_refused_or_else_counted_and_named(census_of):
    text = "smiles,y\nCCO,1\nC1CC,0\n,1\nOCC,0\n"
    assert "line 3: RDKit finds no molecule in 'C1CC'; --skip-invalid drops 2" in census_of(text).refusal()
    ran = census_of(text, "--skip-invalid")
    assert (ran.column("graphs"), ran.column("best_accuracy")) == (["2"], ["0.5"])
    assert "skipped 2 rows with no molecule: lines 3, 4" in ran.err


def test_a_missing_rdkit_is_refused_in_one_line(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(InputError, match=r"pip install 'lgpe\[chem\]'"):
        load("smiles,logP\nCCO,-0.1\n", "m.csv")


def test_a_missing_target_leaves_out_only_itself(census_of):
    assert census_of("smiles,y\nCCO,1\nCCC,\nOCC,0\n").column("best_accuracy") == ["0.5"]
    text = "smiles,a,b\nCCO,1,1\nCCC,,0\nOCC,0,\n"
    assert census_of(text, "--target a --target b").column("best_accuracy") == ["0.75"]


def test_among_several_columns_the_user_chooses_the_target(census_of):
    text = "smiles,activity,year\nCCO,active,2001\nCCC,inactive,2002\nOCC,inactive,2004\n"
    ran = census_of(text)
    assert not any(key.startswith("best") for key in ran.rows[0]) and "'activity', 'year' (--target" in ran.err
    (words,), (years,) = (census_of(text, f"--target {key}").rows for key in ("activity", "year"))
    assert list(words.items())[-4:-1] == [("best_accuracy", "0.666667"), ("evidence", "exact"), ("best_auc", "0.75")]
    assert (years["best_accuracy"], years["best_mae"], years["best_rmse"]) == ("0.666667", "1.0", "1.22474")
    assert "found: 'activity', 'year'" in census_of(text, "--target y").refusal()


def test_a_target_that_a_source_cannot_have_is_refused(lgpe):
    assert "cannot choose 'y'" in lgpe("census csl --target y").refusal()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1,200", "0,5"), [1.2, 0.5]),
        (("1,200", "1,200.5"), [1200, 1200.5]),
        (("1.200", "1.200,5"), [1200, 1200.5]),
        (("1 200", "−3"), [1200, -3]),
        (("1,5e-3", "-"), [0.0015, None]),
        (("none", "mild"), ["none", "mild"]),
        (("1", "#DIV/0!"), [1, None]),
        (("1", "3+"), [1, "3+"]),
    ],
)
def test_a_column_says_what_its_cells_mean(load, cells, values):
    assert load('smiles,y\nC,"{}"\nO,"{}"'.format(*cells), "m.csv", target="y").targets.tolist() == values


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('CCO,"1,200"\nCCC,950', "", "line 2: the target '1,200' in 'y' is ambiguous"),
        ('CCO,1.5\nCCC,"2,5"', "", "line 3: the target '2,5' in 'y' is ambiguous"),
        ("CCO,active\nCCC,ACTIVE", "", "line 3: the target 'ACTIVE' in 'y' may be the class 'active'"),
        ("CCO,1,200\nCCC,950", "", "line 2: 3 fields"),
        ("CCO,0.5\nCCC,>10", "--target y", "line 3: the target '>10' in 'y' is no number"),
    ],
)
def test_a_doubtful_target_is_refused(census_of, text, options, message):
    assert message in census_of(f"smiles,y\n{text}\n", options).refusal()


def test_each_label_option_counts(census_of):
    text = "smiles\nCO\nC[O-]\nCN\n"
    options = ("--node-label element", "--node-label charge", "--node-label element --node-label charge")
    assert [census_of(text, own).column("classes") for own in options] == [["2"], ["2"], ["3"]]


def test_members_come_with_their_smiles_and_targets(census_of):
    text = "smiles,y\nC1,a\nCCO,very active\nCCC,b\nOCC,\n"
    (row,) = census_of(text, "--skip-invalid --members --target y").rows
    assert (row["members"], row["names"], row["targets"]) == ("0 2", "CCO OCC", '"very active" ?')


def sd_record(text, title, version_3000=False, **fields):
    mol = Chem.AddHs(Chem.MolFromSmiles(text))
    mol.SetProp("_Name", title)
    data = "".join(f">  <{key}>\n{value}\n\n" for key, value in fields.items())
    return f"{Chem.MolToMolBlock(mol, forceV3000=version_3000)}{data}$$$$\n"


@pytest.mark.parametrize("name", ["m.sdf", "m"])
def test_an_sd_file_has_the_molecules_of_its_smiles(load, name):
    texts = ["C[C@H](N)C(=O)[O-]", "C[C@@H](N)C(=O)[O-]", r"F/C=C\F", "[2H]O"]
    records = [sd_record(text, "", y=i) for i, text in enumerate(texts[:3])] + [sd_record(texts[3], "water", True)]
    graphs = load("".join(records).replace("\n", "\r\n"), name)
    assert all(map(isomorphic, graphs, read_graphs(texts)))
    assert (graphs.targets.tolist(), graphs.graph_names.tolist()) == ([0, 1, 2, None], [*texts[:3], "water"])


@pytest.mark.parametrize("title", ["", "a name"])
@pytest.mark.parametrize("end", ["$$$$\n\n", "$$$$\n \n\n"])
def test_blank_lines_between_sd_records_are_skipped(load, title, end):
    text = "".join(sd_record("C" * n, title, n % 2 == 0, y=n) for n in range(1, 9))
    for saved in (text.replace("$$$$\n", end), "\n" + text, text.strip()):
        graphs = load(saved, "m.sdf")
        assert graphs.sizes.tolist() == graphs.targets.tolist() == list(range(1, 9))
        assert graphs.graph_names[1] == (title or "CC")


def test_mol_files_that_were_joined_are_not_cut_to_the_first(load):
    with pytest.raises(InputError, match="several molecules"):
        load((sd_record("O", "water") * 2).replace("$$$$\n", ""), "m.sdf")


def test_a_bad_sd_record_is_named_by_its_line(load):
    good = sd_record("O", "water")
    text = good + good.replace(" O ", " Zz") + good
    with pytest.raises(InputError, match=f"line {len(good.splitlines()) + 1}: .*--skip-invalid"):
        load(text, "m.sdf")
    assert len(load(text, "m.sdf", skip_invalid=True)) == 2


@pytest.mark.parametrize("kind", [list, tuple, np.array, pandas.Series])
def test_python_takes_a_list_of_smiles(kind):
    texts = kind(["CCO", "CC", "OCC"])
    graphs = read_graphs(texts)
    assert (graphs.sizes.tolist(), graphs.take(np.array([2])).smiles.tolist()) == ([3, 2, 3], ["OCC"])
    assert census(texts).members == [[0, 2]] and len(encode(texts, "rwse:2")) == 3


def test_pairs_may_be_of_smiles():
    assert run_pairs([("CCO", "OCC"), ("CCO", "COC")], "1-wl")["distinguished"].tolist() == [False, True]


def test_text_that_is_both_smiles_and_graph6_needs_a_format():
    with pytest.raises(InputError, match="format='smiles' or format='graph6'"):
        read_graphs(["CC", "CO"])
    assert [read_graphs(["CC", "CO"], format=name).sizes.tolist() for name in ("smiles", "graph6")] == [[2, 2], [4, 4]]
    with pytest.raises(InputError, match="format='smiles'"):
        read_graphs("CCO")


def test_python_takes_a_data_frame_of_smiles():
    frame = pandas.DataFrame({"Drug": ["CCO", "CCC", "OCC", None], "Y": [1, None, 0, 1]}, index=list("abcd"))
    with pytest.raises(InputError, match=r"row d: .*skip_invalid=True"):
        census(frame)
    found = census(frame, skip_invalid=True)
    assert (found.graphs, found.best_accuracy, found.best_auc, found.best_rmse) == (3, 0.5, 0.5, 0.5)
    assert read_graphs(pandas.DataFrame([[0, 1], [1, 0]], columns=["CC", "CO"]))[0].m == 1


def test_a_long_table_is_read_alike_by_several_workers(monkeypatch):
    texts = ["C[C@H](N)O", "C1CC", "CCO", "OCC", "C[C@@H](N)O"]
    alone = census(texts, skip_invalid=True)
    monkeypatch.setattr("lgpe_cli.formats.molecule_table._WORTH_SPREADING", 0)
    monkeypatch.setattr("lgpe_cli.formats.molecule_table._PIECE", 2)
    spread = census(texts, skip_invalid=True, jobs=2)
    assert (spread.members, spread.notes) == (alone.members, alone.notes) and spread.members == [[1, 2]]
