"""A PyTorch model as a test like any other. PyTorch is imported only where a model runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import product
from typing import NoReturn

import numpy as np

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Source
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.method import About, Code, Method, Problem, Settings, Shortcuts, Test
from lgpe_cli.wl.results import Evidence, Partition, Verdict


@dataclass(frozen=True)
class ModelAnswers:
    """The `wl.method.Answers` of a model. Each raises `InputError` if the model is refused."""

    spec: ModelSpec

    @property
    def evidence(self) -> Evidence:
        return "trained" if self.spec.trained else "generic"

    @property
    def reads_tensors(self) -> bool:
        return self.spec.reads_tensors

    def check_chain(self, graphs: Collection, chain: Chain) -> None:
        self.spec.check_chain(graphs, chain)

    def verdicts(self, pairs: Sequence[Collection], settings: Settings, explain: bool = False) -> list[Verdict]:
        from lgpe_cli.ceiling.answers import verdicts

        return verdicts(self.spec, pairs, settings, explain)

    def graph_classes(self, graphs: Collection, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.answers import graph_classes

        return graph_classes(self.spec, graphs, settings)

    def node_classes(self, graphs: Collection, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.answers import node_classes

        return node_classes(self.spec, graphs, settings)

    def link_classes(self, graphs: Collection, links: np.ndarray, settings: Settings) -> Partition:
        from lgpe_cli.ceiling.answers import link_classes

        return link_classes(self.spec, graphs, links, settings)

    def fingerprints(self, test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
        from lgpe_cli.ceiling.answers import fingerprints

        return fingerprints(self.spec, graphs, settings)


def model_methods(
    models: Sequence[tuple[str, Source]],
    options: ModelOptions,
    encodings: Sequence[UserEncoding] = (),
    featuriser: Source | None = None,
) -> list[Method]:
    """A method for each (name, source) and each encoding. With several encodings, theirs go in front of the name."""
    require_torch(option("model"))
    specs = model_specs(models, options, featuriser, encodings)
    methods = []
    for spec, ((_, source), _) in zip(specs, product(models, options.pe or ["none"]), strict=True):
        method = model_test(replace(spec, name=spec.name or (source if isinstance(source, str) else ""))).method
        methods.append(replace(method, name=f"{spec.pe}-{method.name}") if len(options.pe) > 1 else method)
    return methods


def model_test(spec: ModelSpec) -> Test:
    """The test that tells apart whatever some weights of this model might, or what its given weights do."""
    answers = ModelAnswers(spec)
    codes = [spec.code, spec.pre_transform, spec.call, *(m.user.code for m in spec.members if m.user)]
    from_file = any(code is not None and not getattr(code, "is_live", True) for code in codes)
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


def _no_cells(problem: Problem) -> NoReturn:
    raise InputError(f"{problem.test.name} is a model, and has no colours to refine")
