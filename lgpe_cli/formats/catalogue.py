"""The formats by name, and the choice among them."""

import glob
import gzip
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lgpe_cli.formats import (
    adjacency,
    arrays,
    dgcnn,
    dimacs,
    edgelist,
    edgelist_writer,
    gexf,
    gml,
    graph6,
    graphml,
    matrix_market,
    ogb,
    sdf,
    smiles,
    through_networkx,
    tu,
)
from lgpe_cli.formats.folders import ZIP_SIGNATURE, Folder
from lgpe_cli.formats.notes import Caveat
from lgpe_cli.formats.options import DEFAULTS, ReadOptions
from lgpe_cli.formats.smiles_syntax import is_only_smiles
from lgpe_cli.formats.source import content, source_name
from lgpe_cli.formats.text import decode
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option


@dataclass(frozen=True)
class Format:
    """`signature` matches the start of a file in this format. A data set of several files has `read_folder`."""

    summary: str
    extensions: tuple[str, ...] = ()
    read: Callable[[bytes, str, ReadOptions], Collection] | None = None
    write: Callable[[Collection], str] | None = None
    signature: bytes | None = None
    read_folder: Callable[[Folder, ReadOptions], Collection] | None = None


FORMATS = {
    "graph6": Format("a graph a line", (".g6", ".graph6"), graph6.read, graph6.write_graph6, rb">>\w+6<<"),
    "sparse6": Format("a sparse graph a line", (".s6", ".sparse6"), graph6.read, graph6.write_sparse6),
    "digraph6": Format("a directed graph a line", (".d6", ".digraph6"), graph6.read, graph6.write_graph6),
    "edgelist": Format("an edge a line", (".edgelist", ".edges", ".el"), edgelist.read, edgelist_writer.write),
    "csv": Format("an edge list with commas", (".csv",), edgelist.read, partial(edgelist_writer.write, delimiter=",")),
    "tsv": Format("an edge list with tabs", (".tsv",), edgelist.read, partial(edgelist_writer.write, delimiter="\t")),
    "matrix": Format("an adjacency matrix as text", (), adjacency.read_matrix),
    "adjlist": Format(
        "a node and its neighbours a line", (".adjlist",), adjacency.read_adjlist, signature=rb"#.*\n# GMT .*\n#"
    ),
    "edge-index": Format("a row of tails above a row of heads", (), adjacency.read_edge_index),
    "gexf": Format("GEXF", (".gexf",), gexf.read, signature=rb"(<[?!][^>]*>\s*)*<gexf"),
    "graphml": Format(
        "GraphML", (".graphml",), graphml.read, graphml.write, rb"(?i)<(\?xml|!--|!doctype|graphml|html)"
    ),
    "gml": Format("GML", (".gml",), gml.read, signature=rb"(?i)((#|creator|version).*\n\s*)*graph\s*\["),
    "pajek": Format(
        "Pajek",
        (".net", ".pajek"),
        through_networkx.read_pajek,
        signature=rb"(?i)([%#*].*\n)*\*(vertices|network|description)",
    ),
    "node-link": Format("NetworkX's and D3's JSON", (".json",), through_networkx.read_node_link, signature=rb'\{\s*"'),
    "dimacs": Format(
        "DIMACS",
        (".col", ".clq", ".dimacs", ".gr"),
        dimacs.read,
        signature=rb"([c#].*\n\s*)*p[ \t]+\w+[ \t]+\d+[ \t]+\d",
    ),
    "mtx": Format("Matrix Market", (".mtx", ".mm"), matrix_market.read, signature=rb"(?i)%+MatrixMarket"),
    "npy": Format("adjacency matrices, or graph6 text", (".npy",), arrays.read_npy, signature=arrays.NPY_SIGNATURE),
    "npz": Format(
        "dense matrices, a sparse one, or an edge_index", (".npz",), arrays.read_npz, signature=ZIP_SIGNATURE
    ),
    "molecules": Format("the .npz files of `lgpe download zinc`", (), arrays.read_molecules),
    "smiles": Format("a molecule a line", (".smi", ".smiles"), smiles.read, signature=rb'(?i)"?smiles"?[ \t]*\n'),
    "sdf": Format("molecules, as an SD or MOL file", (".sdf", ".sd", ".mol"), sdf.read, signature=sdf.SIGNATURE),
    "dgcnn": Format("the text of DGCNN's and EXP's data sets", (), dgcnn.read),
    "tu": Format("a TU data set, as a folder or zipped", read_folder=tu.read),
    "ogb": Format("an OGB data set, as a folder or zipped", read_folder=ogb.read),
}
WRITABLE = tuple(name for name, entry in FORMATS.items() if entry.write)

# Files that are not read, by their start, with a way out.
_FOREIGN = {
    rb"(?i)(strict\s+)?(di)?graph(\s+\S+)?\s*\{\s": "this is DOT; convert it to GML with Graphviz's gv2gml",
    rb"""\[\s*[\[{(]\s*["'0-9]|\{\s*['0-9(]""": "this is a JSON or Python list or dictionary; write an edge a line",
    rb"\x80[\x02-\x05]": "this is a pickle, which is never loaded; load it yourself and use write_graphs in Python",
    rb"(#.*\n)*@<TRIPOS>": "this is a MOL2 file; save its molecules as SDF or SMILES",
    rb"\x89HDF": "this is an HDF5 file; save its graphs in a format that `lgpe list formats` names",
    rb"\xd0\xcf\x11\xe0": "this is an Excel workbook; save it as CSV",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd": "this is packed with bzip2, xz or zstd; unpack it first",
}
_HETEROGENEOUS = "this OGB set is heterogeneous, which is not read; in Python, pass what to_homogeneous() makes of it"
_FOREIGN_ARCHIVES = {
    "xl/workbook.xml": "this is an Excel workbook; save it as CSV",
    "triplet-type-list.csv": _HETEROGENEOUS,
    "num-node-dict.csv": _HETEROGENEOUS,
    "raw/data.npz": "this OGB set is binary, which is not read; load it yourself and pass its graphs in Python",
    "data.pkl": "this is a PyTorch pickle, which is never loaded; load it yourself and use write_graphs in Python",
}
# Extensions whose files could pass for edge lists, and others that promise what we cannot write.
_MISLEADING = (".sif", ".metis", ".mol2", ".pdb", ".pdbqt", ".cif", ".gro", ".xyz", ".extxyz")
_UNWRITABLE = (*_MISLEADING, ".dot", ".gv", ".mat", ".pkl", ".pickle", ".pt", ".xls", ".xlsx", ".zip", ".bz2", ".xz")
_PICTURES = (".png", ".svg", ".pdf")
_HEAD = 2**16


def format_of(path: str | Path) -> str | None:
    """The format that a file's extension names, before any .gz; None if it names none."""
    return next((name for name, entry in FORMATS.items() if _extension(path) in entry.extensions), None)


def _extension(path: str | Path) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read(path: str | Path, options: ReadOptions = DEFAULTS) -> Collection:
    """The graphs in a file, a folder, a pipe or standard input (`-`). There is at least one."""
    format = options.format and options.format.lower()
    if format is not None and format not in FORMATS:
        raise unknown("input format", format, FORMATS)
    source = source_name(path)
    if folder := _folder_around(path, format, options):
        return _read_folder(folder, format, options)
    data = content(path)
    if data.startswith(ZIP_SIGNATURE):
        folder = Folder.in_zip(data, source, options)
        if not all(name.endswith(".npy") for name in folder.files):
            return _read_folder(folder, format, options)
    elif options.text_encoding and not data.startswith(arrays.NPY_SIGNATURE):
        data = decode(data, source, options.text_encoding).encode()
    reader = FORMATS[format or _recognise(data, path, options)].read
    if reader is None:
        raise InputError(f"{source}: the format {format} is a folder or a zip archive, but this is one file")
    graphs = reader(data, source, options) if data.removeprefix(BOM_UTF8).strip() else None
    if not graphs:
        raise InputError(f"{source}: holds no graph")
    return graphs


def _folder_around(path: str | Path, format: str | None, options: ReadOptions) -> Folder | None:
    """The folder, if the path is one, or is the file of edges in a data set. That file alone would be one graph."""
    if str(path) == "-":
        return None
    path = Path(path)
    if path.is_dir():
        return Folder.on_disk(path, options, ["*", "*/*", "*/raw/*"])
    if format not in (None, "tu", "ogb") or not path.is_file():
        return None
    name = path.name.removesuffix(".gz")
    if name.endswith(tu.ARCS):
        prefix = name.removesuffix(tu.ARCS)
        folder = Folder.on_disk(path.parent, options, [f"{glob.escape(prefix)}_{part}.txt*" for part in tu.PARTS])
        return folder if f"{prefix}_graph_indicator.txt" in folder.files else None
    if name == "edge.csv":
        folder = Folder.on_disk(path.parent, options, ["*.csv*"])
        return folder if ogb.NODE_COUNTS in folder.files else None
    return None


def _read_folder(folder: Folder, format: str | None, options: ReadOptions) -> Collection:
    found = "tu" if folder.prefixes(tu.ARCS) else "ogb" if folder.prefixes(ogb.NODE_COUNTS) else None
    reader = FORMATS[name].read_folder if (name := format or found) else None
    if reader:
        return reader(folder, options)
    causes = [cause for ending, cause in _FOREIGN_ARCHIVES.items() if folder.prefixes(ending)]
    if found:
        causes.append(f"this data set is in the format {found}, not {format}")
    causes.append("this is neither a TU folder, with NAME_A.txt, nor an OGB folder; unpack it, or name one file")
    raise InputError(f"{folder.source}: {causes[0]}")


def _recognise(data: bytes, path: str | Path, options: ReadOptions) -> str:
    """By a signature, then by the extension. What remains is graph6 if its lines are single words, or a table."""
    head = data[:_HEAD].removeprefix(BOM_UTF8).lstrip().replace(b"\r", b"\n")
    head = re.sub(rb"\n\s+", b"\n", head)
    for name, entry in FORMATS.items():
        if entry.signature and re.match(entry.signature, head):
            return name
    by_extension = format_of(path)
    causes = [cause for signature, cause in _FOREIGN.items() if re.match(signature, head)]
    if re.match(rb"MATLAB \d", head):
        way_out = f"save its matrix with MATLAB's writematrix, and pass {option(format='matrix')}"
        causes.append(f"this is a MATLAB file; {way_out}")
    if _extension(path) in _MISLEADING:
        causes.append(f"{_extension(path)} files are not read; `lgpe list formats` names those that are")
    if causes and (by_extension is None or FORMATS[by_extension].read is not graph6.read):
        raise InputError(f"{source_name(path)}, line 1: {causes[0]}")
    first_lines = [line.strip() for line in head.splitlines()[:2]]
    words = all(re.fullmatch(rb";?[^\s,;]*", line) and not re.match(rb"[#%]|\d+\|", line) for line in first_lines)
    molecules = options.smiles_column is not None or any(is_only_smiles(line.decode("latin-1")) for line in first_lines)
    return by_extension or ("graph6" if words and not molecules else "edgelist")


def write(graphs: Iterable[Graph], format: str) -> bytes:
    """The graphs as a file. A format that cannot hold their labels, direction or isolated nodes refuses them."""
    writer = FORMATS[format].write if format in FORMATS else None
    if writer is None:
        raise InputError(f"graphs cannot be written as {format!r}; choose from: {', '.join(WRITABLE)}")
    return writer(graphs if isinstance(graphs, Collection) else Collection.of(graphs)).encode()


def file_content(graphs: Collection, path: str | Path, format: str | None) -> tuple[bytes, list[str]]:
    """What to save under a name, whose extension chooses the format and the compression; and notes on what is lost."""
    extension = _extension(path)
    by_extension = extension if extension in (*_UNWRITABLE, *_PICTURES) else format_of(path)
    format = (format or by_extension or "graph6").lower()
    if format == "edgelist" and by_extension in ("csv", "tsv"):
        format = by_extension
    data = write(graphs, format)
    if str(path).lower().endswith(".gz"):
        data = gzip.compress(data, mtime=0)
    if graphs.targets is not None and format != "graphml":
        return data, [Caveat(f"{format} does not hold the graphs' classes or targets; graphml does")]
    return data, []
