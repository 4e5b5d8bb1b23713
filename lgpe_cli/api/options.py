"""The groups of options that commands share. Each group makes what the questions take from its own options."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Caller
from lgpe_cli.formats.options import Featurising, ReadOptions
from lgpe_cli.models.options import CeilingOptions, ModelInputOptions, ModelOptions
from lgpe_cli.support.errors import InputError, excerpt, unknown
from lgpe_cli.support.options import (
    Counts,
    FileName,
    Names,
    Source,
    argument,
    as_list,
    group_from,
    option_group,
    parse_dictionary,
    setting,
)
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.datasets.sources import Sources
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.encodings.user import UserEncoding
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.graphs.transforms import Chain
    from lgpe_cli.questions.plan import Depth, Plan
    from lgpe_cli.runs.jobs import Execution
    from lgpe_cli.wl.colours import Level
    from lgpe_cli.wl.method import Method
    from lgpe_cli.wl.tests import Custom, Settings, Test

NUMBERING = "Tests are numbered as in both papers: 1-wl = 2-wl is colour refinement, and (k+1)-wl = k-fwl."
GRAPHS_HELP = "A file, FILE:3, - for standard input, graph6 text, a data set, brec:98, or a name such as cycle:6."
OR_OBJECTS = "Or NetworkX graphs, matrices, PyTorch Geometric's Data or SMILES."

ModelSources = Source | Sequence[Source] | Mapping[str, Source]
"""A built-in model's name, a source or an object; a list of those; or a dictionary of them by name."""

_SIZE = r"(?P<number>\d+\.?\d*(e\d{1,2})?)\s*((?P<prefix>[kmgt])(?P<binary>i?))?b?"
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4}


def graphs_argument() -> Any:
    return argument(GRAPHS_HELP, "FILE", in_python=OR_OBJECTS)


def pairs_argument() -> Any:
    return argument(f"Consecutive graphs are pairs. {GRAPHS_HELP}", "FILE", in_python="Or a list of pairs.")


def which_tests() -> Any:
    return setting(f"Such as 3-wl, rd-wl or rwse. `lgpe list` has all. {NUMBERING}", "T", repeatable=True)


@option_group
class Seeded:
    """The seed."""

    seed: int = setting(
        "Seed of all randomness. It picks links that are drawn; no decided verdict depends on it.",
        "N",
        default=0,
        least=0,
    )


@option_group
class Plotting:
    """Whether to draw the answer's figure."""

    plot: bool | FileName | None = setting(
        "Draw a figure into this .png, .svg or .pdf file.", "FILE", in_python="True only draws it."
    )


@option_group
class Limits:
    """The time and the memory that jobs may take."""

    timeout: float | None = setting("Time limit for one pair, in seconds.", "SECONDS")
    memory: float | str | None = setting(
        "Limit for all workers, such as 8GB. By default, most of what is free.", "SIZE", in_python="A number is bytes."
    )

    def execution(self, caller: Caller) -> "Execution":
        """One job at a time."""
        from lgpe_cli.runs.jobs import Execution

        if self.timeout is not None and not _is_positive(self.timeout):
            raise InputError(f"{option('timeout')} takes a positive number of seconds, not {excerpt(self.timeout)}")
        memory = None if self.memory is None else _bytes(self.memory)
        return Execution(jobs=1, timeout=self.timeout, memory=memory, store=caller.store, progress=caller.is_command)


@option_group
class Running(Limits, Seeded):
    """Where many jobs run."""

    jobs: int | None = setting(
        "Worker processes, or -1 for all cores. The command line takes all by default.",
        "N",
        default=1,
        command_default=None,
    )
    scheduler: str | None = setting("Run on the Dask scheduler at this address.", "ADDRESS")

    def execution(self, caller: Caller) -> "Execution":
        from lgpe_cli.runs.jobs import ALL_CORES

        jobs = self.jobs
        if jobs not in (None, ALL_CORES) and not (isinstance(jobs, Integral) and jobs >= 1):
            cause = f"{option('jobs')} takes a whole number from 1 up, or -1 for all cores"
            raise InputError(f"{cause}, not {excerpt(jobs)}")
        return replace(super().execution(caller), jobs=jobs, scheduler=self.scheduler)

    def map_in_workers(self, caller: Caller, function: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        """For reading a long input on this machine. Such jobs are not saved, and have no time limit."""
        from lgpe_cli.runs.jobs import Job, raise_failures, run_jobs

        jobs = [Job("", lambda piece, memory: function(piece), (piece,)) for piece in pieces]
        execution = replace(self.execution(caller), scheduler=None, timeout=None, store=None)
        results = run_jobs(jobs, execution, "reading")
        raise_failures(results)
        return [result.value for result in results]


@option_group
class DataFolder:
    """Where data sets are kept."""

    data_dir: FileName | None = setting("Where data sets live. By default, $LGPE_DATA or your cache folder.", "DIR")

    @property
    def data_folder(self) -> Path | None:
        return None if self.data_dir is None else Path(self.data_dir)


@option_group
class Reading(Seeded, DataFolder, ReadOptions):
    """How to read the user's graphs. With `for_models`, a method keeps what only a model can read."""

    def sources(self, caller: Caller, for_models: bool = False) -> "Sources":
        from lgpe_cli.datasets.sources import Sources

        in_workers = {"spread": partial(self.map_in_workers, caller)} if isinstance(self, Running) else {}
        read_options = group_from(self, ReadOptions, for_models=for_models, **in_workers)
        return Sources(read_options, self.data_folder, self.seed, caller.tell)

    def read_graphs(self, given: Any, caller: Caller, for_models: bool = False) -> "Collection":
        graphs = self.sources(caller, for_models).collection(given)
        caller.tell(graphs.notes)
        return graphs

    def read_pairs(self, given: Any, caller: Caller, for_models: bool = False) -> "list[Pair]":
        """A list of pairs, or graphs whose consecutive ones are pairs."""
        from lgpe_cli.datasets.pairs import consecutive

        if isinstance(given, str | PathLike):
            return self.sources(caller, for_models).pairs(str(given))
        if isinstance(given, list | tuple) and all(isinstance(pair, list | tuple) for pair in given):
            if any(len(pair) != 2 for pair in given):
                raise InputError("a pair holds two graphs")
            given = [graph for pair in given for graph in pair]
        return consecutive(self.read_graphs(given, caller, for_models), "pairs")


@option_group
class ReadingItems(Reading):
    """How to read graphs, and which of their nodes or links are to be predicted."""

    items: Any = setting(
        "A table of the graphs, nodes or links, and then any targets.",
        "FILE",
        in_python="A file, a DataFrame or a list; for nodes also a mask, or the name of one.",
    )
    item_columns: str | int | Sequence[str | int] | None = setting(
        "The columns of the table of items that name nodes, by name or by position from 1.", "A[,B]"
    )
    keep_edges: bool = setting("Leave the listed links in the graph.", default=False)

    def read_task(
        self, given: Any, level: "Level", caller: Caller, for_models: bool, scored: bool = True, split: Any = None
    ) -> "Task":
        from lgpe_cli.datasets.tasks import read_task

        task = read_task(self.sources(caller, for_models), given, level, self.items, self.keep_edges, scored, split)
        caller.tell([*task.graphs.notes, *task.notes])
        return task


@option_group
class PairChoice:
    """Which of the pairs to take."""

    part: Names | None = setting("Only the pairs of this part.", "PART", repeatable=True)
    ids: str | Counts | None = setting("Only these pairs, such as 0-59,380.", "IDS")

    def chosen_pairs(self, pairs: "list[Pair]") -> "list[Pair]":
        from lgpe_cli.datasets.pairs import select

        if self.part and pairs and not pairs[0].part:
            raise InputError(f"these pairs come in no parts, so {option('part')} does not apply")
        ids = None if self.ids is None else ",".join(map(str, as_list(self.ids)))
        return select(pairs, as_list(self.part), ids)


@option_group
class BrecChoice(DataFolder, PairChoice):
    """Which of BREC's pairs to take, and under which headings to count them."""

    group: str = setting("Count by parts, or as brec, black or yang-huang do.", "G", default="parts")

    def brec_pairs(self) -> "list[Pair]":
        from lgpe_cli.datasets import brec

        for part in as_list(self.part):  # A misspelt part is refused before any download.
            if part.lower() not in brec.PARTS:
                raise unknown("part", part, brec.PARTS)
        return brec.grouped(self.chosen_pairs(brec.load(self.data_folder)), self.group)


def _one_chain_each(name: str, texts: Sequence[str]) -> list[list[str]]:
    return [[text] for text in texts]


@option_group
class Transforming:
    """What is done to the graphs first."""

    line_graph: Counts | None = setting("Take the line graph N times first.", "N", repeatable=True, least=0, most=10**4)
    transform: Source | Sequence[Any] | None = setting(
        "Before any line graph: line, complement, subdivide, virtual-node, power:k, none or my_file.py:function. "
        "Commas chain them.",
        "T",
        in_python="A list is one chain too, and a list of lists is several.",
        repeatable=True,
        parse=_one_chain_each,
    )

    def chains(self, default_line_graphs: Sequence[int] = (0,)) -> "list[Chain]":
        from lgpe_cli.datasets.chains import parse_chains

        steps = as_list(self.transform)
        is_several_chains = all(isinstance(step, list | tuple) for step in steps)
        return parse_chains(steps if is_several_chains else [steps], as_list(self.line_graph) or default_line_graphs)

    def one_chain(self) -> "Chain":
        first, *others = self.chains()
        if others:
            raise InputError(f"{option('line_graph')} takes one number here, and {option('transform')} one chain")
        return first


def _named_code(help: str) -> Any:
    in_python = "A dictionary from names to functions or their sources."
    return setting(help, "NAME=SOURCE", in_python=in_python, repeatable=True, parse=parse_dictionary)


@option_group
class OwnEncodings:
    """The user's own encodings."""

    rpe: Mapping[str, Source] | None = _named_code("Your relative encoding, such as my_file.py:function, with a name.")
    ape: Mapping[str, Source] | None = _named_code("Your absolute encoding, likewise.")

    def encodings(self) -> "list[UserEncoding]":
        from lgpe_cli.encodings.user import UserEncoding

        relative = [UserEncoding(name, code) for name, code in _loaded("rpe", self.rpe)]
        absolute = [UserEncoding(name, code, absolute=True) for name, code in _loaded("ape", self.ape)]
        if {encoding.name for encoding in relative} & {encoding.name for encoding in absolute}:
            raise InputError("two encodings have one name")
        return relative + absolute


@option_group
class OwnRules(OwnEncodings):
    """The user's own encodings and rules."""

    rule: Mapping[str, Source] | None = _named_code("Your own test, such as my_file.py:function, with a name.")

    def encodings_and_rules(self) -> "Custom":
        from lgpe_cli.wl.rules import rule_method
        from lgpe_cli.wl.tests import require_distinct

        rules = [rule_method(name, code) for name, code in _loaded("rule", self.rule)]
        return require_distinct([*self.encodings(), *rules])


@option_group
class Building(ModelInputOptions, Featurising):
    """How a model is built, fed and called, at one depth or at several."""

    layers: Counts | None = setting("The depth of a model.", "N", repeatable=True, least=1)

    def model_options(self, layers: int | None) -> ModelOptions:
        """At one of the depths."""
        return group_from(self, ModelOptions, layers=layers)


@option_group
class OwnTests(CeilingOptions, Building, OwnRules):
    """What a test's name may refer to, and the depths at which tests and models run."""

    model: ModelSources | None = setting(
        "A model as a test: mine=my_file.py:Net, package.module:Class, or one such as ppgn.",
        "[NAME=]SOURCE",
        in_python="A dictionary gives names to modules, classes, functions or sources.",
        repeatable=True,
    )
    rounds: Counts | None = setting("Stop the tests after N rounds of refinement.", "N", repeatable=True, least=0)

    def depths(self) -> "list[Depth]":
        from lgpe_cli.questions.plan import each_depth

        return each_depth(as_list(self.rounds), as_list(self.layers))

    def parse_tests(self, names: Names, layers: int | None) -> "list[Test]":
        """The tests of these names, with so many layers in any model."""
        from lgpe_cli.wl.tests import parse_test

        return [parse_test(name, self._own_code[layers]) for name in as_list(names)]

    def own_test_names(self) -> list[str]:
        """A test for each of the user's encodings, rules and models."""
        from lgpe_cli.wl.tests import default_test

        return [default_test(code) for code in self._own_code[self.depths()[0].layers]]

    @cached_property
    def _own_code(self) -> "dict[int | None, Custom]":
        """For each number of layers, the user's encodings, rules and models."""
        from lgpe_cli.wl.tests import require_distinct

        encodings_and_rules = self.encodings_and_rules()
        return {
            layers: require_distinct([*encodings_and_rules, *self._models(layers, encodings_and_rules)])
            for layers in as_list(self.layers) or [None]
        }

    def _models(self, layers: int | None, encodings_and_rules: "Custom") -> "list[Method]":
        options, models = self.model_options(layers), named_models(self.model)
        if not models:
            for name in options.changed_names():
                raise InputError(f"{option(name)} applies only with {option('model')}")
            return []
        from lgpe_cli.ceiling.as_test import model_methods
        from lgpe_cli.encodings.user import UserEncoding

        encodings = [code for code in encodings_and_rules if isinstance(code, UserEncoding)]
        return model_methods(models, options, encodings, self.featuriser)


@option_group
class Testing(Running, OwnTests, Transforming):
    """For running each of several tests, after each chain of transforms and at each depth."""

    shortcuts: bool = setting("Let theorems decide through cheaper tests.", default=True)

    def plan(self, names: Names | None, defaults: Sequence[str] = (), line_graphs: Sequence[int] = (0,)) -> "Plan":
        """With no `names` it has the `defaults` and the user's own code. `line_graphs` is a default too."""
        from lgpe_cli.questions.plan import Plan

        tests_with = partial(self.distinct_tests, [*defaults, *self.own_test_names()] if names is None else names)
        return Plan.at_depths(tests_with, self.depths(), self.chains(line_graphs), self.settings())

    def distinct_tests(self, names: Names, layers: int | None) -> "list[Test]":
        tests = {test.name: test for test in self.parse_tests(names, layers)}
        if not tests:
            raise InputError("there are no tests")
        return list(tests.values())

    def settings(self) -> "Settings":
        from lgpe_cli.wl.tests import Settings

        return Settings(self.seed, shortcuts=self.shortcuts)


def named_models(models: ModelSources | None) -> list[tuple[str, Any]]:
    """Each model with its name. That is empty if there is none, or if the text has it, as in `mine=file.py:Net`."""
    if isinstance(models, Mapping):
        return list(models.items())
    if isinstance(models, list | tuple):  # A module such as `Sequential` can be iterated over, and is one model.
        return [("", model) for model in models]
    return [] if models is None else [("", models)]


def _loaded(keyword: str, named_code: Mapping[str, Source] | None) -> list[tuple[str, Any]]:
    """Each name with its function; or with the code of `my_file.py:function`, once that is known to import."""
    from lgpe_cli.support.usercode import UserCode

    if named_code is not None and not isinstance(named_code, Mapping):
        example = f"{{'mine': my_{keyword}}}"
        raise InputError(f"{keyword} is a dictionary from names to objects or their sources, such as {example}")
    loaded = []
    for name, source in (named_code or {}).items():
        code = UserCode.load(source) if isinstance(source, str) else source
        if isinstance(code, UserCode):
            code.function()
        loaded.append((name, code))
    return loaded


def _is_positive(number: Any) -> bool:
    return isinstance(number, Real) and 0 < float(number) < math.inf


def _bytes(size: float | str) -> float:
    """The bytes of a number, or of a text such as 500MB or 8GiB."""
    count = size
    if isinstance(size, str) and (match := re.fullmatch(_SIZE, size.strip().lower())):
        base = 1024 if match["binary"] else 1000
        count = float(match["number"]) * base ** _POWERS.get(match["prefix"], 0)
    if not _is_positive(count):
        raise InputError(f"{option('memory')} takes a size such as 500MB or 8GiB, not {excerpt(size)}")
    return float(count)
