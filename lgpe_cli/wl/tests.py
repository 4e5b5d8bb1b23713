"""The names of tests: `[ENCODINGS-]METHOD[:ARGUMENTS]`."""

import re
from collections.abc import Iterator, Sequence

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.encodings.stack import Stack, UnknownEncoding, parse_stack
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.links.methods import LINK_METHODS
from lgpe_cli.wl.method import MAX_NUMBER, Method, Settings, Takes, Test
from lgpe_cli.wl.methods import METHODS

__all__ = ["Custom", "Settings", "Test", "default_test", "parse_test", "require_distinct", "spelled", "wl"]

Custom = Sequence[UserEncoding | Method]
"""A user's own encodings, rules and models. Their names win over built-in ones."""

_LETTER = re.compile(r"^k(?=-)|(?<=:)[hkr]$")


def wl(k: int) -> Test:
    """k-WL in the numbering of both papers."""
    if k > 3:
        return Test(f"{k}-wl", METHODS["k-wl"], k)
    return Test(f"{k}-wl", METHODS["3-wl" if k == 3 else "1-wl"])


def spelled(name: str, number: int) -> str:
    """A method's name with a number for its letter.

    >>> spelled("k-lwl", 3), spelled("sswl", 0)
    ('3-lwl', 'sswl')
    """
    return _LETTER.sub(str(number), name)


def parse_test(name: str, custom: Custom = ()) -> Test:
    """The test that a name stands for.

    >>> parse_test("SPD+RD-WL").name
    'spd+rd-wl'
    """
    name = name.strip()
    encodings = [own for own in custom if isinstance(own, UserEncoding)]
    own_methods = {own.name: own for own in custom if isinstance(own, Method)}
    if name in own_methods:
        return Test(name, own_methods[name])
    for front, suffix in _cuts(name):
        try:
            stack = parse_stack(front, encodings) if front else None
        except UnknownEncoding:
            continue
        if suffix in own_methods:
            raise InputError(f"{suffix} has no place for an encoding in front of its name")
        if test := _built_in(suffix.lower(), stack):
            _check_encodings(test)
            return test
    numbered = ["1-wl", "2-wl", "3-wl", "4-wl", "… (or 1-fwl, 2-fwl, …)"]
    methods = numbered + [method for method in METHODS if "ψ" not in method and method not in ("1-wl", "3-wl", "k-wl")]
    raise InputError(
        f"unknown test {name!r}; choose from: {', '.join([*methods, *LINK_METHODS, *own_methods])}; "
        "or join encodings with +, and "
        f"add -wl, -2wl, one of those tests or nothing: {', '.join([*ENCODINGS, *(own.name for own in encodings)])}"
    )


def default_test(own: UserEncoding | Method) -> str:
    """The name of the test that a user's code stands for when they name none."""
    return f"{own.name}-wl" if isinstance(own, UserEncoding) and not own.absolute else own.name


def only_models(tests: Sequence[Test]) -> bool:
    """Whether nothing needs simple graphs, since each test is a model that reads the graphs' own tensors."""
    return bool(tests) and all(test.method.model and test.method.model.reads_tensors for test in tests)


def require_distinct(custom: list[UserEncoding | Method]) -> list[UserEncoding | Method]:
    names = [name for own in custom for name in {own.name, default_test(own)}]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{name} names two of your encodings, rules and models")
    return custom


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """The ways to read a name as encodings and a method, the shortest method first."""
    yield name, ""
    for dash in reversed(range(1, len(name) - 1)):
        if name[dash] == "-":
            yield name[:dash], name[dash + 1 :]
    yield "", name


def _built_in(suffix: str, stack: Stack | None) -> Test | None:
    if stack and suffix in ("", "wl", "2wl", "2-wl"):
        name = f"{stack.name}-{suffix}" if suffix else stack.name
        return Test(name, METHODS[_encoding_method(suffix, stack)], stack=stack)
    front = f"{stack.name}-" if stack else ""
    if match := re.fullmatch(r"([1-9]\d{0,3})-?(f?)wl", suffix):
        plain = wl(int(match[1]) + len(match[2]))
        name = front + suffix if stack else f"{match[1]}-{match[2]}wl"
        return Test(name, plain.method, plain.number, stack)
    for method in (*METHODS.values(), *LINK_METHODS.values()):
        if (number := _number(method, suffix)) is not None:
            return Test(front + spelled(method.name, number), method, number, stack)
    return None


def _encoding_method(suffix: str, stack: Stack) -> str:
    if suffix == "":
        return "ψ"
    if suffix != "wl":
        return "ψ-2wl"
    relative = [member for member in stack.members if not member.absolute]
    return "ψ+adj-wl" if list(map(str, relative)) == ["adj"] else "ψ-wl"


def _number(method: Method, text: str) -> int | None:
    """The number with which `text` names the method, 0 if it takes none; None if `text` names something else."""
    if "ψ" in method.name or method.name == "k-wl":  # These have spellings of their own.
        return None
    if method.least_number is None:
        if text.startswith(f"{method.name}:"):
            raise InputError(f"{method.name} takes no number; write {method.name}")
        return 0 if text == method.name else None
    example = spelled(method.name, method.about.examples[0])
    if text in (method.name, method.name.partition(":")[0]):
        raise InputError(f"{method.name} needs its number, as in {example}")
    match = re.fullmatch(_LETTER.sub(r"(\\d{1,9})", method.name), text)
    if match and not method.least_number <= int(match[1]) <= MAX_NUMBER:
        raise InputError(f"the number in {text} must lie between {method.least_number} and {MAX_NUMBER}")
    return int(match[1]) if match else None


def _check_encodings(test: Test) -> None:
    for member in test.stack.members if test.stack else ():
        if not member.encoding.defines_test:
            raise InputError(
                f"{member.name} depends on a choice of signs and bases and defines no test; use eigenspaces"
            )
        if test.method.takes is Takes.ABSOLUTE and not member.absolute:
            raise InputError(
                f"{test.method.name} has no place for {member}, which has a value for each pair of nodes; "
                "it takes absolute encodings, such as rwse"
            )
