"""The arguments of a call."""

from __future__ import annotations

from dataclasses import dataclass, field

import libcst as cst

from lint_usage.analysis import access
from lint_usage.analysis.joins import join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.sequences import any_element, exact_elements
from lint_usage.analysis.values import MISSING, NOTHING, UNKNOWN, Mutable, Record, Value
from lint_usage.source.parsing import Site


@dataclass
class Arguments:
    site: Site
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    #: The values after `**`.
    spreads: list[Value] = field(default_factory=list)
    #: Where each argument is, by position or keyword.
    sites: dict[int | str, Site] = field(default_factory=dict)
    #: There is a `*` of unknown length.
    open: bool = False

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.positional, *self.keywords.values(), *self.spreads)

    def at(self, index: int, default: Value = UNKNOWN) -> Value:
        return self.positional[index] if index < len(self.positional) else default

    def without_first(self) -> Arguments:
        sites = {key - 1 if isinstance(key, int) else key: site for key, site in self.sites.items()}
        return Arguments(self.site, self.positional[1:], self.keywords, self.spreads, sites, self.open)


def evaluate_arguments(m: Machine, node: cst.Call) -> Arguments:
    args = Arguments(m.site(node))
    for argument in node.args:
        value = m.eval(argument.value)
        if argument.star == "**":
            args.spreads.append(value)
        elif argument.star:
            exact = exact_elements(constant(m, value))
            args.open |= exact is None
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
