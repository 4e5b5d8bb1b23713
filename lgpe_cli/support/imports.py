"""Which of a user's files a file imports, found by reading it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from lgpe_cli.support.errors import InputError


def root_of(file: Path) -> Path:
    """The folder that the file's imports start from: its own, unless it is a module of a package or a project."""
    imports = list(_imports(file, file.read_bytes()))

    def imports_from(folder: Path) -> bool:
        return any(found != file for level, module in imports if not level for found in files_of(folder, module))

    above_package = file.parent
    while (above_package / "__init__.py").is_file() and above_package.parent != above_package:
        above_package = above_package.parent
    for folder in (file.parent, above_package, Path.cwd().resolve()):
        if file.is_relative_to(folder) and imports_from(folder):
            return folder
    dots = max((level for level, _ in imports), default=0)
    return above_package if dots and file.parents[dots].is_relative_to(above_package) else file.parents[dots]


def sources_of(folder: Path, pending: list[Path]) -> tuple[tuple[str, bytes], ...]:
    """The given files and every file below `folder` that they import, directly or not."""
    found: dict[Path, bytes] = {}
    while pending:
        path = pending.pop()
        if path not in found:
            found[path] = path.read_bytes()
            for level, module in _imports(path, found[path]):
                base = path.parents[level - 1] if level else folder
                pending += [file for file in files_of(base, module) if file.is_relative_to(folder)]
    return tuple(sorted((path.relative_to(folder).as_posix(), text) for path, text in found.items()))


def files_of(folder: Path, module: str) -> Iterator[Path]:
    """Those that Python would run for a module and the packages above it."""
    for part in filter(None, module.split(".")):
        folder = folder / part
        yield from (path for path in (folder / "__init__.py", folder.with_name(f"{part}.py")) if path.is_file())


def _imports(path: Path, text: bytes) -> Iterator[tuple[int, str]]:
    """Each name that may be a module, after its number of leading dots."""
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise InputError(f"{path.name}:{error.lineno}: {error.msg}") from error
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level >= len(path.parents):
                raise InputError(f"{path.name}:{node.lineno}: a relative import goes beyond the top folder")
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
