"""Which provider the names around a usage object point to: tests, functions, classes, files and imports."""

import os
import re
from collections.abc import Iterator
from functools import cache

from lint_usage.analysis.counts import Source
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import Claim, Const, Object, known, label
from lint_usage.providers.dialects import (
    DIALECTS,
    RAW_PLACES,
    Dialect,
)
from lint_usage.source.traits import Traits

_CONVERSION_TARGET = re.compile(
    r"(?:(?<![a-z])(?:to|as|into|needs|wants)|To|As)_?[A-Za-z]+|[a-z]+_?(?:[cC]ompat|[sS]tyle|[lL]ike|[cC]onversion)"
)
_NAME_WORDS = re.compile(r"openai|openrouter|litellm|deepseek|genai|[a-z]+")
_DECODERS = ("json", "loads")


def may_be_own_dict(source: Source) -> bool:
    """It is read by key, and is not seen to be decoded from JSON."""
    by_attribute = any("attr" in reading.how for reading in source.readings)
    return not by_attribute and not any(link.name in _DECODERS for link in source.holder.lineage())


@cache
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


def names_target(source: Source, name: str) -> bool:
    """`if wanted == "openai": claude_to_openai(reply)` tests what a reply is to become, and not what it is."""
    converter = source.frame.piece.name
    targets = _CONVERSION_TARGET.findall(converter) if name and provider_named(converter) else ()
    return any(target.lower().endswith(name.lower()) for target in targets)


def _names_tested(source: Source, claims: tuple[Claim, ...]) -> Iterator[str]:
    for claim in reversed(claims):
        if claim.holds and claim.kind in ("equals", "truthy", "has key", "instance"):
            other = known(claim.other)
            name = label(other) if isinstance(other, (Const, Object)) else label(claim.subject)
            yield "" if names_target(source, name) else name


def named_by_branches(source: Source, field: str | None = "input_tokens") -> list[Dialect]:
    """The dialects that the tests around each read of a field name."""
    tested = (_names_tested(source, reading.claims) for reading in source.readings if reading.field == field)
    named = (next(filter(None, map(provider_named, names)), []) for names in tested)
    return list(dict.fromkeys(one for dialects in named for one in dialects if field in one.fields))


def _names_around(m: Machine, source: Source) -> Iterator[str]:
    yield from _names_tested(source, source.claims)
    yield from (link.name for link in source.holder.lineage())
    pieces = [frame.piece for frame in source.frame.chain()]
    # A shared helper's name says less than that of the function which got the object.
    origin = next((link.site.piece for link in reversed(source.holder.lineage()) if link.site), pieces[0])
    for piece in dict.fromkeys((pieces[0], origin)):
        yield piece.name
        yield piece.owner.name if piece.owner else ""
    yield from reversed(os.path.relpath(origin.file.path, m.project.root).removesuffix(".py").split(os.sep))


def named_around(m: Machine, source: Source) -> list[Dialect]:
    return next(filter(None, map(provider_named, _names_around(m, source))), [])


def _is_raw_in_langchain(source: Source) -> bool:
    """OpenAI's is under `token_usage`. As a fallback for `usage_metadata` it is never reached with Claude."""
    holder = source.holder
    if holder.name != "usage" or not holder.parent or holder.parent.name not in RAW_PLACES or not holder.site:
        return False
    return "usage_metadata" not in holder.site.piece.text.partition(holder.parent.name)[0]


def named_nearby(m: Machine, traits: Traits, source: Source) -> list[Dialect]:
    if named := named_around(m, source):
        return named
    if _is_raw_in_langchain(source):
        return [DIALECTS["anthropic"]]
    if may_be_own_dict(source) and traits.fills_input_tokens:
        return []  # Imports say little about a dict in a project that makes such dicts itself.
    imported = m.project.imports.modules(source.frame.piece.file.path)
    found = [dialect for dialect in DIALECTS.values() if not imported.isdisjoint(dialect.modules)]
    return found if len({dialect.exclusive for dialect in found}) == 1 else []
