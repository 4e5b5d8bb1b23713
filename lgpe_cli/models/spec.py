"""A model as the user asks for it, and the exact test that bounds it. Nothing here imports PyTorch."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from lgpe_cli.encodings.stack import Member, Stack, parse_stack
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.models.encoded import FloatEncoding, Spectrum
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.networks.published.encodings import PublishedStack
from lgpe_cli.networks.recipes import Recipe, recipe_for
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import UserCode, user_code

_SIZES = ("layers", "width")


class Feed(StrEnum):
    """What a model gets of graphs that come as tensors."""

    OWN = "own"
    ONE_HOT = "one-hot"


@dataclass(frozen=True)
class Checkpoint:
    """A file of weights. Its content travels with each job."""

    name: str
    content: bytes = field(repr=False)
    digest: str

    @classmethod
    def of(cls, name: str, content: bytes) -> "Checkpoint":
        return cls(name, content, hashlib.sha256(content).hexdigest())


@dataclass(frozen=True)
class ModelSpec:
    """`model` names a built-in model, or is the source of a user's, which is built with the `arguments`.

    An option that is a plain value is read from `options`. One that names a file or code has a field of its own, with
    what `request.py` has loaded.
    """

    model: str
    encoding: FloatEncoding | None
    recipe: Recipe
    code: UserCode | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    """What the user calls the model, if they do."""
    default_dtype: str = "float32"
    """PyTorch's, in the program that the source is an object of."""
    options: ModelOptions = field(default_factory=ModelOptions)
    pre_transform: UserCode | None = None
    call: UserCode | None = None
    """A function from the module and a batch to what is to be read."""
    examples: tuple[Graph, ...] = ()
    """Examples of the model's input, which lend their features to graphs that have none."""
    checkpoint: Checkpoint | None = None
    features: Feed | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        task: str,
        model: str | Callable[..., Any],
        pe: str | None = None,
        preset: str = "default",
        changes: Mapping[str, Any] | None = None,
        arguments: Mapping[str, Any] | None = None,
        custom: Sequence[UserEncoding] = (),
        variant: str = "",
    ) -> "ModelSpec":
        """`model` is `SOURCE` or `NAME=SOURCE`, or in Python the module, class or function itself.

        `changes` override the preset. So do the `arguments` of a built-in model; those of a user's are its own.
        """
        name, source = _split_name(model) if isinstance(model, str) else ("", model)
        changes = dict(changes or {})
        arguments = dict(arguments or {})
        encoding = _encoding(pe, custom)
        # Centring or scaling eigenvectors would break their symmetries.
        unscaled = {"standardise": False} if _eigenvector_member(encoding) else {}
        if isinstance(source, str) and ":" not in source:
            built_in = cls._built_in(task, source, encoding, preset, unscaled | arguments | changes, variant)
            return replace(built_in, name=name)
        arguments |= {key: changes[key] for key in _SIZES if key in changes}
        recipe = replace(recipe_for(task, preset, "*", changes), standardise=not unscaled)
        if isinstance(source, str):
            return cls(source, encoding, recipe, UserCode.load(source), arguments, name)
        label = getattr(source, "__name__", type(source).__name__)
        dtype = str(sys.modules["torch"].get_default_dtype()) if "torch" in sys.modules else "float32"
        return cls(label, encoding, recipe, user_code(label, source), arguments, name, dtype.removeprefix("torch."))

    @classmethod
    def _built_in(
        cls,
        task: str,
        model: str,
        encoding: FloatEncoding | None,
        preset: str,
        changes: Mapping[str, Any],
        variant: str,
    ) -> "ModelSpec":
        if model not in MODELS:
            raise unknown("model", model, [*MODELS, "my_file.py:factory"])
        if model == "ape-gt" and isinstance(encoding, Spectrum):  # As an APE, SPE ends in a 2-EGN.
            model = "egn-ape-gt"
        family = encoding.name.partition(":")[0] if encoding else ""
        spec = cls(model, encoding, recipe_for(task, preset, model, changes, (variant, family)))
        if spec.kind not in MODELS[model].ceilings:
            wanted = " or ".join(map(_describe_kind, MODELS[model].ceilings))
            raise InputError(f"{model} takes {wanted}, and was given {_describe_kind(spec.kind)}; see lgpe list")
        if changes.get("readout") == "first" and not spec.as_published:
            raise InputError(
                f"readout=first is for the transformers of {option(preset='paper')}; choose sum or normalised"
            )
        if not spec.as_published or encoding is None:
            return spec
        if isinstance(encoding, Spectrum):
            return replace(spec, encoding=Spectrum(spec.recipe.dtype))
        return replace(spec, encoding=PublishedStack(encoding.members, spec.recipe.dtype))

    @property
    def label(self) -> str:
        """What the tables call the model."""
        return self.name or self.model

    @property
    def as_published(self) -> bool:
        """Whether the network and its encoding are those of `networks.published`."""
        return self.recipe.published and not self.code and MODELS[self.model].published_settings is not None

    @property
    def pe(self) -> str:
        return self.encoding.name if self.encoding else "none"

    @property
    def kind(self) -> str:
        if isinstance(self.encoding, Stack):
            return "absolute" if self.encoding.absolute else "relative"
        return self.pe

    @property
    def members(self) -> tuple[Member, ...]:
        return self.encoding.members if isinstance(self.encoding, Stack) else ()

    @property
    def eigenvectors(self) -> Member | None:
        """The encoding, if it is `lappe` or `lappe-sym`."""
        return _eigenvector_member(self.encoding)

    @property
    def encoding_of_each_run(self) -> FloatEncoding | None:
        """The encoding that is computed anew for each run. Eigenvectors are kept among a graph's tensors instead."""
        return None if self.eigenvectors else self.encoding

    @property
    def invariant(self) -> bool:
        """Whether the output is known not to depend on the order of the nodes.

        The published APE-GT reads one node. It counts, since its outputs over all relabellings do not.
        """
        return not self.code and all(member.encoding.defines_test for member in self.members)

    @property
    def preset(self) -> str:
        return "paper" if self.recipe.published else "default"

    @property
    def has_user_code(self) -> bool:
        return bool(self.code) or any(member.user for member in self.members)

    @property
    def trained(self) -> bool:
        """Whether the question is about given weights, as against all."""
        return self.options.weights == "own" or self.checkpoint is not None

    @property
    def says_which_features(self) -> bool:
        """Whether the user has said what the model gets, or shown that it is written for the graphs' own tensors."""
        return self.features is not None or self.trained or self.call is not None or bool(self.roles)

    @property
    def digest(self) -> str:
        """Changes with anything that changes a result. Stored training runs are found by this text."""
        model = self.code.digest if self.code else self.model
        encoding = self.encoding and self.encoding.digest
        transform = self.pre_transform and self.pre_transform.digest
        files = (self.call and self.call.digest, self.checkpoint and self.checkpoint.digest)
        examples = [graph.digest() for graph in self.examples]
        usage = (files, examples, self.features, self.options.alone, self.options.weights == "own")
        built = repr((model, sorted(self.arguments.items()), encoding, transform, self.recipe))
        return built + (repr(usage) if any((*files, *usage[1:])) else "") + self.options.key

    @property
    def reads_tensors(self) -> bool:
        """Whether graphs that come as tensors reach it as they are. Our own networks read labels."""
        return self.code is not None and self.features is not Feed.ONE_HOT

    def check_chain(self, graphs: Iterable[Graph], chain: Chain) -> None:
        """A transform keeps labels, but no tensors."""
        tensors = (g.tensors for g in graphs if g.tensors)
        if self.reads_tensors and chain.changes_graphs and any(own.attributes or own.schema for own in tensors):
            transforming = f"{option(pre_transform='lgpe_cli.pyg:LineGraph')} or another transforms them"
            ways = f"{transforming}, and {option(features='one-hot')} takes labels"
            raise InputError(
                f"{self.label} reads these graphs' own tensors, which {chain.notation} does not have; {ways}"
            )

    def require_all_visible(self, graphs: Sequence[Graph]) -> None:
        """Refuse graphs of which the model would see only a part."""
        if not self.code and not MODELS[self.model].edge_labels and any(g.edge_labels is not None for g in graphs):
            able = ", ".join(name for name, model in MODELS.items() if model.edge_labels)
            way_out = f"pass {option(ignore_labels=True)} or {option(bonds=False)}, or use {able}"
            raise InputError(f"{self.model} cannot see edge labels; {way_out}")
        if any(g.directed for g in graphs) and self.encoding:
            if isinstance(self.encoding, Spectrum):
                raise InputError(f"spe has no meaning on a directed graph; pass {option(directed=False)}")
            self.encoding.require_meaning(directed=True)

    def ceiling(self, graphs: Sequence[Graph]) -> str | None:
        """The name of a test that separates whatever this model can on these graphs, if one is known."""
        if not self.invariant:
            return None
        name = MODELS[self.model].ceilings[self.kind]
        sees_degrees = self.as_published and self.recipe.degrees and self.model != "ppgn" and self.kind != "spe"
        if sees_degrees and len({degree for g in graphs for degree in g.degrees().tolist()}) > 1:
            name = f"degree+{name}"
        if sees_degrees and any(g.directed for g in graphs):
            return None
        if name.endswith("-2wl"):
            # A 2-EGN transposes its input and RPE-2-WL does not, which matters if ψ(u, v) does not fix ψ(v, u).
            if any(g.directed and g.labelled for g in graphs):
                return f"{self.pe}-3wl"
            directed = any(g.directed for g in graphs)
            one_sided = [m for m in self.members if not m.absolute and (directed or m.user)]
            transposes = [Member(m.name, m.given, not m.transposed, m.user) for m in one_sided]
            return name.format(pe="+".join(map(str, [*self.members, *transposes])))
        return name.format(pe=self.pe)


def _eigenvector_member(encoding: FloatEncoding | None) -> Member | None:
    members = encoding.members if isinstance(encoding, Stack) else ()
    return members[0] if len(members) == 1 and not members[0].encoding.defines_test else None


def _describe_kind(kind: str) -> str:
    named = {"none": f"no {option('pe')}", "absolute": "an absolute encoding", "relative": "a relative encoding"}
    return named.get(kind, kind)


def _split_name(text: str) -> tuple[str, str]:
    """`NAME=SOURCE` as its two parts. The name is empty if there is none, as when the = is part of a file's path."""
    name, equals, source = text.partition("=")
    if not equals or Path(text.rpartition(":")[0]).is_file():
        return "", text
    if not name.strip() or not source:
        raise InputError(
            f"{option('model')} takes SOURCE or NAME=SOURCE, such as mine=my_file.py:factory, not {text!r}"
        )
    return name.strip(), source


def _encoding(pe: str | None, custom: Sequence[UserEncoding]) -> FloatEncoding | None:
    if pe is None or pe == "none":
        return None
    if pe == "spe":
        return Spectrum()
    if "spe" in pe.split("+"):
        raise InputError("spe is learned, and cannot be stacked with other encodings")
    stack = parse_stack(pe, custom)
    if any(member.name == "eigenspaces" for member in stack.members):
        raise InputError(
            f"eigenspaces has a different number of channels on each graph; its learned form is {option(pe='spe')}"
        )
    return stack
