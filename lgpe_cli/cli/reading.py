"""The options that say which graphs to read, and how."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lgpe_cli.cli.options import DataDir, Featuriser, PairIds, Parts, tell

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.datasets.sources import Sources
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.wl.colours import Level


@dataclass(frozen=True)
class Input:
    """How to read graphs."""

    input_format: Annotated[str | None, Option(metavar="NAME", help="The file's format, if its name hides it.")] = None
    ignore_labels: Annotated[bool, Option("--ignore-labels", help="Leave node and edge labels out.")] = False
    node_label: Annotated[list[str] | None, Option(metavar="KEY", help="Label nodes by this; repeatable.")] = None
    edge_label: Annotated[list[str] | None, Option(metavar="KEY", help="Label edges by this; repeatable.")] = None
    simplify: Annotated[bool, Option("--simplify", help="Drop self-loops, parallel edges and weights.")] = False
    directed: Annotated[bool | None, Option("--directed/--undirected", help="Overrule the file on direction.")] = None
    columns: Annotated[str | None, Option(metavar="A,B", help="A table's two ends, by name or by position from 1.")] = (
        None
    )
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether a table's first row is one.")] = None
    text_encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as utf-16 or windows-1252. [default: utf-8]")
    ] = None
    node_target: Annotated[
        str | None, Option(metavar="KEY", help="The attribute to be predicted for each node; it is no label.")
    ] = None
    target: Annotated[
        list[str] | None, Option(metavar="KEY", help="The column to be predicted, of molecules or --items; repeatable.")
    ] = None
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A target that stands for a missing one, or none; repeatable.")
    ] = None
    smiles_column: Annotated[
        str | None, Option(metavar="KEY", help="A table's column of SMILES, by name or by position from 1.")
    ] = None
    skip_invalid: Annotated[bool, Option("--skip-invalid", help="Drop the rows that hold no valid molecule.")] = False
    featuriser: Featuriser = None
    data_dir: DataDir = None

    def sources(self, seed: int = 0, for_models: bool = False) -> "Sources":
        from lgpe_cli.datasets.sources import Sources
        from lgpe_cli.formats import ReadOptions

        options = ReadOptions(
            format=self.input_format,
            ignore_labels=self.ignore_labels,
            node_label=self.node_label,
            edge_label=self.edge_label,
            simplify=self.simplify,
            directed=self.directed,
            columns=self.columns,
            header=self.header,
            text_encoding=self.text_encoding,
            node_target=self.node_target,
            target=self.target,
            missing=self.missing,
            smiles_column=self.smiles_column,
            skip_invalid=self.skip_invalid,
            featuriser=self.featuriser,
            for_models=for_models,
        )
        return Sources(options, self.data_dir, seed, tell)

    def graphs(self, spec: str, seed: int = 0, for_models: bool = False) -> "Collection":
        return self.sources(seed, for_models).graphs(spec)


@dataclass(frozen=True)
class Items(Input):
    """How to read graphs, and which of their nodes or links are to be predicted."""

    items: Annotated[
        str | None, Option(metavar="FILE", help="A table of the nodes, or of the links, and then any targets.")
    ] = None
    item_columns: Annotated[
        str | None, Option(metavar="A[,B]", help="The columns of --items that name nodes, by name or position from 1.")
    ] = None
    keep_edges: Annotated[bool, Option("--keep-edges", help="Leave the listed links in the graph.")] = False

    def task(self, spec: str, level: "Level", seed: int, for_models: bool, scored: bool = True) -> "Task":
        from lgpe_cli.datasets.tasks import read_task

        sources = self.sources(seed, for_models)
        sources = replace(sources, options=replace(sources.options, item_columns=self.item_columns))
        return read_task(sources, spec, level, self.items, self.keep_edges, scored)


@dataclass(frozen=True)
class Brec:
    """Which of BREC's pairs, under which headings."""

    part: Parts = None
    pairs: PairIds = None
    group: Annotated[str, Option(metavar="G", help="Count by parts, or as brec, black or yang-huang do.")] = "parts"
    data_dir: DataDir = None

    def load(self) -> list["Pair"]:
        from lgpe_cli.datasets import brec, pairs
        from lgpe_cli.support.errors import unknown

        for part in self.part or ():
            if part.lower() not in brec.PARTS:
                raise unknown("part", part, brec.PARTS)
        return brec.grouped(pairs.select(brec.load(self.data_dir), self.part or (), self.pairs), self.group)
