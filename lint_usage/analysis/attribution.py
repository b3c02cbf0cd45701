"""Whose usage is it? Decided for each object, once all that the code does with it has been seen."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from lint_usage.analysis import classes
from lint_usage.analysis.counts import Source
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.usage import inherited_dialect, is_usage
from lint_usage.analysis.values import Class, Const, Object, known, label
from lint_usage.finding import Confidence
from lint_usage.providers.dialects import (
    DIALECTS,
    MODEL_DEPENDENT_MODULES,
    MODEL_DEPENDENT_PLACES,
    ROLES,
    Dialect,
    is_within,
)
from lint_usage.source.parsing import Site
from lint_usage.source.traits import Traits

_CONVERSION_TARGET = re.compile(r"(?:(?<![a-z])(?:to|as|into)|To|As)_?[A-Za-z]+|[a-z]+_?(?:[cC]ompat|[sS]tyle|[lL]ike)")
_NAME_WORDS = re.compile(r"openai|openrouter|litellm|deepseek|genai|[a-z]+")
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
    holder, names = source.holder, source.names
    if source.probed:
        return []
    if found := _by_origin(source):
        return [Attribution(_variant(found[0], names), Confidence.HIGH, found[1], by_origin=True)]
    if _depends_on_model(m, holder):
        return []
    if holder.cls and not _is_wire_class(m, holder.cls, names):
        return []
    if not names <= ROLES.keys() and not is_usage(holder):
        return []
    wire_names = names & ROLES.keys()
    fitting = [dialect for dialect in DIALECTS.values() if wire_names <= dialect.fields.keys()]
    if not fitting:
        return _each_dialect(m, source, wire_names) if names == wire_names else []
    if not fitting[0].by_names or _uses_own_names(names - wire_names):
        return []
    if "input_tokens" not in wire_names and "output_tokens" not in wire_names:
        named = _named_nearby(m, source) if fitting[0].vendor == "openai" else []
        dialect = next((one for one in fitting if one in named and one.name == "xai"), fitting[0])
        # Outside LiteLLM, `prompt_tokens` beside Anthropic's cache names is a project's own exclusive count.
        is_own = dialect.name == "litellm" and not traits.uses_litellm and not any("." in name for name in names)
        return [] if is_own else [Attribution(dialect, Confidence.HIGH)]
    if len({dialect.exclusive for dialect in fitting}) == 1 and len(fitting) <= 2:
        return [Attribution(fitting[0], Confidence.HIGH)]
    return _by_surroundings(m, traits, source)


def _uses_own_names(names: set[str]) -> bool:
    return any("cache" in name.lower() for name in names)


def _by_origin(source: Source) -> tuple[Dialect, Site | None] | None:
    for claim in reversed(source.claims):
        narrowed = claim.other
        if claim.kind == "instance" and claim.holds and isinstance(narrowed, Object) and narrowed.dialect:
            if claim.subject in source.holder.lineage():
                return narrowed.dialect, narrowed.evidence
    return inherited_dialect(source.holder)


def _variant(dialect: Dialect, names: set[str]) -> Dialect:
    """An OpenAI client may be talking to LiteLLM or DeepSeek, and then gets their extra fields."""
    family = (dialect, *(other for other in DIALECTS.values() if other.variant_of == dialect.name))
    return max(family, key=lambda member: len(names & member.fields.keys()) if member.vendor == "openai" else 0)


def _depends_on_model(m: Machine, holder: Object) -> bool:
    lineage = list(holder.lineage())
    if any(is_within(link.qualified, MODEL_DEPENDENT_MODULES) for link in lineage):
        return True
    if holder.name == MODEL_DEPENDENT_PLACES[0]:
        return True
    imported = m.project.imported_modules(_site(holder, m).piece.file.path)
    uses_framework = any(is_within(name, MODEL_DEPENDENT_MODULES[:1]) for name in imported)
    return (
        uses_framework
        and not any(link.api for link in lineage)
        and holder.source is not None
        and "inputTokens" in holder.source.names
    )


def _site(holder: Object, m: Machine) -> Site:
    assert holder.source
    return holder.source.readings[0].site if holder.source.readings else m.site(holder.site.node)  # type: ignore[union-attr]


def _is_wire_class(m: Machine, cls: Class, names: set[str]) -> bool:
    """Whether a class of the project only mirrors a provider's format, so that its field names can be believed."""
    piece = cls.piece
    if any(name.startswith("prompt_tokens_details.") for name in names):
        return True
    if source_is_self := any(name in member.text for member in piece.definitions.values() for name in names):
        return not source_is_self
    named_for_provider = bool(provider_named(piece.name))
    is_typed_dict = any(label(base) == "TypedDict" for base in classes.bases(m, piece))
    constructed = any(f"{piece.name}(" in user.text for user in m.project.users(piece, piece.name))
    declared = set(classes.field_names(m, piece))
    return (
        names <= declared
        and ((named_for_provider and is_typed_dict) or not constructed)
        and len(declared & ROLES.keys()) > 2
    )


def _each_dialect(m: Machine, source: Source, names: set[str]) -> list[Attribution]:
    """A reader that tries several dialects is judged for each one that a name or an import singles out."""
    chosen: dict[str, Dialect] = {}
    for dialect in _MAIN:
        input_names = {name for name in names if name in dialect.fields and ROLES[name].name == "INPUT"}
        if not input_names or dialect.variant_of not in (None, "gemini") or input_names <= chosen.keys():
            continue
        others = (
            other for other in _MAIN if other.exclusive != dialect.exclusive and input_names <= other.fields.keys()
        )
        telling = names & dialect.fields.keys() - {name for other in others for name in other.fields}
        if "input_tokens" not in input_names or telling or dialect in _named_nearby(m, source):
            chosen |= dict.fromkeys(input_names, dialect)
    return [Attribution(dialect, Confidence.MEDIUM, one_of_several=True) for dialect in dict.fromkeys(chosen.values())]


def provider_named(name: str) -> list[Dialect]:
    """The dialects of the one provider that a name mentions."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _CONVERSION_TARGET.sub(" ", name).replace("OpenAI", " openai "))
    words = set(_NAME_WORDS.findall(spaced.lower().replace("lite llm", "litellm")))
    named = [dialect for dialect in DIALECTS.values() if not words.isdisjoint(dialect.words)]
    vendors = {"anthropic" if dialect.vendor == "bedrock" else dialect.vendor for dialect in named}
    if vendors == {"anthropic"}:
        # Claude on Bedrock answers in Anthropic's own dialect.
        return [*named, DIALECTS["anthropic"]]
    return named if len(vendors) == 1 else []


def _names_around(m: Machine, source: Source) -> Iterator[str]:
    for claim in reversed(source.claims):
        if claim.holds and claim.kind in ("equals", "truthy", "has key", "instance"):
            other = known(claim.other)
            yield label(other) if isinstance(other, Const | Object) else label(claim.subject)
    yield from (link.name for link in source.holder.lineage())
    pieces = [frame.piece for frame in source.frame.chain()]
    # A shared helper's name says less than that of the function which got the object.
    origin = next((link.site.piece for link in reversed(list(source.holder.lineage())) if link.site), pieces[0])
    for piece in dict.fromkeys((pieces[0], origin)):
        yield piece.name
        yield piece.owner.name if piece.owner else ""
    yield from reversed(os.path.relpath(origin.file.path, m.project.root).removesuffix(".py").split(os.sep))


def _named_nearby(m: Machine, source: Source) -> list[Dialect]:
    if named := next(filter(None, map(provider_named, _names_around(m, source))), None):
        return named
    imported = m.project.imported_modules(source.frame.piece.file.path)
    found = [dialect for dialect in DIALECTS.values() if any(is_within(name, dialect.modules) for name in imported)]
    return found if len({dialect.exclusive for dialect in found}) == 1 else []


def _by_surroundings(m: Machine, traits: Traits, source: Source) -> list[Attribution]:
    """`input_tokens` is exclusive at Anthropic and inclusive nearly everywhere else."""
    holder, anthropic = source.holder, DIALECTS["anthropic"]
    looks_like_usage = is_usage(holder) and ("usage" in holder.name.lower() or holder.is_usage)
    if holder.name == "usage_metadata":
        return [Attribution(DIALECTS["langchain"], Confidence.MEDIUM)]
    if (named := _named_nearby(m, source)) and (looks_like_usage or provider_named(holder.name)):
        fitting = next((dialect for dialect in named if "input_tokens" in dialect.fields), None)
        return [Attribution(fitting, Confidence.MEDIUM)] if fitting else []
    if "total_tokens" in source.names:
        return []
    if looks_like_usage and not traits.uses_inclusive_library and not traits.fills_input_tokens:
        return [Attribution(anthropic, Confidence.MEDIUM)]
    return [Attribution(anthropic, Confidence.LOW)]
