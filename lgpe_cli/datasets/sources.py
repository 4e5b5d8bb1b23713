"""Whatever a user may write where a file or a graph is asked for."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli import formats
from lgpe_cli.datasets import brec, csl, single_files
from lgpe_cli.datasets.pairs import Pair, consecutive, select
from lgpe_cli.formats import ReadOptions, graph6
from lgpe_cli.formats.missing import mark_missing
from lgpe_cli.formats.notes import listed
from lgpe_cli.formats.smiles_syntax import is_only_smiles, looks_like_smiles
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, excerpt, require_memory, unknown
from lgpe_cli.support.spelling import option

DATA_SETS = ("brec", "csl", *single_files.FILES, "zinc")


def download(name: str, data_dir: Path | None, source: str | None) -> Path:
    if name.lower() not in DATA_SETS:
        raise unknown("data set", name, DATA_SETS)
    if name.lower() in single_files.FILES:
        return single_files.download(name.lower(), data_dir, source).parent
    return import_module(f"lgpe_cli.datasets.{name.lower()}").download(data_dir, source)


@dataclass(frozen=True)
class Sources:
    """Resolves `-`, FILE, FILE:3, a data set's name, `brec:98`, a family's name, and graph6 text."""

    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    data_dir: Path | None = None
    seed: int = 0
    tell: Callable[[Iterable[str]], None] | None = None
    """Gets the notes on how each source was understood."""

    def graphs(self, spec: str) -> Collection:
        graphs = self._with_targets(self._resolve(spec), spec)
        if self.tell:
            self.tell(graphs.notes)
        return graphs

    def graph(self, spec: str) -> Graph:
        return self.single(spec)[0]

    def collection(self, given: Any) -> Collection:
        """The graphs of a source's name, of Python objects, or of a list that mixes the two."""
        if isinstance(given, str | Path):
            return self.graphs(str(given))
        return self._with_targets(self._objects(given), f"the {type(given).__name__}")

    def single(self, given: Any) -> Collection:
        """The one graph of a source or an object, with its notes."""
        graphs = self.collection(given)
        if len(graphs) == 1:
            return graphs
        if isinstance(given, str | Path):
            raise InputError(f"{given} holds {len(graphs)} graphs where one is needed; choose one with FILE:0")
        raise InputError(f"a {type(given).__name__} of {len(graphs)} graphs, where one graph is expected")

    def pairs(self, spec: str) -> list[Pair]:
        """Consecutive graphs as pairs. BREC's keep their ids and parts."""
        if _is_brec(spec):
            return select(brec.load(self.data_dir), ids=spec.partition(":")[2] or None)
        return consecutive(self.graphs(spec), spec)

    def parts(self, specs: Sequence[str]) -> list[Pair]:
        """The pairs of one source; or of several, each as a part under its own name."""
        if len(specs) == 1:
            return self.pairs(specs[0])
        named = [(spec, pair) for spec in specs for pair in self.pairs(spec)]
        return [replace(pair, id=i, part=spec) for i, (spec, pair) in enumerate(named)]

    def pair(self, first: str, second: str | None) -> Pair:
        """Two graphs, or one source that holds two."""
        if first == second == "-":
            raise InputError("standard input can be read once; give - alone, with both graphs in it")
        if second is not None:
            return Pair(0, "", self.graph(first), self.graph(second))
        graphs = None if _is_brec(first) else self.graphs(first)
        pairs = self.pairs(first) if graphs is None else consecutive(graphs, first) if len(graphs) == 2 else []
        if len(pairs) != 1:
            raise InputError(
                f"{first} does not hold exactly two graphs; name a second one, or choose with FILE:0 FILE:1"
            )
        return pairs[0]

    def generate(self, family: str, arguments: Sequence[str], count: int = 1) -> list[Graph]:
        """A family's graphs, with its parameters after colons or as `arguments`. `csl` alone is the data set."""
        if family == "csl" and not arguments:
            return list(csl.load())
        rng, name, found = np.random.default_rng(self.seed), family.partition(":")[0], list[Graph]()
        if name in families.FAMILIES and count > 1 and not families.FAMILIES[name].random:
            raise InputError(f"{name} is not random, so {option('count')} does not apply")
        for _ in range(count):
            named = None if arguments else families.named(family, rng, self.graph)
            found += named or families.build(family, arguments, rng, self.graph)
            require_memory(f"{count:,} such graphs", count * (600 + 16 * found[0].m) if len(found) == 1 else 0)
        return found

    def _with_targets(self, graphs: Collection, source: str) -> Collection:
        """A source that has no use for `target` must not be scored on other targets in silence."""
        wanted, found = (set(map(str.casefold, keys)) for keys in (self.options.target_keys, graphs.target_names))
        if wanted and wanted != found:
            names = listed(sorted(wanted - found) or self.options.target_keys)
            advice = f"{option('target')} takes columns of a table of molecules, or attributes of whole graphs"
            raise InputError(f"{source}: cannot choose {names} as targets here; {advice}")
        if named := self.options.missing_texts:
            targets, node_targets = (mark_missing(own, named) for own in (graphs.targets, graphs.node_targets))
            return replace(graphs, targets=targets, node_targets=node_targets)
        return graphs

    def _objects(self, given: Any) -> Collection:
        from lgpe_cli.formats import smiles
        from lgpe_cli.formats.objects import as_collection, holds_text

        if holds_text(given):
            if hasattr(given, "columns"):
                return smiles.from_frame(given, self.options)
            given = given.tolist()
        if not isinstance(given, list | tuple):
            return as_collection(given, self.options)
        if self._are_smiles(given):
            return smiles.from_texts(given, self.options)
        named = {i: self.single(member) for i, member in enumerate(given) if isinstance(member, str | Path)}
        graphs = as_collection([named[i][0] if i in named else member for i, member in enumerate(given)], self.options)
        return replace(graphs, notes=(*(note for one in named.values() for note in one.notes), *graphs.notes))

    def _are_smiles(self, given: Sequence[Any]) -> bool:
        """A list is of SMILES if one of its texts can be nothing else. `CC` and `Cl` are graph6 too."""
        texts = [member for member in given if isinstance(member, str)]
        if not texts or self.options.format not in (None, "smiles") or any(map(_names_a_file, filter(None, texts))):
            return False
        if self.options.format == "smiles" or any(map(is_only_smiles, texts)):
            return True
        if len(texts) == len(given) and all(map(looks_like_smiles, texts)):
            ways = f"{option(format='smiles')} or {option(format='graph6')}"
            raise InputError(f"{excerpt(texts[0])} and the rest of the list could be SMILES or graph6; pass {ways}")
        return False

    def _resolve(self, spec: str) -> Collection:
        stem, index = _indexed(spec)
        if _is_file(spec):
            return formats.read(spec, self.options)
        if _is_brec(spec):
            return Collection.of(g for pair in self.pairs(spec) for g in (pair.a, pair.b))
        if index is not None and (_is_file(stem) or stem in ("zinc", *single_files.FILES)):
            graphs = self._resolve(stem)
            if index >= len(graphs):
                raise InputError(f"{stem} has no graph {index}; it holds {len(graphs)}, counted from 0")
            return graphs.take(np.array([index]))
        if spec == "csl":
            return csl.load()
        if spec in single_files.FILES:
            return single_files.load(spec, self.options, self.data_dir)
        if self.options.format == "smiles" and looks_like_smiles(spec):
            from lgpe_cli.formats import smiles

            return smiles.from_texts([spec], self.options)
        if spec == "zinc":
            from lgpe_cli.datasets import download, zinc

            molecules = zinc.graphs(download.data_folder(self.data_dir))
            return replace(molecules, node_labels=None, edge_labels=None) if self.options.ignore_labels else molecules
        if (built := families.named(spec, np.random.default_rng(self.seed), self.graph)) is not None:
            return Collection.of(built)
        return self._text(spec)

    def _text(self, spec: str) -> Collection:
        if is_only_smiles(spec):
            raise InputError(f"{spec}: no such file, data set or family; pass {option(format='smiles')} for a molecule")
        if not re.fullmatch(r"((>>\w+<<)?[:&]?[?-~]+|'@)\s*", spec):
            raise InputError(f"{spec}: no such file, data set or family; `lgpe list` has the names")
        try:
            return graph6.parse([spec.encode()], spec, self.options)
        except InputError as error:
            cause = str(error).partition(": ")[2]
            raise InputError(f"{spec}: no such file, data set or family, and as graph6 text: {cause}") from None


def _indexed(spec: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.+):(\d{1,18})", spec)
    return (match[1], int(match[2])) if match else (spec, None)


def _is_file(spec: str) -> bool:
    """A folder that bears a data set's name is taken for that data set; `./brec` names the folder."""
    return spec == "-" or (os.path.exists(spec) and not (spec in DATA_SETS and os.path.isdir(spec)))


def _names_a_file(spec: str) -> bool:
    return os.path.exists(spec) or os.path.exists(_indexed(spec)[0])


def _is_brec(spec: str) -> bool:
    return spec.partition(":")[0] == "brec" and not _is_file(spec)
