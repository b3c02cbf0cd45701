"""Token counts, kept as formulas over the fields that were read.

What a field holds depends on its dialect, and that may only show further down the function. So a count stays symbolic
here, and `attribution` gives it a meaning afterwards.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from lint_usage.analysis.values import Claim, Object, Value, known
from lint_usage.providers.dialects import Dialect, Role
from lint_usage.providers.streams import Event, Protocol
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

if TYPE_CHECKING:
    from lint_usage.analysis.facts import Sum
    from lint_usage.analysis.frames import Frame

CACHE_ROLES = (Role.READ, Role.WRITE)
_EXTRA_ROLES = (*CACHE_ROLES, Role.THINKING)
_MAX_FORMULAS = 4
_MAX_TERMS = 24
_MAX_SOURCES = 8


@dataclass(eq=False)
class Source:
    """The usage of one request: one object, or all the events of one stream."""

    holder: Object
    frame: Frame
    claims: tuple[Claim, ...]
    stream: Stream | None = None
    readings: list[Reading] = field(default_factory=list)
    #: Fields that the code has tested for None or for truth.
    tested: set[tuple[Object, str]] = field(default_factory=set)
    #: Fields that it has only asked after, with `hasattr` or `in`.
    asked: set[str] = field(default_factory=set)
    #: The code compares a sum with the reported total to learn the dialect, so it is right either way.
    probed: bool = False
    #: A count had so many sources that this one was dropped from it, so not all that it reaches is known.
    crowded_out: bool = False

    @property
    def names(self) -> set[str]:
        return {reading.field for reading in self.readings if not reading.implicit} | self.asked


@dataclass(eq=False)
class Stream:
    """A stream whose handler was run against each event of its protocol."""

    protocol: Protocol
    site: Site
    #: The reply or parameter that the events come from.
    origin: Object | None
    #: The origin shows the protocol, and not only the way that the handler reads it.
    certain: bool
    #: Its items are lines, which the handler decodes into events.
    is_encoded: bool = False
    source: Source | None = None
    #: The usage objects that the handler took, by event.
    taken: dict[str, Object] = field(default_factory=dict)
    #: Usage that was first looked at after the loop, on the last event.
    taken_after: Object | None = None
    #: Where the handler looked for `usage` on the event itself, by event.
    sought: dict[str, dict[Site, None]] = field(default_factory=dict)
    #: Where the handler surely left each event, by `continue`, `break` or `return`.
    left_at: dict[str, Site] = field(default_factory=dict)
    #: Where the values come from that are tested for an event's type.
    event_sites: frozenset[Site] = frozenset()
    #: The events that came before it left the loop.
    reached: set[str] = field(default_factory=set)
    #: The event types that it tests for.
    tests: set[str] = field(default_factory=set)
    #: Where it reads usage when no particular event is assumed.
    wants_usage: Site | None = None
    #: Where it then passes that usage on.
    reports_at: Site | None = None
    #: The functions that were run against its events.
    handlers: set[Piece] = field(default_factory=set)


@dataclass(eq=False)
class Reading:
    """One read of a usage field."""

    source: Source
    holder: Object
    field: str
    role: Role
    site: Site
    event: Event | None
    #: attribute, key, get or getattr; the last two with a default are get-default and getattr-default.
    how: str
    #: Made by copying the whole object, so the code never names the field.
    implicit: bool = False
    #: What is known on the branch where it is read.
    claims: tuple[Claim, ...] = ()
    #: Made by a copy that leaves out the fields that are not set.
    sparse: bool = False

    @property
    def through_helper(self) -> bool:
        """The field is named somewhere else than where it is read."""
        return self.field.rpartition(".")[2] not in self.site.code

    @property
    def order(self) -> int:
        return self.event.order if self.event else 0


class Rate(NamedTuple):
    """What a count is multiplied by: a constant, and factors known only by identity and name."""

    scale: float = 1.0
    factors: tuple[Value, ...] = ()


class Term(NamedTuple):
    #: Alternatives, as in `usage.get("prompt_tokens") or usage.get("input_tokens")`.
    readings: tuple[Reading, ...]
    sign: int = 1
    rate: Rate | None = None
    #: It is there on some paths only, so it may never meet another term for the same field.
    optional: bool = False

    @property
    def role(self) -> Role:
        return self.readings[0].role

    def reading(self, dialect: Dialect) -> Reading | None:
        """The alternative that exists in a dialect."""
        return next((reading for reading in self.readings if reading.field in dialect.fields), None)


class Formula(NamedTuple):
    """The terms of a count that come from one source."""

    source: Source
    terms: tuple[Term, ...]

    @property
    def priced(self) -> bool:
        return any(term.rate for term in self.terms)

    def roles(self, dialect: Dialect, sign: int = 1) -> dict[Role, Reading]:
        """The roles that are added, or with `sign=-1` subtracted, and that exist in a dialect."""
        readings = (term.reading(dialect) for term in reversed(self.terms) if term.sign == sign)
        return {reading.role: reading for reading in readings if reading}

    def kinds(self, dialect: Dialect) -> Counter[str]:
        """How many times each token kind is in it. A role counts once, unless one field is certainly repeated."""
        kinds: Counter[str] = Counter()
        for sign in (1, -1):
            readings = filter(None, (term.reading(dialect) for term in self.terms if term.sign == sign))
            held = {(reading.role, kind) for reading in readings for kind in dialect.fields[reading.field].kinds}
            for _, kind in held:
                kinds[kind] += sign
        for kind, sign in self._repeats(dialect):
            kinds[kind] += sign
        return kinds

    def _repeats(self, dialect: Dialect) -> Iterator[tuple[str, int]]:
        """The cache and thinking fields that are in it twice, while the input or output count is there once."""
        present = [(term, reading) for term in self.terms if (reading := term.reading(dialect))]
        if max(Counter(r.role for _, r in present if r.role not in _EXTRA_ROLES).values(), default=0) == 1:
            certain = Counter(
                (r.holder, r.field, t.sign) for t, r in present if r.role in _EXTRA_ROLES and not t.optional
            )
            for (_, path, sign), times in certain.items():
                yield from ((kind, sign) for kind in dialect.fields[path].kinds if times > 1)


class Count(Value):
    """A number made from usage fields. Formulas of one source are alternatives, and those of others stand apart."""

    __slots__ = ("bare", "formulas", "sums")

    def __init__(
        self, formulas: tuple[Formula, ...], bare: tuple[Reading, ...] = (), sums: tuple[Sum, ...] = ()
    ) -> None:
        self.formulas = formulas
        #: The readings whose None would come through as it is.
        self.bare = bare
        #: The latest sums that it came from.
        self.sums = sums

    @classmethod
    def of(cls, reading: Reading) -> Count:
        return cls((Formula(reading.source, (Term((reading,)),)),), (reading,))

    def readings(self) -> Iterator[Reading]:
        return (reading for formula in self.formulas for term in formula.terms for reading in term.readings)

    def defaulted(self) -> Count:
        return Count(self.formulas, (), self.sums) if self.bare else self

    def negated(self) -> Count:
        flipped = (f._replace(terms=tuple(t._replace(sign=-t.sign) for t in f.terms)) for f in self.formulas)
        return Count(tuple(flipped), (), self.sums)

    def optional(self) -> Count:
        marked = (f._replace(terms=tuple(t._replace(optional=True) for t in f.terms)) for f in self.formulas)
        return Count(tuple(marked), self.bare, self.sums)

    def times(self, rate: Rate) -> Count:
        def scaled(term: Term) -> Term:
            old = term.rate or Rate()
            return term._replace(rate=Rate(old.scale * rate.scale, old.factors + rate.factors))

        return Count(tuple(f._replace(terms=tuple(map(scaled, f.terms))) for f in self.formulas), (), self.sums)

    @property
    def is_free(self) -> bool:
        """Every term is priced at nothing."""
        return all(term.rate and not term.rate.scale for formula in self.formulas for term in formula.terms)

    @property
    def is_mixed(self) -> bool:
        """A cache or thinking count comes from an object of its own, so no one source's formula tells the whole."""
        return len(self.formulas) > 1 and any(all(term.role in _EXTRA_ROLES for term in f.terms) for f in self.formulas)


def note_tested(value: Value) -> None:
    value = known(value)
    if isinstance(value, Object):
        value.tested = True
    elif type(value) is Count:
        for reading in value.bare:
            reading.source.tested.add((reading.holder, reading.field))


def _by_source(count: Count) -> dict[Source, list[Formula]]:
    grouped: dict[Source, list[Formula]] = {}
    for formula in count.formulas:
        grouped.setdefault(formula.source, []).append(formula)
    return grouped


def _limited(grouped: dict[Source, list[Formula]]) -> list[list[Formula]]:
    """Of too many sources, those that one line of code reads go first: it may serve a dozen hosts."""
    found = list(grouped.values())
    if len(found) > _MAX_SOURCES:
        found = list({formulas[0].terms[0].readings[0].site: formulas for formulas in found}.values())[-_MAX_SOURCES:]
        for source in grouped.keys() - {formulas[0].source for formulas in found}:
            source.crowded_out = True
    return found


def add(counts: list[Count]) -> Count:
    total: dict[Source, list[Formula]] = {}
    for count in counts:
        for source, formulas in _by_source(count).items():
            pairs = product(total.get(source, [Formula(source, ())]), formulas)
            total[source] = _distinct(Formula(source, (a.terms + b.terms)[:_MAX_TERMS]) for a, b in pairs)
    if len(total) > 1:
        # The code adds the cache counts. If the record from one source lacks them, the fault is where that was made.
        cache_terms = (count for count in counts if all(reading.role in CACHE_ROLES for reading in count.readings()))
        whole = {formula.source: total[formula.source] for count in cache_terms for formula in count.formulas}
        if any(term.role is Role.INPUT for formulas in whole.values() for term in formulas[0].terms):
            total = {source: found for source, found in total.items() if source in whole or _has_cache(found[0])}
    return Count(tuple(formula for formulas in _limited(total) for formula in formulas))


def _has_cache(formula: Formula) -> bool:
    return any(term.role in CACHE_ROLES for term in formula.terms)


def either(counts: list[Count]) -> Count:
    """A count that is one of these."""
    if len(counts) == 1:
        return counts[0]
    grouped = _by_source(Count(tuple(formula for count in counts for formula in count.formulas)))
    return Count(
        tuple(formula for formulas in _limited(grouped) for formula in _distinct(formulas)),
        tuple(dict.fromkeys(reading for count in counts for reading in count.bare)),
        tuple(dict.fromkeys(made for count in counts for made in count.sums)),
    )


def _distinct(formulas: Iterable[Formula]) -> list[Formula]:
    """Fold each formula into a fuller one: `if cached: total += cached` is right on both paths."""
    kept: list[Formula] = []
    for formula in sorted(dict.fromkeys(formulas), key=lambda formula: -len(formula.terms)):
        for index, fuller in enumerate(kept):
            if merged := _folded(formula, fuller):
                kept[index] = merged
                break
        else:
            kept.append(formula)
    return kept[:_MAX_FORMULAS]


def _folded(formula: Formula, fuller: Formula) -> Formula | None:
    terms, free = list(fuller.terms), list(range(len(fuller.terms)))
    for term in formula.terms:
        shape = (term.role, term.sign, term.rate is None)
        alike = [i for i in free if (terms[i].role, terms[i].sign, terms[i].rate is None) == shape]
        if not alike:
            return None
        index = next((i for i in alike if terms[i] == term), alike[0])
        free.remove(index)
        readings = tuple(dict.fromkeys(terms[index].readings + term.readings))
        terms[index] = terms[index]._replace(readings=readings, optional=terms[index].optional or term.optional)
    for index in free:
        terms[index] = terms[index]._replace(optional=True)
    return fuller._replace(terms=tuple(terms))
