"""On which graphs a model that reads eigenvectors is a function of the graph, and so has verdicts."""

from collections.abc import Mapping, Sequence

from lgpe_cli.checks.eigenvectors import eigenvectors_that_are_read, without_eigenvectors
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.encodings.stack import eigenvectors_of
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

NO_EXACT_RUN = "eigenvectors have no exact form"


class NoFunctionOfGraph(ModelFailed):
    """On some graph, the model's output is the solver's choice. The text says why."""


def require_verdicts_possible(tester: ModelTester, findings: Mapping[str, Finding]) -> None:
    """Only for the eigenvectors of `lappe` do we know which of them a solver might have chosen otherwise."""
    model = tester.model
    for name in [] if without_eigenvectors(tester) else eigenvectors_that_are_read(tester):
        if name == "ape" and model.spec.eigenvectors:
            continue
        ways = f"pass {option(pe='lappe')} in their place, with a {option('call')} that hands the model ape"
        if name not in model.inputs.solved_by_pre_transform:
            ways += f"; or {option(roles={name: 'feature'})} to ask about these very numbers"
        raise InputError(f"{model.label} reads {name}, whose signs and bases are a solver's choice; {ways}")
    if model.spec.eigenvectors and findings["sign"].result is not Result.HOLDS:
        way_out = "lgpe train measures such a model, with a statistic that allows for that noise"
        raise InputError(f"{model.label} is no function of the graph: {findings['sign'].words}; {way_out}")


def graphs_without_verdicts(spec: ModelSpec, graphs: Sequence[Graph], takes_any_basis: bool) -> dict[int, ModelFailed]:
    """The graphs on which a solver has a choice that the model sees, by their numbers."""
    if spec.eigenvectors is None:
        return {}
    causes = {"cut": f"{spec.pe} cuts an eigenspace"}
    if not takes_any_basis:
        causes["repeated"] = f"{spec.pe} has a repeated eigenvalue, and the model does not pass basis"
    spectra = (eigenvectors_of(graph, spec.eigenvectors).spectrum for graph in graphs)
    return {
        i: NoFunctionOfGraph(f"the output is the solver's choice: {causes[spectrum]}")
        for i, spectrum in enumerate(spectra)
        if spectrum in causes
    }
