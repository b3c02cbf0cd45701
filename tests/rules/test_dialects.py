"""Whose usage is it? The same sum is short for one provider and right for the next."""

from snippets import confidences, continued, each, joined

SHORT_TOTAL = "return usage.input_tokens + usage.output_tokens  # expect: LU101"
SHORT_KEYED_TOTAL = 'return usage["input_tokens"] + usage["output_tokens"]  # expect: LU101'
# With an inclusive library in the project, a name alone no longer points to Anthropic.
BOTH_SDKS = "import anthropic\nimport openai\n"


@each(
    direct="usage = anthropic.Anthropic().messages.create(**request).usage",
    bedrock_client="usage = anthropic.AnthropicBedrock().messages.create(**request).usage",
    vertex_client="usage = (await anthropic.AsyncAnthropicVertex().messages.create(**request)).usage",
    foundry_client="usage = anthropic.AnthropicFoundry().messages.create(**request).usage",
    passed_client='usage = client.messages.create(model="m", messages=request).usage',
    beta='usage = client.beta.messages.create(model="m", **request).usage',
    parse='usage = client.messages.parse(model="m", **request).usage',
    options='usage = client.with_options(timeout=5).messages.create(model="m", **request).usage',
    raw_response='usage = client.messages.with_raw_response.create(model="m", **request).parse().usage',
    final_message="""
        with client.messages.stream(model="m", **request) as stream:
            usage = stream.get_final_message().usage
    """,
    async_final_message="""
        async with client.messages.stream(model="m", **request) as stream:
            async for text in stream.text_stream:
                print(text)
            final = await stream.get_final_message()
        usage = final.usage
    """,
    tool_runner='usage = client.beta.messages.tool_runner(model="m", **request).until_done().usage',
    thread='usage = (await asyncio.to_thread(client.messages.create, model="m", messages=request)).usage',
    executor="""
        loop = asyncio.get_running_loop()
        reply = await loop.run_in_executor(None, lambda: client.messages.create(model="m", messages=request))
        usage = reply.usage
    """,
    timeout='usage = (await asyncio.wait_for(client.messages.create(model="m", **request), 30)).usage',
    partial="""
        send = functools.partial(client.messages.create, model="m", max_tokens=100)
        usage = send(messages=request).usage
    """,
    aliased_method="""
        create = client.messages.create
        usage = create(model="m", messages=request).usage
    """,
    retried="""
        for attempt in range(3):
            try:
                reply = client.messages.create(model="m", **request)
                break
            except anthropic.RateLimitError:
                continue
        else:
            raise RuntimeError("gave up")
        usage = reply.usage
    """,
    cast='usage = typing.cast("anthropic.types.Message", request).usage',
    annotated_local="usage: anthropic.types.Usage = request.spent",
    narrowed="""
        if not isinstance(request, anthropic.types.Message):
            return 0
        usage = request.usage
    """,
    validated="usage = anthropic.types.Message.model_validate(request).usage",
)
def test_anthropic_usage_is_known_by_where_it_comes_from(project, body):
    start = BOTH_SDKS + "import asyncio, functools, typing\n\nasync def spent(client, request):"
    (finding,) = project.expect(continued(continued(start, body).rstrip() + "\n    pass", SHORT_TOTAL))
    assert finding["confidence"] == "high"


@each(
    batch_results="""
        def spent(client, batch_id):
            total = 0
            for item in client.messages.batches.results(batch_id):
                if item.result.type == "succeeded":
                    usage = item.result.message.usage
                    total += usage.input_tokens + usage.output_tokens  # expect: LU101
            return total
    """,
    gathered="""
        import asyncio

        async def spent(client, prompts):
            replies = await asyncio.gather(*(client.messages.create(model="m", messages=p) for p in prompts))
            return sum(r.usage.input_tokens + r.usage.output_tokens for r in replies)  # expect: LU101
    """,
    annotated_list="""
        def spent(replies: list[anthropic.types.Message]):
            return sum(r.usage.input_tokens + r.usage.output_tokens for r in replies)  # expect: LU101
    """,
    type_checking_import="""
        from typing import TYPE_CHECKING, Optional

        if TYPE_CHECKING:
            from anthropic.types.beta import BetaUsage

        def spent(usage: "Optional[BetaUsage]"):
            return usage.input_tokens + usage.output_tokens if usage else 0  # expect: LU101
    """,
    requests="""
        import requests

        URL = "https://api.anthropic.com/v1/messages"

        def spent(payload):
            usage = requests.post(URL, json=payload, timeout=60).json().get("usage", {})
            return usage.get("input_tokens", 0) + usage.get("output_tokens", 0)  # expect: LU101
    """,
    aiohttp="""
        async def spent(session, base, payload):
            async with session.post(f"{base}/v1/messages", json=payload) as response:
                data = await response.json()
            return data["usage"]["input_tokens"] + data["usage"]["output_tokens"]  # expect: LU101
    """,
    urllib="""
        import json, urllib.request

        def spent(payload):
            request = urllib.request.Request("https://api.anthropic.com/v1/messages", data=payload)
            with urllib.request.urlopen(request) as response:
                usage = json.loads(response.read())["usage"]
            return usage["input_tokens"] + usage["output_tokens"]  # expect: LU101
    """,
    agent_sdk_result="""
        from claude_agent_sdk import ResultMessage, query

        async def spent(prompt):
            async for message in query(prompt=prompt):
                if isinstance(message, ResultMessage):
                    usage = message.usage or {}
                    return usage.get("input_tokens", 0) + usage.get("output_tokens", 0)  # expect: LU101
    """,
    agent_sdk_per_model="""
        from claude_agent_sdk import ResultMessage

        def spent(result: ResultMessage):
            return sum(u["inputTokens"] + u["outputTokens"] for u in result.model_usage.values())  # expect: LU101
    """,
    converse="""
        def spent(runtime, messages):
            usage = runtime.converse(modelId="m", messages=messages)["usage"]
            return usage["inputTokens"] + usage["outputTokens"]  # expect: LU101
    """,
    converse_stream="""
        def spent(runtime, messages):
            for event in runtime.converse_stream(modelId="m", messages=messages)["stream"]:
                if "metadata" in event:
                    usage = event["metadata"].get("usage", {})
                    return usage.get("inputTokens", 0) + usage.get("outputTokens", 0)  # expect: LU101
    """,
    invoke_model_body="""
        import json

        def spent(runtime, messages):
            body = json.dumps({"anthropic_version": "bedrock-2023-05-31", "messages": messages})
            usage = json.loads(runtime.invoke_model(modelId="m", body=body)["body"].read())["usage"]
            return usage["input_tokens"] + usage["output_tokens"]  # expect: LU101
    """,
    invoke_model_headers="""
        def spent(runtime, body):
            headers = runtime.invoke_model(modelId="m", body=body)["ResponseMetadata"]["HTTPHeaders"]
            asked = int(headers["x-amzn-bedrock-input-token-count"])
            return asked + int(headers["x-amzn-bedrock-output-token-count"])  # expect: LU101
    """,
    invocation_metrics="""
        def spent(chunk):
            metrics = chunk["amazon-bedrock-invocationMetrics"]
            return metrics["inputTokenCount"] + metrics["outputTokenCount"]  # expect: LU101
    """,
    langchain_raw_anthropic="""
        from langchain_anthropic import ChatAnthropic

        def spent(question):
            usage = ChatAnthropic(model="m").invoke(question).response_metadata["usage"]
            return usage["input_tokens"] + usage["output_tokens"]  # expect: LU101
    """,
    wire_names="""
        def spent(counts):
            return counts.input_tokens + (counts.cache_read_input_tokens or 0) + counts.output_tokens  # expect: LU101
    """,
    named_branch="""
        def spent(provider, reply):
            if provider == "anthropic":
                return reply.usage.input_tokens + reply.usage.output_tokens  # expect: LU101
            elif provider == "openai":
                return reply.usage.input_tokens + reply.usage.output_tokens
    """,
    matched_enum="""
        def spent(provider, reply):
            match provider:
                case Provider.OPENAI:
                    return reply.usage.input_tokens + reply.usage.output_tokens
                case Provider.CLAUDE:
                    return reply.usage.input_tokens + reply.usage.output_tokens  # expect: LU101
    """,
    named_classes="""
        class ClaudeBackend:
            def spent(self, reply):
                return reply.usage.input_tokens + reply.usage.output_tokens  # expect: LU101

        class OpenAIBackend:
            def spent(self, reply):
                return reply.usage.input_tokens + reply.usage.output_tokens

        class CohereBackend:
            def spent(self, reply):
                return reply.usage.input_tokens + reply.usage.output_tokens
    """,
    two_objects_in_one_function="""
        def compare(claude, gpt, messages):
            first = claude.messages.create(model="m", messages=messages).usage
            second = gpt.responses.create(model="m", input=messages).usage
            left = first.input_tokens + first.output_tokens  # expect: LU101
            right = second.input_tokens + second.output_tokens
            return left, right
    """,
    inherited_call="""
        class Base:
            def send(self, messages):
                return self.client.messages.create(model=self.model, messages=messages)

        class Meter(Base):
            def spent(self, messages):
                usage = super().send(messages).usage
                return usage.input_tokens + usage.output_tokens  # expect: LU101
    """,
    stored_on_self="""
        class Chat:
            def send(self, messages):
                self.last = self.client.messages.create(model=self.model, messages=messages)

            @property
            def spent(self):
                return self.last.usage.input_tokens + self.last.usage.output_tokens  # expect: LU101
    """,
    kept_in_a_list="""
        class Chat:
            def __init__(self):
                self.seen = []

            def send(self, messages):
                self.seen.append(self.client.messages.create(model=self.model, messages=messages).usage)

            def spent(self):
                return sum(u.input_tokens + u.output_tokens for u in self.seen)  # expect: LU101
    """,
)
def test_an_exclusive_count_makes_a_short_total(project, body):
    project.expect(joined(BOTH_SDKS, body))


@each(
    chat="""
        def spent(client, messages):
            usage = client.chat.completions.create(model="m", messages=messages).usage
            return usage.prompt_tokens + usage.completion_tokens
    """,
    responses="""
        def spent(client, text):
            usage = client.responses.create(model="m", input=text).usage
            return usage.input_tokens + usage.output_tokens
    """,
    responses_stream="""
        def spent(events):
            for event in events:
                if event.type == "response.completed":
                    return event.response.usage.input_tokens + event.response.usage.output_tokens
    """,
    responses_over_http="""
        def spent(http, payload):
            usage = http.post("https://api.openai.com/v1/responses", json=payload).json()["usage"]
            return usage["input_tokens"] + usage["output_tokens"]
    """,
    agents_sdk="""
        from agents import Runner

        async def spent(claude_agent, text):
            usage = (await Runner.run(claude_agent, text)).context_wrapper.usage
            return usage.input_tokens + usage.output_tokens
    """,
    litellm="""
        from litellm import acompletion

        async def spent_on_claude(messages):
            usage = (await acompletion(model="claude-sonnet-4-5", messages=messages))["usage"]
            return usage["prompt_tokens"] + usage["completion_tokens"]
    """,
    langchain="""
        from langchain_anthropic import ChatAnthropic

        def spent(question):
            usage = ChatAnthropic(model="m").invoke(question).usage_metadata
            return usage["input_tokens"] + usage["output_tokens"]
    """,
    pydantic_ai="""
        from pydantic_ai import Agent

        agent = Agent("anthropic:claude-sonnet-4-5")

        def spent_on_claude(question):
            usage = agent.run_sync(question).usage()
            return usage.input_tokens + usage.output_tokens
    """,
    strands="""
        from strands import Agent

        def spent(question):
            usage = Agent()(question).metrics.accumulated_usage
            return usage["inputTokens"] + usage["outputTokens"]
    """,
    agno="""
        from agno.agent import Agent

        def spent(agent: Agent, question):
            metrics = agent.run(question).metrics
            return metrics.input_tokens + metrics.output_tokens
    """,
    cohere="""
        import cohere

        def spent(messages):
            usage = cohere.ClientV2().chat(model="m", messages=messages).usage.tokens
            return usage.input_tokens + usage.output_tokens
    """,
    bare_numbers="def claude_total(input_tokens, output_tokens):\n    return input_tokens + output_tokens",
    third_party_type="""
        from vendor.metering import Usage

        def claude_total(usage: Usage):
            return usage.input_tokens + usage.output_tokens
    """,
    two_providers_in_the_name="""
        def openai_or_anthropic_total(usage):
            return usage.input_tokens + usage.output_tokens
    """,
    conversion_target="def to_anthropic(usage):\n    return usage.input_tokens + usage.output_tokens",
    no_evidence="def spent(usage):\n    return usage.input_tokens + usage.output_tokens",
    text_messages="""
        def notify(twilio, number):
            usage = twilio.messages.create(to=number, body="hello").usage
            return usage.input_tokens + usage.output_tokens
    """,
    unknown_term="""
        def spent(reply: anthropic.types.Message, ledger):
            return reply.usage.input_tokens + ledger.extra(reply) + reply.usage.output_tokens
    """,
    checked_against_the_reported_total="""
        def bedrock_prompt_size(usage):
            asked, cached = usage["inputTokens"], usage.get("cacheReadInputTokens", 0)
            if asked + usage["outputTokens"] == usage["totalTokens"]:
                return {"prompt_tokens": asked}
            return {"prompt_tokens": asked + cached + usage.get("cacheWriteInputTokens", 0)}
    """,
)
def test_an_inclusive_or_unknown_count_is_left_alone(project, body):
    project.expect(joined(BOTH_SDKS, body))


def test_a_module_name_decides_when_nothing_nearer_does(project):
    adapter = "def spent(usage):\n    return usage.input_tokens + usage.output_tokens"
    (finding,) = project.expect(BOTH_SDKS, llm__claude=adapter + "  # expect: LU101", llm__openai_backend=adapter)
    assert finding["confidence"] == "medium"


def test_usage_means_anthropic_in_a_project_with_no_inclusive_library(project):
    assert confidences(project, continued("def spent(usage):", SHORT_KEYED_TOTAL), "LU101") == ["medium"]


def test_what_only_looks_like_usage_is_low(project):
    assert confidences(project, continued(BOTH_SDKS + "def spent(usage):", SHORT_TOTAL), "LU101") == ["low"]


def test_a_project_that_fills_the_key_itself_is_not_taken_for_anthropic(project):
    project.expect("""
        def estimate(prompt, answer):
            return {"usage": {"input_tokens": len(prompt) // 4, "output_tokens": len(answer) // 4}}

        def spent(usage):
            return usage["input_tokens"] + usage["output_tokens"]
    """)


@each(
    deepseeks_hits_on_top_of_the_prompt="""
        def price(usage, rates):
            cost = usage.prompt_tokens * rates.miss + usage.prompt_cache_hit_tokens * rates.hit  # expect: LU104
            return cost
    """,
    usage_as_a_method="""
        import pydantic_ai

        def spent(question):
            usage = pydantic_ai.Agent("model").run_sync(question).usage()
            return usage.input_tokens + usage.cache_read_tokens + usage.output_tokens  # expect: LU103
    """,
    langchains_total_as_an_attribute="""
        def spent(model, question):
            return model.invoke(question).usage_metadata.total_tokens  # expect: LU106
    """,
    a_total_in_another_providers_branch="""
        def spent(usage, vendor):
            if vendor == "openai":
                return usage.total_tokens
            if vendor == "anthropic":
                return usage.input_tokens + usage.output_tokens  # expect: LU101
    """,
)
def test_dialects_that_show_in_one_name(project, body):
    project.expect(body)


def test_an_agent_servers_messages_are_not_anthropics(project):
    project.expect("""
        def spent(client, history):
            usage = client.agents.messages.create(agent_id="helper", messages=history).usage
            return usage.prompt_tokens + usage.completion_tokens
    """)
