"""The options that commands share, each declared once.

A command names a group of options as one parameter, and `expanded` spreads it out for Typer. Nothing heavy is
imported until a command runs.
"""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

NUMBERING = "Tests are numbered as in both papers: 1-wl = 2-wl is colour refinement, and (k+1)-wl = k-fwl."
SOURCE_HELP = "A file, FILE:3, - for standard input, graph6 text, a data set, brec:98, or a name such as cycle:6."

Source = Annotated[str, Argument(metavar="FILE", help=SOURCE_HELP)]
Seed = Annotated[
    int,
    Option(
        min=0,
        metavar="N",
        help="Seed of all randomness. It picks links that are drawn; no decided verdict depends on it.",
    ),
]
DataDir = Annotated[
    Path | None, Option(envvar="LGPE_DATA", metavar="DIR", help="Where data sets live. [default: your cache folder]")
]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write here. A run that was cut short resumes.")]
Force = Annotated[bool, Option("--force", help="Let --out replace a file that lgpe did not write.")]
LineGraphs = Annotated[
    list[int] | None,
    Option("--line-graph", min=0, max=10_000, metavar="N", help="Take the line graph N times first; repeatable."),
]
TRANSFORM_HELP = "line, complement, subdivide, virtual-node, power:k, none or my_file.py:function; commas chain them"
Transforms = Annotated[
    list[str] | None, Option("--transform", metavar="T", help=f"Before any line graph: {TRANSFORM_HELP}; repeatable.")
]
OneTransform = Annotated[str | None, Option(metavar="T", help=f"Before any line graph: {TRANSFORM_HELP}.")]
Rounds = Annotated[
    list[int] | None, Option(min=0, metavar="N", help="Stop the tests after N rounds of refinement; repeatable.")
]
Layers = Annotated[list[int] | None, Option(min=1, metavar="N", help="The depth of a model; repeatable.")]
PerPair = Annotated[bool, Option("--per-pair", help="One row a pair, in place of counts.")]
Parts = Annotated[list[str] | None, Option("--part", metavar="PART", help="Only this part; repeatable.")]
PairIds = Annotated[str | None, Option("--pairs", metavar="IDS", help="Only these pairs, such as 0-59,380.")]
Featuriser = Annotated[
    str | None, Option(metavar="SOURCE", help="From SMILES to tensors, such as torch_geometric.utils:from_smiles.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a figure into this .png, .svg or .pdf file.")]


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter that is a group of options by the group's fields."""
    parameters = list(inspect.signature(command).parameters.values())
    groups: dict[str, Any] = {p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)}
    flat = {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in groups}
    own = list(flat)
    for group in groups.values():
        for p in inspect.signature(group).parameters.values():
            flat.setdefault(p.name, p.replace(kind=p.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**given: Any) -> None:
        built = {
            name: group(**{f.name: given[f.name] for f in dataclasses.fields(group)}) for name, group in groups.items()
        }
        command(**{name: given[name] for name in own}, **built)

    run.__signature__ = inspect.Signature(list(flat.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: p.annotation for name, p in flat.items()}
    return run


def tell(messages: Iterable[str]) -> None:
    """Print messages to standard error, each on one line and with no control characters."""
    for message in messages:
        print("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)
