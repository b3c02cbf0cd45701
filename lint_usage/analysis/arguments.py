"""The arguments of a call."""

import libcst as cst

from lint_usage.analysis import access
from lint_usage.analysis.joins import join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import any_element, exact_elements
from lint_usage.analysis.values import MISSING, NOTHING, UNKNOWN, Function, Mutable, Record, Value
from lint_usage.source.parsing import Site


class Arguments:
    __slots__ = ("keywords", "open", "positional", "site", "sites", "spreads")

    def __init__(self, site: Site, positional: list[Value] | None = None) -> None:
        self.site, self.positional = site, positional or []
        self.keywords: dict[str, Value] = {}
        #: The values after `**`.
        self.spreads: list[Value] = []
        #: Where each argument is, by position or keyword.
        self.sites: dict[int | str, Site] = {}
        #: The values after `*` whose length is not known.
        self.open: tuple[Value, ...] = ()

    @property
    def values(self) -> tuple[Value, ...]:
        if not self.keywords and not self.spreads:
            return tuple(self.positional)
        return (*self.positional, *self.keywords.values(), *self.spreads)

    def at(self, index: int, default: Value = UNKNOWN) -> Value:
        return self.positional[index] if index < len(self.positional) else default

    def placed(self) -> list[tuple[Value, Site]]:
        """Those that stand in the call themselves, each with its place."""
        given = (*enumerate(self.positional), *self.keywords.items())
        return [(value, self.sites[key]) for key, value in given if key in self.sites]

    def without_first(self) -> Arguments:
        rest = Arguments(self.site, self.positional[1:])
        rest.keywords, rest.spreads, rest.open = self.keywords, self.spreads, self.open
        rest.sites = {key - 1 if isinstance(key, int) else key: site for key, site in self.sites.items() if key}
        return rest

    def after(self, earlier: Arguments) -> Arguments:
        both = Arguments(self.site, earlier.positional + self.positional)
        both.keywords, both.spreads = earlier.keywords | self.keywords, earlier.spreads + self.spreads
        both.open, shift = earlier.open + self.open, len(earlier.positional)
        both.sites = earlier.sites | {key + shift if isinstance(key, int) else key: s for key, s in self.sites.items()}
        return both


class Partial(Value):
    """A function of the project, with the arguments that `functools.partial` has bound."""

    __slots__ = ("bound", "function")

    def __init__(self, function: Function, bound: Arguments) -> None:
        self.function, self.bound = function, bound


def evaluate_arguments(m: Machine, node: cst.Call) -> Arguments:
    args = Arguments(m.site(node))
    for argument in node.args:
        value = m.eval(argument.value)
        if argument.star == "**":
            args.spreads.append(value)
        elif argument.star:
            exact = exact_elements(constant(m, value))
            args.open += (value,) if exact is None else ()
            args.positional += (any_element(m, value),) if exact is None else exact
        elif argument.keyword:
            args.keywords[argument.keyword.value] = value
            args.sites[argument.keyword.value] = m.site(argument.value)
        else:
            args.sites[len(args.positional)] = m.site(argument.value)
            args.positional.append(value)
    return args


def keyword(m: Machine, args: Arguments, name: str) -> Value:
    """A keyword argument, given outright or through `**`. MISSING if there is none."""
    if name in args.keywords:
        return args.keywords[name]
    found = join(access.member(m, spread, name, args.site, "key") for spread in args.spreads)
    return MISSING if present(found) is NOTHING else found


def put_keywords(m: Machine, args: Arguments, target: Mutable, skip: frozenset[str] = frozenset()) -> None:
    for spread in args.spreads:
        access.merge(m, target, spread, args.site)
    for name, value in args.keywords.items():
        if name not in skip:
            m.write(target, name, value)
            access.note_entry(m, target, name, value, args.sites[name])


def keyword_record(m: Machine, args: Arguments, skip: frozenset[str] = frozenset()) -> Record:
    record = Record(args.site)
    put_keywords(m, args, record, skip)
    return record
