"""Plans that run each test at several numbers of rounds, and each model at several numbers of layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lgpe_cli.ceiling.as_test import require_rounds_apply
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.depths import Answer, Depth, each_depth, over_depths
from lgpe_cli.questions.pairs.verdicts import Plan

PlanWithLayers = Callable[[int | None], Plan]
"""Builds the plan whose models have so many layers, or their own number for None."""


def swept(plan_with: PlanWithLayers, rounds: Sequence[int] | None, layers: Sequence[int] | None) -> Plan:
    """The plan for all these depths. Rounds apply to the tests and layers to the models, so neither runs twice."""
    depths = each_depth(rounds, layers)
    plans = {count: plan_with(count) for count in dict.fromkeys(depth.layers for depth in depths)}
    first = plans[depths[0].layers]
    require_rounds_apply(first.tests, depths[0].rounds)
    if not depths[0].swept:
        return replace(first, settings=replace(first.settings, rounds=depths[0].rounds))

    steps = []
    if tests := [test for test in first.tests if not test.method.model]:
        for depth in dict.fromkeys(replace(depth, layers=None) for depth in depths):
            steps.append(Plan(tests, first.chains, replace(first.settings, rounds=depth.rounds), depth))
    for count, plan in plans.items():
        if models := [test for test in plan.tests if test.method.model]:
            steps.append(Plan(models, first.chains, first.settings, Depth(None, count, depths[0].swept)))
    return replace(first, sweep=tuple(steps))


def over_steps(plan: Plan, ask: Callable[[Plan], Answer]) -> Answer:
    """Put a question that knows one depth to each step of a plan, and join the tables."""
    steps = {step.depth: step for step in plan.steps}
    return over_depths(list(steps), lambda depth: ask(steps[depth]))


@dataclass(frozen=True)
class SideBySide:
    """A sweep over layers as a plan of one step, for a question that weighs all its rows against each other."""

    plan: Plan
    """A model stands in it once for each depth, under a name that says which."""
    models: dict[str, Row]
    """The columns `test` and `layers` for each of those names."""

    @classmethod
    def of(cls, plan: Plan) -> "SideBySide":
        tests, models = [], {}
        for step in plan.steps:
            for test in step.tests:
                name = step.depth.label(test.name)
                tests.append(replace(test, name=name))
                if name != test.name:
                    models[name] = {"test": test.name, **step.depth.columns}
        return cls(replace(plan, tests=tests, sweep=()), models)

    def with_layers(self, table: Table) -> Table:
        """The question's table, with the models' own names and a last column for their layers."""
        if not self.models:
            return table
        columns = dict.fromkeys(column for row in table.rows for column in row) | {"layers": None}
        return replace(table, rows=[columns | row | self.models.get(row["test"], {}) for row in table.rows])
