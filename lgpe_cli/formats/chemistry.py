"""A molecule as labelled atoms and bonds, so that two are isomorphic just if their canonical isomeric SMILES agree."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from lgpe_cli.support.errors import InputError

_NONE = "none"
_CIP_STEPS = 1_250_000  # About a second. On a symmetric cage RDKit's ranking can go on for hours.
_MOST_NUMBERINGS = 1000
_SMILES = re.compile(r"[!-~]+([ \t]+\|[^|]*\|)?")


class Atom(NamedTuple):
    element: str
    charge: int
    hydrogens: int
    isotope: int
    hydrogen_isotopes: str
    chirality: str


class Bond(NamedTuple):
    bond: str
    stereo: str


@dataclass(frozen=True)
class Molecule:
    atoms: list[Atom]
    ends: list[tuple[int, int]]
    bonds: list[Bond]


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


def describe(mol: Any) -> Molecule:
    """The atoms in their order, less the hydrogens that hang on another atom: those are part of its label."""
    atoms, bonds = _atoms(mol), _bonds(mol)
    hanging = {v for v, atom in enumerate(atoms) if atom.GetAtomicNum() == 1 and _hangs(atom)}
    nodes = {v: node for node, v in enumerate(v for v in range(len(atoms)) if v not in hanging)}
    chirality, stereo = _configuration(mol, atoms, bonds)

    ends, bond_labels = [], []
    for bond in bonds:
        u, v = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if u in hanging or v in hanging:
            continue
        code = stereo.get(frozenset((u, v)), _NONE) if stereo else _NONE
        # In N=C with a hydrogen on N, E or Z says only where that hydrogen points, so it belongs to the atom.
        if code in ("E", "Z") and (tips := [w for w in (u, v) if _is_tip(atoms[w], hanging)]):
            chirality |= dict.fromkeys(tips, code)
            code = _NONE
        ends.append((nodes[u], nodes[v]))
        bond_labels.append(Bond(bond.GetBondType().name.lower(), code))
    return Molecule([_atom(atoms[v], hanging, chirality.get(v, _NONE)) for v in nodes], ends, bond_labels)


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


def _atom(atom: Any, hanging: set[int], chirality: str) -> Atom:
    masses = [other.GetIsotope() for other in atom.GetNeighbors() if other.GetIdx() in hanging] if hanging else []
    isotopes = " ".join(f"{mass}H" for mass in sorted(masses) if mass) or _NONE
    hydrogens = atom.GetTotalNumHs() + len(masses)
    # On a real atom a map number is a name. On a wildcard it says which substituent goes there.
    symbol = atom.GetSymbol() if atom.GetAtomicNum() else f"*{atom.GetAtomMapNum() or ''}"
    return Atom(symbol, atom.GetFormalCharge(), hydrogens, atom.GetIsotope(), isotopes, chirality)


def _configuration(mol: Any, atoms: list[Any], bonds: list[Any]) -> tuple[dict[int, str], dict[frozenset[int], str]]:
    """What the elements and bond types leave open, for atoms and for bonds by their ends.

    That is the label of Cahn, Ingold and Prelog, or the element that gives a dative bond. Where neither settles it,
    as at a square-planar centre, the canonical SMILES of the whole molecule stands in.
    """
    from rdkit.Chem import rdCIPLabeler

    if not any(atom.GetChiralTag() for atom in atoms) and not any(map(_has_configuration, bonds)):
        return {}, {}
    canonical, reread, own = _reread(mol)
    centres = [atom for atom in _atoms(reread) if atom.GetChiralTag()]
    axes = list(filter(_has_configuration, _bonds(reread)))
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
        ends = frozenset((own[first.GetIdx()], own[second.GetIdx()]))
        stereo[ends] = f"from {first.GetSymbol()}" if gives else label(bond)
    return {own[atom.GetIdx()]: label(atom) for atom in centres}, stereo


def _ranked_in_a_circle(mol: Any, centres: list[Any], axes: list[Any]) -> list[Any]:
    """The centres and bonds whose branches differ only in configuration, if there are more than two.

    Their labels then rest on one another, and can agree for different molecules: the 22 isomers of
    octamethylcyclooctane get 18 labellings.
    """
    from rdkit import Chem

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

    plain = Chem.Mol(mol)
    if mapped := [atom for atom in _atoms(plain) if atom.GetAtomMapNum() and atom.GetAtomicNum()]:
        for atom in mapped:
            atom.SetAtomMapNum(0)
        Chem.AssignStereochemistry(plain, cleanIt=True, force=True)
    canonical, order = min(_spelling(plain, numbering) for numbering in _numberings(plain))
    keep_hydrogens = Chem.SmilesParserParams()
    keep_hydrogens.removeHs = False  # type: ignore[assignment]
    reread = Chem.MolFromSmiles(canonical, keep_hydrogens)
    if reread is None:
        return canonical, plain, list(range(plain.GetNumAtoms()))
    return canonical, reread, order


def _numberings(mol: Any) -> Sequence[Sequence[int]]:
    """At a centre that is not tetrahedral, RDKit's SMILES depends on the order of equal ligands, so try them all."""
    if all(atom.GetChiralTag().name.startswith(("CHI_UNSPECIFIED", "CHI_TETRAHEDRAL")) for atom in _atoms(mol)):
        return [range(mol.GetNumAtoms())]
    return mol.GetSubstructMatches(mol, uniquify=False, maxMatches=_MOST_NUMBERINGS)


def _spelling(mol: Any, numbering: Sequence[int]) -> tuple[str, list[int]]:
    """RDKit's SMILES with the atoms in this order, and the place in `mol` of each atom as it is written."""
    from rdkit import Chem

    renumbered = Chem.RenumberAtoms(mol, list(numbering)) if not isinstance(numbering, range) else mol
    text = Chem.MolToSmiles(renumbered)
    return text, [numbering[int(v)] for v in re.findall(r"\d+", renumbered.GetProp("_smilesAtomOutputOrder"))]


def _has_configuration(bond: Any) -> bool:
    stereo = bond.GetStereo()
    return (bool(stereo) and stereo.name != "STEREOANY") or _is_dative(bond)


def _is_dative(bond: Any) -> bool:
    return bond.GetBondType().name == "DATIVE"
