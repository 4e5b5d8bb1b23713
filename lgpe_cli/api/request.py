"""From the keywords of one call to what the questions take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from lgpe_cli.api.keywords import DEFAULTS, Names, with_keywords
from lgpe_cli.api.sending import require_files_can_run, require_sendable
from lgpe_cli.ceiling.as_test import model_methods
from lgpe_cli.datasets.chains import parse_chains
from lgpe_cli.datasets.pairs import Pair, consecutive, select
from lgpe_cli.datasets.sources import Sources
from lgpe_cli.datasets.tasks import Task, read_task
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.formats import ReadOptions
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.questions.depths import Depth, each_depth
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.questions.sweep import swept
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.support.errors import InputError, excerpt, require_count
from lgpe_cli.support.remarks import remarks_so_far
from lgpe_cli.support.usercode import UserCode
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import Custom, Settings, Test, default_test, parse_test, require_distinct

Ids = str | int | Iterable[int]
"""The ids of pairs, or text such as `0-59,380`."""

_READING = [field.name for field in fields(ReadOptions) if field.name != "for_models"]


class Request:
    """The keywords of one call, and the notes that arise as it reads its graphs."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._notes: list[str] = []
        self._custom: dict[int | None, Custom] = {}

    def __getitem__(self, keyword: str) -> Any:
        return self._options.get(keyword, DEFAULTS.get(keyword))

    @property
    def seed(self) -> int:
        return require_count("seed", self["seed"])

    def counts(self, keyword: str) -> list[int]:
        """The whole numbers of a keyword that takes one or several."""
        return [require_count(keyword, own) for own in as_list(self[keyword])]

    def depths(self) -> list[Depth]:
        return each_depth(self.counts("rounds"), self.counts("layers"))

    def note(self, notes: Iterable[str]) -> None:
        self._notes += notes

    def notes(self) -> tuple[str, ...]:
        """How the input was understood, and what the jobs have remarked."""
        return tuple(map(with_keywords, dict.fromkeys([*self._notes, *remarks_so_far()])))

    def sources(self, for_models: bool = False) -> Sources:
        given = {name: self._options[name] for name in _READING if name in self._options}
        return Sources(ReadOptions(**given, for_models=for_models), seed=self.seed)

    def graphs(self, given: Any, for_models: bool = False) -> Collection:
        graphs = self.sources(for_models).collection(given)
        self.note(graphs.notes)
        return graphs

    def pairs(self, given: Any, for_models: bool = False) -> list[Pair]:
        """A list of pairs, or graphs whose consecutive ones are pairs."""
        if isinstance(given, str | Path):
            return replace(self.sources(for_models), tell=self.note).pairs(str(given))
        if isinstance(given, list | tuple) and all(isinstance(pair, list | tuple) for pair in given):
            if any(len(pair) != 2 for pair in given):
                raise InputError("a pair holds two graphs")
            given = [graph for pair in given for graph in pair]
        return consecutive(self.graphs(given, for_models), "pairs")

    def task(self, given: Any, level: Level, for_models: bool, scored: bool = True) -> Task:
        task = read_task(self.sources(for_models), given, level, self["items"], self["keep_edges"], scored)
        self.note([*task.graphs.notes, *task.notes])
        return task

    def encodings(self) -> list[UserEncoding]:
        relative = [UserEncoding(name, _code(source)) for name, source in self.named("rpe")]
        return relative + [UserEncoding(name, _code(source), absolute=True) for name, source in self.named("ape")]

    def encodings_and_rules(self) -> Custom:
        rules = [rule_method(name, _code(source)) for name, source in self.named("rule")]
        return require_distinct([*self.encodings(), *rules])

    def model_options(self, layers: int | None) -> ModelOptions:
        given = {own.name: self._options.get(own.name) for own in fields(ModelOptions)}
        given |= {"pe": tuple(as_list(given["pe"])), "layers": layers}
        return ModelOptions(**{name: value for name, value in given.items() if value is not None})

    def custom(self, layers: int | None) -> Custom:
        """The user's own encodings, rules and models, the last with so many layers."""
        if layers not in self._custom:
            own = self.encodings_and_rules()
            encodings = [one for one in own if isinstance(one, UserEncoding)]
            models = model_methods(self.named("model"), self.model_options(layers), encodings, self["featuriser"])
            self._custom[layers] = require_distinct([*own, *models])
        return self._custom[layers]

    def named(self, keyword: str) -> list[tuple[str, Any]]:
        given = self[keyword]
        if given is not None and not isinstance(given, Mapping):
            example = f"{{'mine': my_{keyword}}}"
            raise InputError(f"{keyword} is a dictionary from names to objects or their sources, such as {example}")
        return list((given or {}).items())

    def tests(self, names: Names, layers: int | None) -> list[Test]:
        custom = self.custom(layers)
        return [parse_test(name, custom) for name in as_list(names)]

    def own_tests(self) -> list[str]:
        return [default_test(own) for own in self.custom(self.depths()[0].layers)]

    def chains(self, line_graphs: Sequence[int] = (0,)) -> list[Chain]:
        """`line_graphs` is for a call that names none."""
        times = self.counts("line_graph")
        return parse_chains(None if self["transform"] is None else [self["transform"]], times or line_graphs)

    def chain(self) -> Chain:
        first, *others = self.chains()
        if others:
            raise InputError("line_graph takes one number here")
        return first

    def plan(self, names: Names | None, defaults: Sequence[str] = (), line_graphs: Sequence[int] = (0,)) -> Plan:
        """With no `names` it has the `defaults`, and the user's own code."""
        chosen = [*defaults, *self.own_tests()] if names is None else as_list(names)
        return swept(
            lambda layers: self.plan_at(layers, chosen, line_graphs), self.counts("rounds"), self.counts("layers")
        )

    def plan_at(self, layers: int | None, names: Names, line_graphs: Sequence[int] = (0,)) -> Plan:
        """Each test once, with no limit on its rounds."""
        tests = {test.name: test for test in self.tests(names, layers)}
        if not tests:
            raise InputError("there are no tests")
        return Plan(list(tests.values()), self.chains(line_graphs), Settings(self.seed, shortcuts=self["shortcuts"]))

    def limits(self) -> Execution:
        """The `jobs`, `timeout` and `memory`, whatever is to run."""
        jobs = self["jobs"]
        if jobs is not None and not (isinstance(jobs, Integral) and int(jobs) >= 1):
            raise InputError(f"jobs is a whole number from 1 up, or None for all cores, not {excerpt(jobs)}")
        for keyword, unit in (("timeout", "seconds"), ("memory", "bytes")):
            limit = self[keyword]
            if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < math.inf):
                raise InputError(f"{keyword} is a positive number of {unit}, not {excerpt(limit)}")
        return Execution(self["jobs"], timeout=self["timeout"], memory=self["memory"])

    def execution(self, plan: Plan) -> Execution:
        """The limits for this plan. Code that they would send to a worker, and that cannot go, is refused."""
        execution = self.limits()
        if execution.timeout:
            require_sendable(plan, "timeout=", "drop timeout=")
        elif execution.jobs != 1:
            require_sendable(plan, "jobs=", "drop jobs=")
        else:
            require_files_can_run(plan)
        return execution


def as_list(given: Any) -> list[Any]:
    """A keyword's values: none, one, or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def selected(pairs: list[Pair], part: Names | None, ids: Ids | None) -> list[Pair]:
    if part and pairs and not pairs[0].part:
        raise InputError("these pairs come in no parts, so part= does not apply")
    return select(pairs, as_list(part), None if ids is None else ",".join(map(str, as_list(ids))))


def _code(source: Any) -> Any:
    """A function as it is; or that of `my_file.py:function`, if it can be imported."""
    if not isinstance(source, str):
        return source
    code = UserCode.load(source)
    code.function()
    return code
