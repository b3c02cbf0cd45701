"""Whose usage is it? Decided for each object, once all that the code does with it has been seen."""

import os
import re
from typing import NamedTuple

from lint_usage.analysis import classes
from lint_usage.analysis.counts import CACHE_ROLES, Source
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.surroundings import (
    may_be_own_dict,
    named_around,
    named_by_branches,
    named_nearby,
    provider_named,
)
from lint_usage.analysis.usage import inherited_dialect, is_usage
from lint_usage.analysis.values import Class, Object, label
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import (
    AGENT_TRACE_KEY,
    DIALECTS,
    MODEL_DEPENDENT_MODULES,
    MODEL_DEPENDENT_PLACES,
    ROLES,
    UNCACHED_ON_BEDROCK,
    Dialect,
    Role,
    guess_role,
    is_within,
)
from lint_usage.source.parsing import Site
from lint_usage.source.traits import Traits

_HOLDS_USAGE = re.compile(r"usage|metric|token", re.IGNORECASE)
_MAIN = [dialect for dialect in DIALECTS.values() if dialect.by_names]


class Attribution(NamedTuple):
    dialect: Dialect
    confidence: Confidence
    #: What shows the dialect, if it is a place in the code.
    evidence: Site | None = None
    #: It is known by origin, so a field that the dialect lacks is a mistake and not a clue.
    by_origin: bool = False
    #: The code tries several dialects in turn, and this is one of them.
    one_of_several: bool = False


def attribute(m: Machine, traits: Traits, source: Source) -> list[Attribution]:
    """The dialects under which a source is to be judged. None at all if it is unknown, or the project's own."""
    if source.probed or _has_no_cache(m, source):
        return []
    found = _by_evidence(m, traits, source)
    return [one._replace(confidence=Confidence.LOW) if _is_uncached(source, one.dialect) else one for one in found]


def _is_uncached(source: Source, dialect: Dialect) -> bool:
    if dialect.vendor != "bedrock":
        return False
    piece, steps = source.frame.piece, source.holder.steps()
    is_trace = AGENT_TRACE_KEY in piece.file.text and not any(link.api for link in source.holder.lineage())
    is_trace &= "metadata" in steps or "agent" in piece.name
    names = (os.path.basename(piece.file.path), piece.qualified_name, *steps)
    return is_trace or any(map(UNCACHED_ON_BEDROCK.search, names))


def _by_evidence(m: Machine, traits: Traits, source: Source) -> list[Attribution]:
    if found := _by_origin(source):
        return [Attribution(_variant(found[0], source.names), Confidence.HIGH, found[1], by_origin=True)]
    guessed = _by_names(m, traits, source)
    if guessed and traits.is_test(source.frame.piece.file.path):
        # In a test, usage of no known origin is nearly always made up.
        return [one._replace(confidence=Confidence.LOW) for one in guessed]
    return [one for one in guessed if not _is_only_a_spelling(m, traits, source, one.dialect)]


def _is_only_a_spelling(m: Machine, traits: Traits, source: Source, dialect: Dialect) -> bool:
    """`inputTokens` is tried beside other names for the input, in a project that has nothing to do with Bedrock."""
    own, others = source.names & dialect.fields.keys(), source.names - dialect.fields.keys()
    if dialect.name != "bedrock" or Role.INPUT not in map(guess_role, others) or traits.mentions_bedrock:
        return False
    is_for_another = any(not one.exclusive for one in named_nearby(m, traits, source))
    return is_for_another or all(ROLES[name] not in CACHE_ROLES for name in own)


def _has_no_cache(m: Machine, source: Source) -> bool:
    """A count made ahead of a request, or the usage of an embedding, which has no output either."""
    if any(link.name == "count_tokens" for link in source.holder.lineage()):
        return True
    if any(reading.role is Role.OUTPUT for reading in source.readings):
        return False
    pieces = (frame.piece for frame in source.frame.chain())
    places = (f"{os.path.relpath(piece.file.path, m.project.root)} {piece.qualified_name}" for piece in pieces)
    return "count_tokens" in source.frame.piece.name or any("embed" in place.lower() for place in places)


def _by_names(m: Machine, traits: Traits, source: Source) -> list[Attribution]:
    holder, names = source.holder, source.names
    if _depends_on_model(traits, source):
        return []
    if not holder.name and all(reading.through_helper for reading in source.readings):
        return []  # Each name that a helper tries on an unknown value gets an object of its own, and so says nothing.
    if holder.cls and not _is_wire_class(m, holder.cls, names):
        return []
    if not names <= ROLES.keys() and not is_usage(holder):
        return []
    wire_names = names & ROLES.keys()
    fitting = [dialect for dialect in DIALECTS.values() if wire_names <= dialect.fields.keys()]
    if not fitting:
        return [] if _uses_own_names(names) else _each_dialect(m, traits, source, wire_names)
    if not fitting[0].by_names or _uses_own_names(names):
        return []
    if fitting[0].name == "bedrock-metrics" and not _HOLDS_USAGE.search(holder.name):
        # AWS uses these names for job statistics too, where there are no cache counts to read.
        return [Attribution(fitting[0], Confidence.LOW)]
    is_langchain_total = holder.name == "usage_metadata" and wire_names == {"total_tokens"}
    if "input_tokens" not in wire_names and "output_tokens" not in wire_names and not is_langchain_total:
        named = named_nearby(m, traits, source) if fitting[0].vendor == "openai" else []
        above = {link.name for link in holder.lineage()[1:]} - {"usage"}
        shown = (one for one in fitting if (one in named and one.name == "xai") or not above.isdisjoint(one.found_at))
        dialect = next(shown, fitting[0])
        # Outside LiteLLM, `prompt_tokens` beside Anthropic's cache names is a project's own exclusive count.
        is_own = dialect.name == "litellm" and not traits.uses_litellm and not any("." in name for name in names)
        if is_own and DIALECTS["deepseek"] in fitting:
            return [Attribution(DIALECTS["deepseek"], Confidence.HIGH)]
        return [] if is_own else [Attribution(dialect, Confidence.HIGH)]
    if len({dialect.exclusive for dialect in fitting}) == 1 and len(fitting) <= 2:
        is_own = fitting[0].exclusive and may_be_own_dict(source) and traits.widens_input_tokens
        return [Attribution(fitting[0], Confidence.LOW if is_own else Confidence.HIGH)]
    return _by_surroundings(m, traits, source)


def _uses_own_names(names: set[str]) -> bool:
    """Whether a cache count or the output is read only by a name that goes with none of the input counts read."""
    in_play = [one for one in DIALECTS.values() if one.path(Role.INPUT) in names] or DIALECTS.values()
    fitting = {name for name in names if any(name in one.fields for one in in_play)}
    odd_roles = {guess_role(name) for name in names - fitting if "cache" in name.lower() or name not in ROLES}
    return not odd_roles & {*CACHE_ROLES, Role.OUTPUT} <= {ROLES[name] for name in fitting}


def _by_origin(source: Source) -> tuple[Dialect, Site | None] | None:
    for claim in reversed(source.claims):
        narrowed = claim.other
        is_about_it = claim.kind == "instance" and any(link is claim.subject for link in source.holder.lineage())
        if is_about_it and claim.holds and isinstance(narrowed, Object) and narrowed.dialect:
            return narrowed.dialect, narrowed.evidence
    found = inherited_dialect(source.holder) or _by_place(source.holder)
    is_guess = source.stream is not None and not source.stream.certain
    # A handler for several providers is run against Anthropic's events, and its other branches read other names.
    return None if found and is_guess and source.names and source.names.isdisjoint(found[0].fields) else found


def _by_place(holder: Object) -> tuple[Dialect, Site | None] | None:
    """The key that it is found under, if that is a provider's own and bears its name."""
    named = {dialect.vendor for dialect in provider_named(holder.name)}
    return next(((d, holder.site) for d in DIALECTS.values() if d.vendor in named and holder.name in d.found_at), None)


def _variant(dialect: Dialect, names: set[str]) -> Dialect:
    """An OpenAI client may be talking to LiteLLM or DeepSeek, and then gets their extra fields."""
    family = (dialect, *(other for other in DIALECTS.values() if other.variant_of == dialect.name))
    return max(family, key=lambda member: len(names & member.fields.keys()) if member.vendor == "openai" else 0)


def _depends_on_model(traits: Traits, source: Source) -> bool:
    holder = source.holder
    lineage = holder.lineage()
    if any(is_within(link.qualified, MODEL_DEPENDENT_MODULES) for link in lineage):
        return True
    if holder.name == MODEL_DEPENDENT_PLACES[0]:
        return True
    is_camel_case = "inputTokens" in source.names and not any(link.api for link in lineage)
    piece = source.frame.piece
    is_for_bedrock = DIALECTS["bedrock"] in provider_named(piece.qualified_name)
    return is_camel_case and not is_for_bedrock and traits.uses_strands(piece.file.path)


def _is_wire_class(m: Machine, cls: Class, names: set[str]) -> bool:
    """Whether a class of the project only mirrors a provider's format, so that its field names can be believed."""
    piece = cls.piece
    if any(name.startswith("prompt_tokens_details.") for name in names):
        return True
    if any(name in member.text for member in piece.definitions.values() for name in names):
        return False
    named_for_provider = bool(provider_named(piece.name))
    is_typed_dict = any(label(base) == "TypedDict" for base in classes.bases(m, piece))
    constructed = m.project.users.constructing(piece)
    declared = set(classes.field_names(m, piece))
    return (
        names <= declared
        and ((named_for_provider and is_typed_dict) or not constructed)
        and len(declared & ROLES.keys()) > 2
    )


def _each_dialect(m: Machine, traits: Traits, source: Source, names: set[str]) -> list[Attribution]:
    """A reader that tries several dialects is judged for each one that a name or an import singles out."""
    chosen: dict[str, Dialect] = {}
    for dialect in _MAIN:
        input_names = {name for name in names if name in dialect.fields and ROLES[name] is Role.INPUT}
        if not input_names or dialect.variant_of not in (None, "gemini") or input_names <= chosen.keys():
            continue
        rivals = [one for one in _MAIN if one.exclusive != dialect.exclusive and input_names <= one.fields.keys()]
        telling = names & dialect.fields.keys() - {name for rival in rivals for name in rival.fields}
        # Gateways borrow Anthropic's name for cache writes, so by itself it tells nothing.
        is_told = any(ROLES[name] is not Role.WRITE for name in telling)
        # A gateway with inclusive counts may have both of Anthropic's names beside its own.
        is_told &= not dialect.exclusive or not any(_is_read_whole(one, names) for one in named_around(m, source))
        if _is_never_reached(m, source, dialect, names):
            continue
        is_named = dialect in named_by_branches(source) or dialect in named_nearby(m, traits, source)
        if "input_tokens" not in input_names or is_told or is_named:
            chosen |= dict.fromkeys(input_names, dialect)
    return [Attribution(dialect, Confidence.MEDIUM, one_of_several=True) for dialect in dict.fromkeys(chosen.values())]


def _is_never_reached(m: Machine, source: Source, dialect: Dialect, names: set[str]) -> bool:
    """Whether a reader only lists a dialect's names among its aliases."""
    if dialect.exclusive:
        own = names & dialect.fields.keys()
        return any(own < names & other.fields.keys() for other in _MAIN if other.exclusive)
    if dialect.vendor != "google":
        return False
    # Whoever gave the thinking a name of their own has normalised the counts already.
    is_normalised = Role.THINKING in map(guess_role, source.names - names)
    named = named_by_branches(source, dialect.path(Role.OUTPUT)) or named_around(m, source)
    is_for_another = any(one.vendor in ("openai", "other") for one in named)
    return is_normalised or (is_for_another and "completion_tokens" in names)


def _is_read_whole(dialect: Dialect, names: set[str]) -> bool:
    """Whether the inclusive input count and the cache reads of a dialect are both among the names."""
    return not dialect.exclusive and {Role.INPUT, Role.READ} <= {ROLES[name] for name in names & dialect.fields.keys()}


def _by_surroundings(m: Machine, traits: Traits, source: Source) -> list[Attribution]:
    """`input_tokens` is exclusive at Anthropic and inclusive nearly everywhere else."""
    holder, anthropic = source.holder, DIALECTS["anthropic"]
    looks_like_usage = is_usage(holder) and ("usage" in holder.name.lower() or holder.is_usage)
    if holder.name == "usage_metadata":
        return [Attribution(DIALECTS["langchain"], Confidence.MEDIUM)]
    if holder.foreign:
        return []
    # The total may be what another provider's branch reads.
    if len(branches := named_by_branches(source)) > 1 or (branches and "total_tokens" in source.names):
        return [Attribution(dialect, Confidence.MEDIUM, one_of_several=True) for dialect in branches]
    if (named := named_nearby(m, traits, source)) and (looks_like_usage or provider_named(holder.name)):
        fitting = next((dialect for dialect in named if "input_tokens" in dialect.fields), None)
        return [Attribution(fitting, Confidence.MEDIUM)] if fitting else []
    if "total_tokens" in source.names:
        return []
    if looks_like_usage and not traits.uses_inclusive_library and not traits.fills_input_tokens:
        return [Attribution(anthropic, Confidence.MEDIUM)]
    return [Attribution(anthropic, Confidence.LOW)]
