"""The provider tables, held against the types of the installed SDKs."""

import inspect
from typing import get_args, get_type_hints

import anthropic.resources
import openai.resources.chat
import openai.resources.responses
import pytest
from anthropic.types import (
    CacheControlEphemeralParam,
    MessageDeltaUsage,
    RawMessageDeltaEvent,
    RawMessageStartEvent,
    Usage,
)
from anthropic.types.beta import BetaMessageDeltaUsage, BetaUsage
from openai.types import CompletionUsage
from openai.types.realtime import RealtimeResponseUsage
from openai.types.responses import ResponseUsage
from pydantic import BaseModel

from lint_usage.providers import apis, caching, streams
from lint_usage.providers.dialects import DIALECTS, dialect_of_type

USAGE_TYPES = pytest.mark.parametrize(
    ("name", "model"),
    [
        ("anthropic", Usage),
        ("anthropic", BetaUsage),
        ("openai-chat", CompletionUsage),
        ("openai-responses", ResponseUsage),
        ("openai-realtime", RealtimeResponseUsage),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
#: Counts that the tables leave out: splits by modality, and the parts of a count that is itself listed.
BREAKDOWNS = ("audio_tokens", "image_tokens", "text_tokens", "ttl_30m_tokens", "ttl_12h_tokens")


def counts_of(model, prefix=""):
    """Each token count's path in an SDK type, and whether the count itself can be None."""
    counts = {}
    for name, field in model.model_fields.items():
        for option in get_args(field.annotation) or (field.annotation,):
            if option is int and name.endswith("tokens"):
                counts[prefix + name] = type(None) in get_args(field.annotation)
            elif inspect.isclass(option) and issubclass(option, BaseModel):
                counts |= counts_of(option, f"{prefix}{name}.")
    return counts


@USAGE_TYPES
def test_every_field_of_the_table_is_in_the_sdk_and_as_optional(name, model):
    counts, fields = counts_of(model), DIALECTS[name].fields
    assert {path: field.optional for path, field in fields.items()} == {path: counts.get(path) for path in fields}


@USAGE_TYPES
def test_every_count_of_the_sdk_is_in_the_table(name, model):
    assert [
        path for path in counts_of(model) if path not in DIALECTS[name].fields and not path.endswith(BREAKDOWNS)
    ] == []


@USAGE_TYPES
def test_the_sdk_type_points_to_its_dialect(name, model):
    assert dialect_of_type(f"{model.__module__}.{model.__name__}") is DIALECTS[name]


@pytest.mark.parametrize("model", [MessageDeltaUsage, BetaMessageDeltaUsage])
def test_a_delta_is_sure_to_carry_only_the_output_count(model):
    counts = counts_of(model)
    assert counts.keys() <= DIALECTS["anthropic"].fields.keys()
    assert [path for path, optional in counts.items() if not optional and "." not in path] == ["output_tokens"]


@pytest.mark.parametrize(
    ("event", "model"), [(streams.START, RawMessageStartEvent), (streams.DELTA, RawMessageDeltaEvent)]
)
def test_stream_events_have_the_shape_that_handlers_are_run_against(event, model):
    assert get_args(model.model_fields["type"].annotation) == (event.type,)
    assert model.__name__.endswith(event.class_suffix)
    assert event.has <= model.model_fields.keys()
    assert event.lacks.isdisjoint(model.model_fields)


def test_the_lifetimes_of_a_breakpoint():
    assert get_args(get_type_hints(CacheControlEphemeralParam)["ttl"]) == caching.TTLS


@pytest.mark.parametrize(
    ("call", "method"),
    [
        ("messages.create", anthropic.resources.Messages.create),
        ("chat.completions.create", openai.resources.chat.Completions.create),
        ("responses.create", openai.resources.responses.Responses.create),
    ],
)
def test_a_request_takes_its_parts_where_the_table_says(call, method):
    api = apis.api_called(call.split("."))
    assert {*api.tools, *api.system, *api.messages} <= inspect.signature(method).parameters.keys()


def test_geminis_interactions_api_has_names_of_its_own(project):
    project.expect("""
        from google.genai.interactions import Usage

        def saved(usage: Usage):
            return (usage.total_cached_tokens or 0), (usage.total_thought_tokens or 0)
    """)
