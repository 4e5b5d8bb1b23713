"""A molecule as labelled atoms and bonds, so that two are isomorphic just if their canonical isomeric SMILES agree."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from lgpe_cli.support.errors import InputError

_NONE = "none"
_CIP_STEPS = 1_250_000  # About a second. On a symmetric cage RDKit's ranking can go on for hours.
_MOST_NUMBERINGS = 1000
_SMILES = re.compile(r"[!-~]+([ \t]+\|[^|]*\|)?")


ATOM_LABELS = ("element", "charge", "hydrogens", "isotope", "hydrogen_isotopes", "chirality")
BOND_LABELS = ("bond", "stereo")

_NOT_TETRAHEDRAL = re.compile(r"@[A-Z]{2}")
_ATOM_MAP = re.compile(r":[0-9]+\]")
_BOND_CONFIGURATION = re.compile(r"[/\\<>]")


@dataclass(frozen=True)
class Molecule:
    """Bond i joins the atoms `tails[i]` and `heads[i]`. `atoms` and `bonds` have a list of values for each label."""

    tails: list[int]
    heads: list[int]
    atoms: dict[str, list[Any]]
    bonds: dict[str, list[str]]

    @property
    def size(self) -> int:
        return len(self.atoms["element"])


@contextmanager
def quiet_rdkit(source: str) -> Iterator[None]:
    """RDKit, which everything else here needs, without its own messages."""
    try:
        from rdkit import rdBase
    except ImportError:
        raise InputError(f"{source}: reading molecules needs RDKit: pip install 'lgpe[chem]'") from None
    with rdBase.BlockLogs():
        yield


def parse_smiles(text: str) -> Any:
    """RDKit's molecule for a SMILES with any CXSMILES part, or None."""
    from rdkit import Chem

    # RDKit takes what follows a space for a name, and skips what is not ASCII.
    return Chem.MolFromSmiles(text) if _SMILES.fullmatch(text) else None


def canonical_smiles(texts: Sequence[str]) -> list[str | None]:
    """One spelling for each molecule, or None where RDKit finds none."""
    with quiet_rdkit("SMILES"):
        return [_reread(mol)[0] if (mol := parse_smiles(text)) else None for text in texts]


def describe(mol: Any) -> Molecule:
    """The atoms in their order, less the hydrogens that hang on another atom: those are part of its label.

    Each call into RDKit costs more than the work behind it. So a label is read for all atoms or bonds by one `map`,
    and the few atoms that have a charge, an isotope or a configuration are found by a search.
    """
    from rdkit import Chem

    atoms, bonds = _atoms(mol), _bonds(mol)
    tails, heads = list(map(Chem.Bond.GetBeginAtomIdx, bonds)), list(map(Chem.Bond.GetEndAtomIdx, bonds))
    kinds = list(map(_bond_names().__getitem__, map(Chem.Bond.GetBondType, bonds)))
    molecule = Molecule(tails, heads, _atom_labels(mol, atoms), {"bond": kinds, "stereo": [_NONE] * len(bonds)})

    unsaturated = [bond for bond, kind in zip(bonds, kinds, strict=True) if kind != "single"]
    if _centres(mol) or "dative" in kinds or any(map(Chem.Bond.GetStereo, unsaturated)):
        chirality, stereo = _configuration(mol)
        for atom, code in chirality.items():
            molecule.atoms["chirality"][atom] = code
        for ends, code in stereo.items():
            molecule.bonds["stereo"][mol.GetBondBetweenAtoms(*ends).GetIdx()] = code

    if "H" not in molecule.atoms["element"]:
        return molecule
    hanging = {v for v, element in enumerate(molecule.atoms["element"]) if element == "H" and _hangs(atoms[v])}
    return _without_hydrogens(molecule, atoms, hanging)


def _atom_labels(mol: Any, atoms: list[Any]) -> dict[str, list[Any]]:
    from rdkit import Chem

    elements, hydrogens = list(map(Chem.Atom.GetSymbol, atoms)), list(map(Chem.Atom.GetTotalNumHs, atoms))
    charges, isotopes = [0] * len(atoms), [0] * len(atoms)
    for v in _matching(mol, _unusual_atom()):
        atom = atoms[v]
        charges[v], isotopes[v] = atom.GetFormalCharge(), atom.GetIsotope()
        # On a real atom a map number is a name. On a wildcard it says which substituent goes there.
        if not atom.GetAtomicNum():
            elements[v] = f"*{atom.GetAtomMapNum() or ''}"
    values = (elements, charges, hydrogens, isotopes, [_NONE] * len(atoms), [_NONE] * len(atoms))
    return dict(zip(ATOM_LABELS, values, strict=True))


def _without_hydrogens(molecule: Molecule, atoms: list[Any], hanging: set[int]) -> Molecule:
    """With the `hanging` hydrogens counted in the labels of the atoms that carry them."""
    labels = {name: list(values) for name, values in molecule.atoms.items()}
    for carrier in {atoms[v].GetNeighbors()[0].GetIdx() for v in hanging}:
        masses = sorted(other.GetIsotope() for other in atoms[carrier].GetNeighbors() if other.GetIdx() in hanging)
        labels["hydrogens"][carrier] += len(masses)
        labels["hydrogen_isotopes"][carrier] = " ".join(f"{mass}H" for mass in masses if mass) or _NONE

    ends = list(zip(molecule.tails, molecule.heads, strict=True))
    kept_bonds = [i for i, own in enumerate(ends) if hanging.isdisjoint(own)]
    stereo = list(molecule.bonds["stereo"])
    for i in kept_bonds:
        # In N=C with a hydrogen on N, E or Z says only where that hydrogen points, so it belongs to the atom.
        if stereo[i] in ("E", "Z") and (tips := [v for v in ends[i] if _is_tip(atoms[v], hanging)]):
            for tip in tips:
                labels["chirality"][tip] = stereo[i]
            stereo[i] = _NONE

    nodes = {v: node for node, v in enumerate(v for v in range(len(atoms)) if v not in hanging)}
    return Molecule(
        [nodes[molecule.tails[i]] for i in kept_bonds],
        [nodes[molecule.heads[i]] for i in kept_bonds],
        {name: [values[v] for v in nodes] for name, values in labels.items()},
        {"bond": [molecule.bonds["bond"][i] for i in kept_bonds], "stereo": [stereo[i] for i in kept_bonds]},
    )


@cache
def _bond_names() -> dict[Any, str]:
    from rdkit import Chem

    return {kind: name.lower() for name, kind in Chem.BondType.names.items()}


@cache
def _unusual_atom() -> Any:
    """The pattern of an atom with a charge or a mass number, or of a wildcard."""
    from rdkit import Chem

    return Chem.MolFromSmarts("[!+0,!0,#0]")


@cache
def _chiral_atom() -> Any:
    from rdkit import Chem
    from rdkit.Chem import rdqueries

    pattern = Chem.RWMol()
    pattern.AddAtom(rdqueries.HasChiralTagQueryAtom())
    return pattern


def _matching(mol: Any, pattern: Any) -> list[int]:
    """The atoms that match a pattern of one atom."""
    return [v for (v,) in mol.GetSubstructMatches(pattern, uniquify=False, maxMatches=mol.GetNumAtoms())]


def _centres(mol: Any) -> list[int]:
    return _matching(mol, _chiral_atom())


def _atoms(mol: Any) -> list[Any]:
    """Several times faster than `GetAtoms`."""
    return list(map(mol.GetAtomWithIdx, range(mol.GetNumAtoms())))


def _bonds(mol: Any) -> list[Any]:
    return list(map(mol.GetBondWithIdx, range(mol.GetNumBonds())))


def _hangs(hydrogen: Any) -> bool:
    """Unlike a proton, a hydride, a bridge, or half of H₂."""
    if hydrogen.GetDegree() != 1 or hydrogen.GetFormalCharge():
        return False
    (bond,) = hydrogen.GetBonds()
    return bond.GetBondType().name == "SINGLE" and bond.GetOtherAtom(hydrogen).GetAtomicNum() != 1


def _is_tip(atom: Any, hanging: set[int]) -> bool:
    return sum(other.GetIdx() not in hanging for other in atom.GetNeighbors()) == 1


def _configuration(mol: Any) -> tuple[dict[int, str], dict[tuple[int, int], str]]:
    """What the elements and bond types leave open, for atoms and for bonds by their ends.

    That is the label of Cahn, Ingold and Prelog, or the element that gives a dative bond. Where neither settles it,
    as at a square-planar centre, the canonical SMILES of the whole molecule stands in.
    """
    from rdkit.Chem import rdCIPLabeler

    canonical, reread, own = _reread(mol)
    centres = list(map(reread.GetAtomWithIdx, _centres(reread)))
    axes = list(filter(_has_configuration, _bonds(reread))) if _BOND_CONFIGURATION.search(canonical) else []
    for part in (*centres, *axes):
        part.ClearProp("_CIPCode")  # The parser's labels follow only some of the rules.
    with suppress(RuntimeError):
        rdCIPLabeler.AssignCIPLabels(reread, maxRecursiveIterations=_CIP_STEPS)
    for part in _ranked_in_a_circle(reread, centres, axes):
        part.ClearProp("_CIPCode")

    def label(part: Any) -> str:
        return part.GetProp("_CIPCode") if part.HasProp("_CIPCode") else canonical

    stereo = {}
    for bond in axes:
        first, second = bond.GetBeginAtom(), bond.GetEndAtom()
        gives = _is_dative(bond) and first.GetSymbol() != second.GetSymbol()
        ends = own[first.GetIdx()], own[second.GetIdx()]
        stereo[ends] = f"from {first.GetSymbol()}" if gives else label(bond)
    return {own[atom.GetIdx()]: label(atom) for atom in centres}, stereo


def _ranked_in_a_circle(mol: Any, centres: list[Any], axes: list[Any]) -> list[Any]:
    """The centres and bonds whose branches differ only in configuration, if there are more than two.

    Their labels then rest on one another, and can agree for different molecules: the 22 isomers of
    octamethylcyclooctane get 18 labellings.
    """
    from rdkit import Chem

    if len(centres) + len(axes) <= 2:
        return []
    ranks = list(Chem.CanonicalRankAtoms(mol, breakTies=False, includeChirality=False))

    def is_tied(atom: Any) -> bool:
        return len({ranks[other.GetIdx()] for other in atom.GetNeighbors()}) < atom.GetDegree()

    tied = [*filter(is_tied, centres), *(b for b in axes if is_tied(b.GetBeginAtom()) or is_tied(b.GetEndAtom()))]
    return tied if len(tied) > 2 else []


def _reread(mol: Any) -> tuple[str, Any, list[int]]:
    """The canonical SMILES, the molecule that it spells, and the place in `mol` of each atom of that.

    Labels that are read off the canonical form cannot depend on how the molecule was written.
    """
    from rdkit import Chem

    canonical, order = _spelling(mol)
    if _ATOM_MAP.search(canonical):
        mol = _without_atom_maps(mol)
        canonical, order = _spelling(mol)
    # At a centre that is not tetrahedral, RDKit's SMILES depends on the order of equal ligands, so try them all.
    if _NOT_TETRAHEDRAL.search(canonical):
        numberings = mol.GetSubstructMatches(mol, uniquify=False, maxMatches=_MOST_NUMBERINGS)
        canonical, order = min(_spelling(mol, numbering) for numbering in numberings)
    keep_hydrogens = Chem.SmilesParserParams()
    keep_hydrogens.removeHs = False  # type: ignore[assignment]
    reread = Chem.MolFromSmiles(canonical, keep_hydrogens)
    if reread is None:
        return canonical, Chem.Mol(mol), list(range(mol.GetNumAtoms()))
    return canonical, reread, order


def _without_atom_maps(mol: Any) -> Any:
    """A copy in which only wildcards have map numbers."""
    from rdkit import Chem

    plain = Chem.Mol(mol)
    if mapped := [atom for atom in _atoms(plain) if atom.GetAtomMapNum() and atom.GetAtomicNum()]:
        for atom in mapped:
            atom.SetAtomMapNum(0)
        Chem.AssignStereochemistry(plain, cleanIt=True, force=True)
    return plain


def _spelling(mol: Any, numbering: Sequence[int] | None = None) -> tuple[str, list[int]]:
    """RDKit's SMILES with the atoms in this order, and the place in `mol` of each atom as it is written."""
    from rdkit import Chem

    renumbered = mol if numbering is None else Chem.RenumberAtoms(mol, list(numbering))
    text = Chem.MolToSmiles(renumbered)
    order = list(map(int, re.findall(r"\d+", renumbered.GetProp("_smilesAtomOutputOrder"))))
    return text, order if numbering is None else [numbering[v] for v in order]


def _has_configuration(bond: Any) -> bool:
    stereo = bond.GetStereo()
    return (bool(stereo) and stereo.name != "STEREOANY") or _is_dative(bond)


def _is_dative(bond: Any) -> bool:
    return bond.GetBondType().name == "DATIVE"
