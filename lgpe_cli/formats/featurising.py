"""Molecules as the tensors that a user's featuriser makes of their SMILES."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lgpe_cli.formats.geometric import geometric_listing
from lgpe_cli.formats.listing import Listing
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.usercode import running_user_code, user_code

_OGB_NAMES = {"node_feat": "x", "edge_feat": "edge_attr"}


def featurised(
    smiles: Sequence[str], featuriser: str | Callable[[str], Any], error: Callable[[int, str], InputError]
) -> list[Listing]:
    """The featuriser returns a `Data`, or a dictionary as OGB's `smiles2graph` does. `error` names a molecule's row."""
    code = user_code("the featuriser", featuriser)
    function = code.function()
    listings = []
    for i, text in enumerate(smiles):
        try:
            with running_user_code(f"the featuriser failed on {excerpt(text)}", InputError, code=code):
                listings.append(_listing(function(text)))
        except InputError as failure:
            raise error(i, str(failure)) from None
    return listings


def _listing(result: Any) -> Listing:
    if isinstance(result, Mapping):
        data = {_OGB_NAMES.get(name) or str(name): value for name, value in result.items()}
        n = data["num_nodes"] if "num_nodes" in data else len(data.get("x", ()))
    elif hasattr(result, "to_dict") and hasattr(result, "num_nodes"):
        data, n = result.to_dict(), result.num_nodes
    else:
        raise InputError(f"the featuriser must return a Data, not {type(result).__name__}")
    data = {name: value for name, value in data.items() if name not in ("smiles", "y")}
    return geometric_listing(data, int(n or 0), "its result")
