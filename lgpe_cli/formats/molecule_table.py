"""A table with a molecule in each row, from a file or from Python, as a collection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import Attributes, find_key
from lgpe_cli.formats.chemistry import ATOM_LABELS, BOND_LABELS, Molecule, describe, parse_smiles, quiet_rdkit
from lgpe_cli.formats.collecting import collect, collect_union
from lgpe_cli.formats.featurising import featurised
from lgpe_cli.formats.labels import objects
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted, listed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.smiles_syntax import headed_columns, likely_columns
from lgpe_cli.formats.split_column import take_split_column
from lgpe_cli.formats.targets import choose_targets
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_NAMED_ROWS = 50
_WORTH_SPREADING = 8000
"""Fewer molecules are read in about the time that workers take to start."""
_PIECE = 1000


@dataclass(frozen=True)
class MoleculeTable:
    """Row i stands at the line, or other `unit`, `places[i]`. `columns` has the text beside the molecules."""

    source: str
    smiles: Sequence[str]
    places: Sequence[Any]
    unit: str = "line"
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    headed: bool = True
    names: Sequence[str] | None = None
    notes: Sequence[str] = ()

    def error(self, i: int, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.places[i]}: {cause}")


def split_columns(
    header: Sequence[str], columns: Sequence[Sequence[str]], options: ReadOptions, source: str
) -> tuple[Sequence[str], dict[str, Sequence[str]]]:
    """The column of SMILES, and the others by name."""
    place = smiles_place(header, columns, options, source)
    others: dict[str, Sequence[str]] = {}
    for j, (name, cells) in enumerate(zip(header, columns, strict=True)):
        if j != place:
            # A repeated name gets its position, so that neither column hides the other.
            others[f"{name} ({j + 1})" if name and header.count(name) > 1 else name] = cells
    return columns[place], others


def smiles_place(header: Sequence[str], columns: Sequence[Sequence[str]], options: ReadOptions, source: str) -> int:
    """The column that the user names or numbers, or else the only one whose heading or cells show SMILES."""
    if options.smiles_column is not None:
        wanted = str(options.smiles_column)
        if (key := find_key(wanted, header)) is not None:
            return header.index(key)
        if wanted in map(str, range(1, len(header) + 1)):
            return int(wanted) - 1
        raise InputError(f"{source}: there is no column {excerpt(wanted)}; found: {listed(filter(None, header))}")
    places = headed_columns(header) or likely_columns(columns) or ([0] if len(header) == 1 else [])
    if len({tuple(columns[j]) for j in places}) == 1:
        return places[0]
    cause = f"{listed(header[j] for j in places)} all hold" if places else "no column is seen to hold"
    raise InputError(f"{source}: {cause} SMILES; name one with {option(smiles_column='KEY')}")


def collect_molecules(table: MoleculeTable, options: ReadOptions, parsed: Iterable[Any] | None = None) -> Collection:
    """A graph for each row. `parsed` has RDKit's molecules, if they come from something other than the SMILES."""
    with quiet_rdkit(table.source):
        if parsed is None:
            found = _of_smiles(table.smiles[: options.most_molecules], options)
        else:
            found = [mol and describe(mol) for mol in islice(parsed, options.most_molecules)]
    rows = [i for i, molecule in enumerate(found) if molecule]
    notes = [*table.notes, *_skipped(table, [i for i, molecule in enumerate(found) if not molecule], options)]
    valid_cells = {key: [cells[i] for i in rows] for key, cells in table.columns.items()}
    splits, columns = take_split_column(valid_cells, options, table.source)
    targets, keys, told = choose_targets(
        columns, options, table.source, lambda i, cause: table.error(rows[i], cause), table.headed
    )
    if options.featuriser:
        listings = featurised(
            [table.smiles[i] for i in rows], options.featuriser, lambda i, cause: table.error(rows[i], cause)
        )
        listings[0] = replace(listings[0], notes=notes + told)
        graphs = replace(collect(listings, replace(options, target=None), table.source), targets=targets)
    else:
        molecules = [found[i] for i in rows]
        owner = np.repeat(np.arange(len(rows)), [molecule.size for molecule in molecules])
        listing = _listing(molecules, table.source, notes + told)
        graphs = collect_union(listing, owner, len(rows), targets, options, table.source)
    smiles, names = (objects(texts[i] for i in rows) for texts in (table.smiles, table.names or table.smiles))
    graphs = replace(graphs, splits=splits, has_skipped_rows=len(rows) < len(found))
    return replace(graphs, smiles=smiles, graph_names=names, target_names=keys)


def _of_smiles(texts: Sequence[str], options: ReadOptions) -> list[Any]:
    """A `Molecule` for each text, or None."""
    if len(texts) < _WORTH_SPREADING:
        return _of_piece(texts)
    pieces = [texts[start : start + _PIECE] for start in range(0, len(texts), _PIECE)]
    return list(chain.from_iterable(options.spread(_of_piece, pieces)))


def _of_piece(texts: Sequence[str]) -> list[Molecule | None]:
    with quiet_rdkit("SMILES"):
        return [mol and describe(mol) for mol in map(parse_smiles, texts)]


def _skipped(table: MoleculeTable, invalid: list[int], options: ReadOptions) -> list[str]:
    """A note that names the rows without a molecule, if they may be skipped."""
    if not len(table.smiles):
        raise InputError(f"{table.source}: holds no molecule")
    if not invalid:
        return []
    text = table.smiles[invalid[0]]
    cause = f"RDKit finds no molecule {f'in {excerpt(text)}' if text else 'here'}"
    if len(invalid) == len(table.smiles[: options.most_molecules]):
        advice = (
            f"; {option(smiles_column='KEY')} chooses another column"
            if table.names is None and table.unit != "item"
            else ""
        )
        raise table.error(0, cause + (", nor in any other row" if len(invalid) > 1 else "") + advice)
    if not options.skip_invalid:
        raise table.error(invalid[0], f"{cause}; {option(skip_invalid=True)} drops {counted(len(invalid), 'such row')}")
    places = ", ".join(str(table.places[i]) for i in invalid[:_NAMED_ROWS]) + ", …" * (len(invalid) > _NAMED_ROWS)
    return [f"skipped {counted(len(invalid), 'row')} with no molecule: {table.unit}{'s' * (len(invalid) > 1)} {places}"]


def _listing(molecules: list[Molecule], source: str, notes: list[str]) -> Listing:
    nodes = {name: list(chain.from_iterable(own.atoms[name] for own in molecules)) for name in ATOM_LABELS}
    edges = {name: list(chain.from_iterable(own.bonds[name] for own in molecules)) for name in BOND_LABELS}
    tails = np.fromiter(chain.from_iterable(molecule.tails for molecule in molecules), np.int64)
    heads = np.fromiter(chain.from_iterable(molecule.heads for molecule in molecules), np.int64)
    starts = pointers([molecule.size for molecule in molecules])
    ends = np.column_stack([tails, heads]) + np.repeat(starts[:-1], [len(own.tails) for own in molecules])[:, None]
    n = int(starts[-1])
    return Listing(source, n, ends, Direction.UNDIRECTED, Attributes(nodes), Attributes(edges), notes=notes)
