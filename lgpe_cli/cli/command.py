"""Make a command from a function of `api/`: a flag for each of its options, the call, and the printing."""

import inspect
from collections.abc import Callable
from dataclasses import Field, dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args

import typer

from lgpe_cli.api.answer import Answer, Caller
from lgpe_cli.cli.printing import FilePrinter, Printer, TablePrinter, deliver, tell
from lgpe_cli.cli.process import FAILED
from lgpe_cli.support.options import (
    AS_IN_PYTHON,
    REQUIRED,
    checked_options,
    declaration_of,
    default_of,
    options_of,
    types_of,
)
from lgpe_cli.support.spelling import flag, negated_flag

_FOR_PYTHON_ONLY = ("In Python", ">>>")
"""`--help` shows a function's docstring up to the first paragraph that starts with one of these."""


@dataclass(frozen=True)
class Command:
    function_name: str
    """`module.function` in `api/`. It is named and not imported, so that a command starts without the others."""
    example: str
    """What follows the command's name."""
    printer: type[Printer] = TablePrinter

    @property
    def function(self) -> Callable[[Any, Caller], Answer[Any]]:
        module, name = self.function_name.split(".")
        return getattr(import_module(f"lgpe_cli.api.{module}"), name)

    @property
    def options(self) -> type:
        """The dataclass of the function's options."""
        return self.function.__annotations__["options"]

    @property
    def help(self) -> str:
        paragraphs = []
        for paragraph in inspect.cleandoc(self.function.__doc__ or "").split("\n\n"):
            if paragraph.startswith(_FOR_PYTHON_ONLY):
                break
            paragraphs.append(paragraph)
        return "\n\n".join(paragraphs)

    def members(self) -> list[Field]:
        """The fields of the function's options and of the printer's. Both may have the seed."""
        return list({member.name: member for member in options_of(self.options) + options_of(self.printer)}.values())

    def for_typer(self) -> Callable[..., None]:
        """A function with a parameter for each option, from which Typer makes the flags."""

        def call(**given: Any) -> None:
            self.run(given)

        parameters = [_parameter(member) for member in self.members()]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    def run(self, given: dict[str, Any]) -> None:
        """Call the function with what the command line gave, and print its answer."""
        for member in self.members():
            if (parse := declaration_of(member).parse) and given[member.name] is not None:
                given[member.name] = parse(member.name, given[member.name])
        options: Any = checked_options(self.options, given)
        printer = checked_options(self.printer, given)
        caller = Caller(is_command=True, store=printer.prepare(), show_notes=tell)
        save_figure = _figure_saver(given.get("plot"), printer)

        answer = self.function(options, caller)

        printer.show(answer.printed)
        caller.tell(answer.notes)
        save_figure(answer)
        if answer.results:  # A command that ran no jobs is spared this import.
            from lgpe_cli.runs.jobs import raise_failures

            raise_failures(answer.results)
        if answer.failures:
            tell(answer.failures)
            raise typer.Exit(FAILED)


def _figure_saver(plot: str | None, printer: Printer) -> Callable[[Answer[Any]], None]:
    """A function that saves an answer's figure as `--plot` asks. A file that cannot take it is refused at once."""
    if not plot:
        return lambda answer: None
    from lgpe_cli.output.pictures import image, image_format

    assert isinstance(printer, FilePrinter)
    format, store = image_format(Path(plot)), printer.open_store(plot, "plot")

    def save(answer: Answer[Any]) -> None:
        assert answer.draw
        deliver(image(answer.draw(), format), store)

    return save


def _parameter(member: Field) -> inspect.Parameter:
    """An option as Typer wants it declared."""
    declaration, value_type = declaration_of(member), _value_type(member)
    default = default_of(member) if declaration.command_default is AS_IN_PYTHON else declaration.command_default
    flags, help = flag(member.name), declaration.help
    if value_type is bool and (default is True or NoneType in get_args(member.type)):
        flags += "/" + negated_flag(member.name)
    if declaration.repeatable:
        value_type = list[value_type]  # type: ignore[valid-type]
        default = default if default is REQUIRED else None
        help += "" if declaration.is_argument else " Repeatable."
    if declaration.is_argument:
        for_typer = typer.Argument(metavar=declaration.metavar, help=help)
    else:
        for_typer = typer.Option(flags, metavar=declaration.metavar or None, help=help)
    return inspect.Parameter(
        member.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if default is REQUIRED else default,
        annotation=Annotated[value_type | None, for_typer],
    )


def _value_type(member: Field) -> Any:
    """What one value on the command line is: text wherever the option takes text, or else a switch or a number."""
    alternatives = types_of(member)
    if str in alternatives or PathLike in alternatives:
        return str
    return next((plain for plain in (bool, int, float) if plain in alternatives), str)
