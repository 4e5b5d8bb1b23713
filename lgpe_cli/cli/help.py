"""The layout of `--help`: commands by job, and options by subject."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from typer import Typer
from typer.core import TyperCommand, TyperGroup

from lgpe_cli.cli.choosing import Custom, CustomAndModels, Tests
from lgpe_cli.cli.options import expanded
from lgpe_cli.cli.reading import Items
from lgpe_cli.cli.running import Output, Run

_SUBJECTS = {
    Custom: "Your own encodings and rules",
    CustomAndModels: "Models",
    Tests: "Tests",
    Items: "Reading graphs",
    Output: "Output",
    Run: "Workers and limits",
}
"""An option stands under the first of these groups that has it."""
_HEADINGS = ("Arguments", "Options", "Tests", "Models", *_SUBJECTS.values())


@dataclass(frozen=True)
class Command:
    """The function's docstring is the help. The example is what follows the command's name."""

    function: Callable[..., None]
    example: str

    def add_to(self, app: Typer, name: str) -> None:
        app.command(name, cls=_OptionsBySubject, epilog=self.example)(expanded(self.function))


def commands_by_job(jobs: Mapping[str, Sequence[str]]) -> type[TyperGroup]:
    """A group whose help lists the names of each job under its heading, with their whole first paragraphs."""

    class CommandsByJob(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            width = max(map(len, self.commands))
            for job, names in jobs.items():
                rows = [(name.ljust(width), _first_paragraph(self.commands[name].help)) for name in names]
                with formatter.section(job):
                    formatter.write_dl(rows)

    return CommandsByJob


class _OptionsBySubject(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for parameter in sorted(self.get_params(ctx), key=lambda parameter: parameter.name != "model"):
            if record := parameter.get_help_record(ctx):
                sections[self._heading(parameter)].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        """On one line, so that it can be pasted."""
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self.epilog}\n")

    def _heading(self, parameter: Any) -> str:
        if parameter.param_type_name == "argument":
            return "Arguments"
        assert self.callback
        own = inspect.signature(inspect.unwrap(self.callback)).parameters
        if parameter.name not in own:
            for group, subject in _SUBJECTS.items():
                if any(field.name == parameter.name for field in fields(group)):
                    return subject
        return "Options"


def _first_paragraph(text: str | None) -> str:
    return " ".join((text or "").partition("\n\n")[0].split())
