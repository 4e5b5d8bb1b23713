"""Make a function of the Python interface from a command's function: its signature, its docstring and its result."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import Field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from lgpe_cli.api.answer import Answer, Caller
from lgpe_cli.runs.jobs import raise_failures
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic
from lgpe_cli.support.options import REQUIRED, checked_options, declaration_of, default_of, options_of
from lgpe_cli.support.remarks import collecting_remarks
from lgpe_cli.support.spelling import options_as_keywords

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Keywords = ParamSpec("Keywords")
Options = TypeVar("Options")
Returned = TypeVar("Returned")

_DOCSTRING_WIDTH = 100


def public(
    group: Callable[Keywords, Options], command: Callable[[Options, Caller], Answer[Returned]]
) -> Callable[Keywords, Returned]:
    """The function that takes a command's options as keywords, and returns what its answer holds for Python."""

    def run(options: Any, caller: Caller) -> Returned:
        plot = getattr(options, "plot", None)
        if plot and plot is not True:
            from lgpe_cli.output.pictures import image_format

            image_format(Path(plot))  # A file that cannot take a picture is refused before any work.
        with collecting_remarks() as remarks:
            answer = command(options, caller)
        raise_failures(answer.results)
        caller.tell([*answer.notes, *remarks])
        return answer.returned(tuple(caller.notes), _figure(answer, plot))

    run.__name__, run.__doc__, run.__module__ = command.__name__, command.__doc__, "lgpe_cli"
    return with_keywords(group)(run)


def with_keywords(
    group: Callable[Keywords, Options],
) -> Callable[[Callable[[Options, Caller], Returned]], Callable[Keywords, Returned]]:
    """Decorate a function of a dataclass of options, so that it takes that class's fields as its own parameters.

    Editors and type checkers read the parameters from the class, and `help()` from the signature that is set here.
    """
    members = options_of(group)
    parameters = [_parameter(member) for member in members]
    signature = inspect.Signature(parameters)
    # Binding all forty parameters would take as long as a small job.
    by_position = inspect.Signature([one for one in parameters if one.kind is not one.KEYWORD_ONLY])
    required = {one.name for one in parameters if one.default is one.empty and one.kind is not one.VAR_POSITIONAL}

    def decorate(function: Callable[[Options, Caller], Returned]) -> Callable[Keywords, Returned]:
        def call(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
            __tracebackhide__ = True  # pytest then shows a failed assertion at the user's own line.
            for keyword in keywords:
                if keyword not in signature.parameters:
                    raise _unknown_keyword(keyword, function.__name__, signature)
            given = by_position.bind_partial(*arguments).arguments
            if given.keys() & keywords.keys() or required - {*given, *keywords}:
                signature.bind(*arguments, **keywords)  # Raises Python's own error.
            with options_as_keywords():
                return function(checked_options(group, given | keywords), Caller())

        call.__name__ = call.__qualname__ = function.__name__
        call.__module__ = function.__module__
        call.__doc__ = _docstring(function, members)
        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


def _figure(answer: Answer[Any], plot: Any) -> "Figure | None":
    """The answer's figure, if `plot` asks for it. The name of a file saves it there too."""
    if not plot or not answer.draw:
        return None
    figure = answer.draw()
    if plot is not True:
        from lgpe_cli.output.pictures import image, image_format

        with atomic(Path(plot)) as stream:
            stream.write(image(figure, image_format(Path(plot))))
    return figure


def _unknown_keyword(keyword: str, function_name: str, signature: inspect.Signature) -> InputError:
    close = get_close_matches(keyword, signature.parameters, 1, 0.75)
    advice = f"did you mean {close[0]!r}?" if close else f"help({function_name}) lists them all"
    return InputError(f"unknown keyword {keyword!r}; {advice}")


def _parameter(member: Field) -> inspect.Parameter:
    """Forty annotations on one line would bury the names, so the types stand in the docstring."""
    if declaration_of(member).takes_the_rest:
        return inspect.Parameter(member.name, inspect.Parameter.VAR_POSITIONAL)
    kind = inspect.Parameter.KEYWORD_ONLY if member.kw_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
    default = default_of(member)
    return inspect.Parameter(member.name, kind, default=inspect.Parameter.empty if default is REQUIRED else default)


def _docstring(function: Callable[..., Any], members: list[Field]) -> str:
    """The function's own docstring, and then each option's type, default and help, as NumPy lays them out."""
    lines = [inspect.getdoc(function) or "", "", "Parameters", "----------"]
    for member in members:
        declaration, default = declaration_of(member), default_of(member)
        type_name = re.sub(r"(\w+\.)+", "", inspect.formatannotation(member.type))  # Without the modules' names.
        lines.append(f"{member.name} : {type_name}" + ("" if default is REQUIRED else f", default {default!r}"))
        description = f"{declaration.help} {declaration.in_python}"
        lines += textwrap.wrap(description, _DOCSTRING_WIDTH, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines)
