"""A part of the check `repeatable`: a model gives the same output under `torch.no_grad()` as with gradients.

All our other runs have gradients on, as training has. A user's validation has them off, and code may then take another
path: its own, or the fast path of PyTorch's transformer layers, which reads a mask of floats as one of booleans.
"""

import copy
from contextlib import suppress
from dataclasses import replace

from torch import nn

from lgpe_cli.checks.comparison import with_weights
from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.checks.gaps import Gap, largest_difference
from lgpe_cli.checks.shrinking import Case, shrinking
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model, are_finite
from lgpe_cli.models.weights import WeightPerturbation

_BEYOND_ROUNDING = 100
"""A gap counts if it is so many times the one between the model's own precision and float64."""
_GRAPHS_IN_THE_BATCH = 3
_FAST_PATH = (
    "; the fast path of PyTorch's transformer layers misreads some masks, "
    "and torch.backends.mha.set_fastpath_enabled(False) turns it off"
)


def changes_without_gradients(tester: ModelTester) -> Finding | None:
    """On one graph, on a batch with padding, and on the largest graph, where code may begin to work in chunks."""
    probes = tester.facts.probes
    cases: list[Case] = [probes[:1], (max([*probes, *tester.examples[-1:]], key=lambda graph: graph.n),)]
    if not tester.model.spec.options.alone:
        cases.append(probes[:_GRAPHS_IN_THE_BATCH])
    for perturbation in tester.perturbations[:2]:
        tester.model.perturb_weights(perturbation)
        for case in cases:
            if _gap_on(tester.model, case):
                return _finding(tester.model, case, perturbation)
    return None


def _gap_on(model: Model, case: Case) -> Gap | None:
    """The gap in the model's own precision, if it is plain. A model that needs gradients, as for forces, has none."""
    own, tensors = model.in_own_precision(), model.inputs.for_floats(case)
    with suppress(ModelFailed):
        expected, arguments = own.floats(tensors), own.arguments_for(tensors)
        for _ in range(2):  # The second call shows if the first wrote into its input.
            at_inference = replace(own, as_for_inference=True).floats_from(copy.copy(arguments), tensors)
            for place, outputs in enumerate(expected):
                gap = largest_difference(model.outputs, outputs, at_inference[place])
                if gap.is_plain and are_finite(outputs):
                    rounding = largest_difference(model.outputs, outputs, model.floats(tensors)[place])
                    if gap.size > _BEYOND_ROUNDING * rounding.size:
                        return gap
    return None


def _finding(model: Model, case: Case, perturbation: WeightPerturbation) -> Finding:
    case = shrinking(model.inputs, case, lambda smaller: _gap_on(model, smaller) is not None)[-1]
    gap = _gap_on(model, case)
    subject = describe(case[0]) if len(case) == 1 else f"a batch of {' and '.join(map(describe, case))}"
    has_fast_path = any(isinstance(part, nn.TransformerEncoderLayer) for part in model.module.modules())
    sentence = f"its output on {subject} changes under torch.no_grad(){_FAST_PATH if has_fast_path else ''}"
    recipe = with_weights("run them as one batch with gradients, and then twice under torch.no_grad()", perturbation)
    return Finding(Result.FAILS, "numeric", gap.size if gap else None, witness=Witness(case, sentence, recipe))
