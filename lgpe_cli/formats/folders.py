"""The files of a data set, in a folder or still in its zip archive."""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.labels import Column, label_value, objects
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.source import WORKING_COPIES, content, unpacked
from lgpe_cli.formats.targets import target_values
from lgpe_cli.formats.text import Lines, decode
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

ZIP_SIGNATURE = b"PK\x03\x04"
_SEPARATORS = str.maketrans(',;"', "   ")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Folder:
    """`files` gives the bytes of each file, by its path below `source` without any .gz."""

    source: str
    files: dict[str, Callable[[], bytes]]
    encoding: str | None

    @classmethod
    def on_disk(cls, path: Path, options: ReadOptions, patterns: list[str]) -> "Folder":
        """A file that is there both plain and gzipped is read plain."""
        found = sorted((file for each in patterns for file in path.glob(each) if file.is_file()), reverse=True)
        files = {file.relative_to(path).as_posix().removesuffix(".gz"): partial(content, file) for file in found}
        return cls(str(path), dict(files), options.text_encoding)

    @classmethod
    def in_zip(cls, data: bytes, source: str, options: ReadOptions) -> "Folder":
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except _BAD_ZIP as error:
            raise InputError(f"{source}: not a zip archive, or a truncated or damaged one") from error
        files = {m.filename.removesuffix(".gz"): partial(_member, archive, m, source) for m in archive.infolist()}
        return cls(source, dict(files), options.text_encoding)

    def prefixes(self, ending: str) -> list[str]:
        """What comes before the ending in the least nested files that have it. Hidden files do not count."""
        names = [name for name in self.files if name.endswith(ending) and not Path(name).name.startswith(".")]
        depth = min((name.count("/") for name in names), default=0)
        return [name.removesuffix(ending) for name in names if name.count("/") == depth]

    def lines(self, name: str) -> Lines | None:
        if name not in self.files:
            return None
        return Lines.of(self.files[name](), str(Path(self.source, name)), self.encoding)

    def edge_lines(self, name: str) -> Lines | None:
        """The lines of a file of edges, with spaces between the two numbers."""
        lines = self.lines(name)
        if not lines:
            return lines
        texts = "\n".join(lines.texts).translate(_SEPARATORS).split("\n")
        return replace(lines, texts=texts).keep(not text.isspace() for text in texts)

    def column(self, name: str, size: int, kind: str) -> Column:
        """A number, or a row of numbers, for each of `size` nodes, edges or graphs."""
        lines = self.lines(name)
        assert lines is not None
        if len(lines) != size:
            line = lines.numbers[min(size, len(lines) - 1)] if lines else 1
            raise InputError(f"{lines.source}, line {line}: {counted(len(lines), 'line')} for {counted(size, kind)}")
        rows = lines.table(lines.texts[0].count(",") + 1 if lines else 1, delimiter=",")
        whole = np.abs(rows).max(initial=0) < 2**53 and not (rows % 1).any()
        return rows.astype(np.int64) if whole else rows

    def targets(self, name: str, size: int, kind: str, options: ReadOptions) -> np.ndarray:
        """For each of `size` nodes or graphs a value, or one for each task. A missing one has an empty field."""
        source = str(Path(self.source, name))
        texts = decode(self.files[name](), source, self.encoding).removesuffix("\n").split("\n")
        lines = Lines(source, texts, np.arange(1, len(texts) + 1))
        filled = lines.keep(bool(text.strip()) for text in texts)
        # A blank line is a missing target if the lines are then as many as the items.
        if len(filled) == size:
            lines = filled
        elif len(lines) == size or filled.numbers[-1:].tolist() == [size]:
            lines = lines[:size]
        else:
            raise InputError(f"{source}: {counted(len(filled), 'line')} for {counted(size, kind)}")
        distinct = list(dict.fromkeys(lines.texts))

        def error(i: int, cause: str) -> InputError:
            return lines.error(lines.texts.index(distinct[i]), cause)

        for i, text in enumerate(distinct):
            if ";" in text or "\t" in text.strip():
                raise error(i, f"the targets of a {kind} are separated by commas")
        rows = [[cell.strip().strip('"') for cell in text.split(",")] for text in distinct]
        columns = [
            target_values(f"column {j + 1}", cells, options.missing_texts, error)
            for j, cells in enumerate(zip_longest(*rows, fillvalue=""))
        ]
        values = dict(zip(distinct, map(label_value, zip(*columns, strict=True)), strict=True))
        return objects(values[text] if text.strip() else None for text in lines.texts)

    def attributes(
        self, names: dict[str, str], aside: set[str], size: int, kind: str, options: ReadOptions
    ) -> Attributes:
        """The columns in the files with these names. A file that will not be used is not opened."""
        if wanted := options.label_keys(kind):
            used = set(map(str.casefold, wanted))
        else:
            used = set() if options.ignore_labels else names.keys() - aside
        columns: dict[str, Column] = {}
        for key, name in names.items():
            if name not in self.files:
                continue
            if kind == "node" and key == (options.node_target or "").casefold():
                columns[key] = self.targets(name, size, kind, options)
                continue
            try:
                columns[key] = self.column(name, size, kind) if key in used else np.zeros(size, bool)
            except InputError as error:
                raise InputError(f"{error}; {option(ignore_labels=True)} reads the graphs without this file") from error
        return Attributes(columns, frozenset(aside))


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> bytes:
    name = f"{source}/{member.filename}"
    require_memory(name, WORKING_COPIES * member.file_size)
    try:
        data = archive.read(member)
    except _BAD_ZIP as error:
        raise InputError(f"{name}: the zip archive is damaged, or needs a password") from error
    return unpacked(data, name)
