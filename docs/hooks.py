"""What MkDocs needs beyond mkdocs.yml to build the site from the repository as it stands."""

import html
import re
from importlib import import_module
from pathlib import Path

import griffe
from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PUBLISHED = (
    "*.md",
    "CITATION.cff",
    "constraints.txt",
    "benchmarks/*.py",
    "docs/**/*.md",
    "docs/site.css",
    "examples/**/*.*",
    "lgpe_cli/**/*.py",
    "results/**/*.*",
)
"""The pages, and the files to which they may link."""

_MEMBERS = re.compile(r"<!-- members of (\S+) -->")
_EXAMPLE = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Lay the site out as the repository is, so that a relative link means the same in both."""
    theme_files = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(ROOT) for pattern in PUBLISHED for path in ROOT.glob(pattern) if path.is_file()]
    own_files = [File(path.as_posix(), str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    return Files([*theme_files, *own_files])


def on_page_markdown(markdown: str, **_: object) -> str:
    """Replace `<!-- members of MODULE -->` by an entry of the reference for each name in that module's `__all__`."""

    def entries(found: re.Match[str]) -> str:
        module = import_module(found[1])
        functions_first = sorted(module.__all__, key=lambda name: name[0].isupper())
        return "\n\n".join(f"::: {getattr(module, name).__module__}.{name}" for name in functions_first)

    return _MEMBERS.sub(entries, markdown)


def on_page_content(content: str, **_: object) -> str:
    """Turn each `$formula$` into MathML, which browsers show without a script."""

    def mathml(found: re.Match[str]) -> str:
        return convert(html.unescape(found[2]), display="block" if found[1] == "div" else "inline")

    return _FORMULA.sub(mathml, content)


class FenceExamples(griffe.Extension):
    """Show a docstring's `>>>` lines as code. Markdown would take them for a quotation."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = _EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
