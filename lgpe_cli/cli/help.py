"""The layout of `--help`: commands by job, and options by subject."""

from collections.abc import Mapping, Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

from lgpe_cli.api import options
from lgpe_cli.cli.command import Command
from lgpe_cli.formats.options import Featurising, ReadOptions, Understanding
from lgpe_cli.models.options import CeilingOptions, ModelInputOptions
from lgpe_cli.support.options import options_of

_SUBJECTS: dict[str, tuple[type, ...]] = {
    "Tests": (options.Transforming, options.Testing),
    "Models": (ModelInputOptions, CeilingOptions, options.Building),
    "Your own encodings and rules": (options.OwnEncodings, options.OwnRules),
    "Reading graphs": (Featurising, Understanding, ReadOptions, options.ReadingItems, options.DataFolder),
    "Output": (),
    "Workers and limits": (options.Limits, options.Running),
}
"""Each heading, with the groups whose own fields stand under it."""
_SUBJECTS_BY_NAME = {"test": "Tests", "tests": "Tests", "rounds": "Tests", "model": "Models", "seed": "Options"}
"""The options whose heading does not follow from their group."""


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


def options_by_subject(command: Command) -> type[TyperCommand]:
    """A command whose help lists its options under their subjects, and ends with its example."""

    class OptionsBySubject(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", "Options", *_SUBJECTS)}
            for parameter in sorted(self.get_params(ctx), key=lambda one: one.name not in ("test", "tests", "model")):
                is_argument = parameter.param_type_name == "argument"
                heading = "Arguments" if is_argument else _subject(parameter.name or "", command)
                if record := parameter.get_help_record(ctx):
                    sections[heading].append(record)
            for heading, records in sections.items():
                if records:
                    with formatter.section(heading):
                        formatter.write_dl(records, col_max=24)

        def format_epilog(self, ctx: Any, formatter: Any) -> None:
            """On one line, so that it can be pasted."""
            with formatter.section("Example"):
                formatter.write(f"  {ctx.command_path} {command.example}\n")

    return OptionsBySubject


def _subject(name: str, command: Command) -> str:
    if name in _SUBJECTS_BY_NAME:
        return _SUBJECTS_BY_NAME[name]
    for subject, groups in _SUBJECTS.items():
        if any(issubclass(command.options, group) and name in group.__annotations__ for group in groups):
            return subject
    return "Output" if name in [member.name for member in options_of(command.printer)] else "Options"


def _first_paragraph(text: str | None) -> str:
    return " ".join((text or "").partition("\n\n")[0].split())
