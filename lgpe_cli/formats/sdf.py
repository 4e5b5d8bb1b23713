"""Molecules as MDL's SD and MOL files. RDKit parses each record, and its data fields are the columns of a table."""

import io
import re
from itertools import islice
from typing import Any

from lgpe_cli.formats.chemistry import quiet_rdkit
from lgpe_cli.formats.molecule_table import MoleculeTable, collect_molecules
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.text import decode
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError

SIGNATURE = rb"(.*\n){0,3}[ \d]+[Vv][23]000[ \t]*\n"
_COUNTS_LINE = re.compile(r"(?m)^[ \d]{2}\d[ \d]{2}\d[ \d]*([Vv][23]000)?[ \t]*$")
_END_OF_MOLECULE = re.compile(r"(?m)^M  END")
_HEADER_LINES = 3


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    records, lines, line = [], [], 1
    for record in re.split(r"(?m)^\$\$\$\$.*\n?", decode(data, source)):
        if record.strip():
            if len(_END_OF_MOLECULE.findall(record)) > 1:
                raise InputError(f"{source}, line {line}: this record has several molecules; end each with a line $$$$")
            records.append(_with_whole_header(record))
            lines.append(line)
        line += record.count("\n") + 1
    with quiet_rdkit(source):
        from rdkit import Chem

        parsed = list(map(_parse, records))
        smiles = [Chem.MolToSmiles(mol) if mol else "" for mol in parsed]
    fields = [{key: mol.GetProp(key).strip() for key in mol.GetPropNames()} if mol else {} for mol in parsed]
    keys = dict.fromkeys(key for own in fields for key in own)
    columns = {key: [own.get(key, "") for own in fields] for key in keys}
    names = [record.partition("\n")[0].strip() or text for record, text in zip(records, smiles, strict=True)]
    return collect_molecules(MoleculeTable(source, smiles, lines, columns=columns, names=names), options, parsed)


def _with_whole_header(record: str) -> str:
    """With three lines above the counts. A title may be blank, so blank lines are added or lost there unnoticed."""
    starts = [counts.start() for counts in islice(_COUNTS_LINE.finditer(record), _HEADER_LINES + 1)]
    lines_above = [record.count("\n", 0, start) for start in starts]
    if not starts or _HEADER_LINES in lines_above:
        return record
    surplus = lines_above[0] - _HEADER_LINES
    if surplus < 0:
        return "\n" * -surplus + record
    *above, rest = record.split("\n", surplus)
    return record if "".join(above).strip() else rest


def _parse(record: str) -> Any:
    """The molecule, or None. A record without atoms, as databases give for a mixture, has none."""
    from rdkit import Chem

    mol = next(Chem.ForwardSDMolSupplier(io.BytesIO(f"{record.rstrip()}\n\n$$$$\n".encode())), None)
    return mol if mol and mol.GetNumAtoms() else None
