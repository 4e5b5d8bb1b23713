"""A PyTorch model as a test like any other. PyTorch is imported only where a model runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import NoReturn

import numpy as np

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.models.effect import require_effect
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.resolving import model_spec, usage_of
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Source
from lgpe_cli.wl.decide import Verdict
from lgpe_cli.wl.method import About, Code, Evidence, Method, Problem, Settings, Shortcuts, Test
from lgpe_cli.wl.partition import Partition


@dataclass(frozen=True)
class ModelAnswers:
    """The `wl.method.Answers` of a model. Each raises `InputError` if the model is refused."""

    spec: ModelSpec

    @property
    def evidence(self) -> Evidence:
        return "trained" if self.spec.usage.trained else "generic"

    @property
    def reads_tensors(self) -> bool:
        return self.spec.reads_tensors

    def check_chain(self, graphs: Collection, chain: Chain) -> None:
        self.spec.check_chain(graphs, chain)

    def verdicts(self, pairs: Sequence[Collection], settings: Settings, explain: bool = False) -> list[Verdict]:
        from lgpe_cli.ceiling.pairs import verdicts

        return verdicts(self.spec, pairs, settings, explain)

    def graph_classes(self, graphs: Collection, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.collections import graph_classes

        return graph_classes(self.spec, graphs, settings)

    def node_classes(self, graphs: Collection, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.collections import node_classes

        return node_classes(self.spec, graphs, settings)

    def link_classes(self, graphs: Collection, links: np.ndarray, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.collections import link_classes

        return link_classes(self.spec, graphs, links, settings)

    def fingerprints(self, test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
        from lgpe_cli.ceiling.collections import fingerprints

        return fingerprints(self.spec, graphs, settings)


def model_methods(
    models: Sequence[tuple[str, Source]],
    options: ModelOptions,
    encodings: Sequence[UserEncoding] = (),
    featuriser: Source | None = None,
) -> list[Method]:
    """A method for each (name, source) and each encoding. With several encodings, theirs go in front of the name."""
    if not models:
        if given := options.given():
            raise InputError(f"--{given[0].replace('_', '-')} applies only with --model")
        return []
    require_torch("--model")
    pes = options.pe or ["none"]
    usage = usage_of(options, featuriser)
    specs = [model_spec(name, source, pe, options, usage, encodings) for name, source in models for pe in pes]
    require_effect(options.model_arg, specs)
    methods = [model_test(spec).method for spec in specs]
    if len(pes) == 1:
        return methods
    return [replace(method, name=f"{spec.pe}-{method.name}") for spec, method in zip(specs, methods, strict=True)]


def model_test(spec: ModelSpec) -> Test:
    """The test that tells apart whatever some weights of this model might, or what its given weights do."""
    answers = ModelAnswers(spec)
    codes = [spec.code, spec.pre_transform, spec.usage.call, *(m.user.code for m in spec.members if m.user)]
    given = [code for code in codes if code is not None]
    from_file = bool(given) and all(getattr(code, "is_live", True) is False for code in given)
    method = Method(
        spec.label,
        About("a model"),
        _no_cells,
        shortcuts=Shortcuts(answers.fingerprints),
        code=Code(spec.digest, from_file),
        model=answers,
    )
    return Test(method.name, method)


def require_torch(what: str) -> None:
    if not find_spec("torch"):
        raise InputError(f"{what} needs PyTorch: pip install 'lgpe[train]'")


def require_rounds_apply(tests: Sequence[Test], rounds: int | None) -> None:
    """Rounds limit the other tests, so that they can be set beside a model of that depth."""
    if rounds is not None and tests and all(test.method.model for test in tests):
        raise InputError("--rounds does not apply to a model; --layers sets its depth")


def _no_cells(problem: Problem) -> NoReturn:
    raise InputError(f"{problem.test.name} is a model, and has no colours to refine")
