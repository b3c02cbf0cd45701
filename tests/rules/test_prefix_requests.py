"""Where a changing value lands in a request, however the request is built."""

from snippets import confidences, continued, each

START = """
    import json
    from datetime import datetime
    from pathlib import Path

    RULES = Path("rules.md").read_text()
    MARK = {"type": "ephemeral"}

    def marked(text):
        return {"type": "text", "text": text, "cache_control": MARK}

    def ask(client, history, question):
        text = f"{RULES} It is {datetime.now()}."
"""


def verdicts(project, body):
    return confidences(project, continued(START, body), "LU301")


@each(
    literal='client.messages.create(model="m", system=[{"type": "text", "text": text, "cache_control": MARK}])',
    helper='client.messages.create(model="m", system=[marked(text)], messages=history)',
    earlier_block='client.messages.create(model="m", system=[{"type": "text", "text": text}, marked(RULES)])',
    dict_call='client.messages.create(model="m", system=[dict(type="text", text=text, cache_control=MARK)])',
    param_types="""
        from anthropic.types import CacheControlEphemeralParam, TextBlockParam
        block = TextBlockParam(type="text", text=text, cache_control=CacheControlEphemeralParam(type="ephemeral"))
        client.messages.create(model="m", system=[block])
    """,
    keywords="""
        request = {"model": "m", "messages": history}
        request["system"] = [marked(text)]
        client.messages.create(**request)
    """,
    mutated="""
        blocks = [{"type": "text", "text": text}]
        blocks[-1]["cache_control"] = MARK
        client.messages.create(model="m", system=blocks)
    """,
    mutated_through_an_alias="""
        block = {"type": "text", "text": text}
        blocks = [block]
        if question.cached:
            block.update(cache_control=MARK)
        client.messages.create(model="m", system=blocks)
    """,
    mutated_by_a_helper="""
        def mark_last(request):
            request["system"][-1]["cache_control"] = MARK
        request = {"model": "m", "system": [{"type": "text", "text": text}]}
        mark_last(request)
        client.messages.create(**request)
    """,
    unpacked="""
        block = {"type": "text", "text": text}
        client.messages.create(model="m", system=[{**block, "cache_control": MARK}])
    """,
    inserted_first="""
        blocks = [marked(RULES)]
        blocks.insert(0, {"type": "text", "text": text})
        client.messages.create(model="m", system=blocks)
    """,
    comprehension='client.messages.create(model="m", system=[marked(part) for part in (RULES, text)])',
    top_level='client.messages.create(model="m", system=text, messages=history, cache_control=MARK)',
    top_level_in_extra_body='client.messages.create(model="m", system=text, extra_body={"cache_control": MARK})',
    later_message="""
        client.messages.create(model="m", messages=[*history, {"role": "user", "content": [marked(question)]}], system=text)
    """,
    history_mutated="""
        history[-1]["content"][-1]["cache_control"] = MARK
        client.messages.create(model="m", system=text, messages=history)
    """,
    tool_before_the_system="""
        client.messages.create(model="m", system=[marked(RULES)], tools=[{"name": "search", "description": text}])
    """,
    marked_document="""
        content = [marked(text), {"type": "text", "text": question}]
        client.messages.create(model="m", messages=[{"role": "user", "content": content}])
    """,
    raw_response='client.messages.with_raw_response.create(model="m", system=[marked(text)])',
    stream='with client.beta.messages.stream(model="m", system=[marked(text)]) as stream:\n    stream.until_done()',
    batch="""
        params = {"model": "m", "system": [marked(text)], "messages": history}
        client.messages.batches.create(requests=[{"custom_id": "a", "params": params}])
    """,
    http='client.post("https://api.anthropic.com/v1/messages", json={"messages": [], "system": [marked(text)]})',
    http_with_a_dumped_body="""
        client.post("https://api.anthropic.com/v1/messages", data=json.dumps({"messages": [], "system": [marked(text)]}))
    """,
    converse='client.converse(modelId="m", system=[{"text": text}, {"cachePoint": {"type": "default"}}])',
    converse_tools="""
        tools = [{"toolSpec": {"name": "search", "description": text}}, {"cachePoint": {"type": "default"}}]
        client.converse_stream(modelId="m", messages=history, toolConfig={"tools": tools})
    """,
    invoke_model='client.invoke_model(modelId="m", body=json.dumps({"system": [marked(text)], "messages": history}))',
    agent_sdk="from claude_agent_sdk import ClaudeAgentOptions\nreturn ClaudeAgentOptions(system_prompt=text)",
    agent_sdk_preset="""
        from claude_agent_sdk import ClaudeAgentOptions
        return ClaudeAgentOptions(system_prompt={"type": "preset", "preset": "claude_code", "append": text})
    """,
    openai_breakpoint="""
        part = {"type": "text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}
        client.chat.completions.create(model="m", messages=[{"role": "developer", "content": [part]}, *history])
    """,
    litellm_block='import litellm\nlitellm.completion(model="m", messages=[{"role": "system", "content": [marked(text)]}])',
    litellm_injection="""
        from litellm import completion
        points = [{"location": "message", "role": "system"}]
        completion(model="m", messages=[{"role": "system", "content": text}], cache_control_injection_points=points)
    """,
    langchain_block="from langchain_core.messages import SystemMessage\nclient.invoke([SystemMessage([marked(text)])])",
    langchain_keyword="""
        from langchain_core.messages import SystemMessage
        client.invoke([SystemMessage(content=text), *history], cache_control=MARK)
    """,
    langchain_middleware="""
        from langchain.agents import create_agent
        from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
        return create_agent(client, system_prompt=text, middleware=[AnthropicPromptCachingMiddleware()])
    """,
    langchain_cache_point="""
        from langchain_aws import ChatBedrockConverse
        from langchain_core.messages import SystemMessage
        client.invoke([SystemMessage([{"type": "text", "text": text}, ChatBedrockConverse.create_cache_point()])])
    """,
    pydantic_ai_settings="""
        from pydantic_ai import Agent
        from pydantic_ai.models.anthropic import AnthropicModelSettings
        return Agent("m", instructions=text, model_settings=AnthropicModelSettings(anthropic_cache_instructions=True))
    """,
    pydantic_ai_dict="""
        from pydantic_ai import Agent
        return Agent("m", system_prompt=text, model_settings={"bedrock_cache_instructions": True})
    """,
    pydantic_ai_cache_point="from pydantic_ai import CachePoint\nclient.run_sync([text, CachePoint(), question])",
    strands="""
        from strands import Agent
        from strands.models import BedrockModel, CacheConfig
        return Agent(model=BedrockModel(cache_config=CacheConfig(strategy="auto")), system_prompt=text)
    """,
    strands_blocks='from strands import Agent\nreturn Agent(system_prompt=[{"text": text}, {"cachePoint": {"type": "default"}}])',
    agno="""
        from agno.agent import Agent
        from agno.models.anthropic import Claude
        return Agent(model=Claude(cache_system_prompt=True), instructions=[RULES, text])
    """,
    agno_description="""
        from agno.agent import Agent
        from agno.models.anthropic import Claude
        return Agent(model=Claude(cache_system_prompt=True), description=text)
    """,
    agno_own_clock="""
        from agno.agent import Agent
        from agno.models.anthropic import Claude
        return Agent(model=Claude(cache_system_prompt=True), add_datetime_to_context=True)
    """,
    agno_block="from agno.models.anthropic import Claude, SystemPromptBlock\nClaude(system_prompt_blocks=[SystemPromptBlock(text=text)])",
)
def test_at_or_before_a_breakpoint_is_high(project, body):
    assert verdicts(project, body) == ["high"]


@each(
    chat='client.chat.completions.create(model="m", messages=[{"role": "system", "content": text}] + history)',
    developer_inserted="""
        history.insert(0, {"role": "developer", "content": text})
        client.chat.completions.create(model="m", messages=history)
    """,
    chat_tool="""
        tools = [{"type": "function", "function": {"name": "search", "description": text}}]
        client.chat.completions.create(model="m", messages=history, tools=tools)
    """,
    responses='client.responses.create(model="m", instructions=text, input=history)',
    gemini="""
        from google.genai import types
        config = types.GenerateContentConfig(system_instruction=text)
        client.models.generate_content(model="m", contents=history, config=config)
    """,
    gemini_dict='client.models.generate_content(model="m", contents=history, config={"system_instruction": text})',
    gemini_legacy='import google.generativeai as genai\nreturn genai.GenerativeModel("m", system_instruction=text)',
    litellm='import litellm\nlitellm.completion(model="m", messages=[{"role": "system", "content": text}, *history])',
    agents_sdk='from agents import Agent\nreturn Agent(name="helper", instructions=text)',
    agents_sdk_callable='from agents import Agent\nreturn Agent(name="helper", instructions=lambda context, agent: text)',
    langchain_pairs="""
        from langchain_core.prompts import ChatPromptTemplate
        return ChatPromptTemplate.from_messages([("system", text), ("human", "{question}")])
    """,
    llama_index="""
        from llama_index.core.llms import ChatMessage, MessageRole
        client.chat([ChatMessage(role=MessageRole.SYSTEM, content=text), *history])
    """,
    by_role='return [{"role": "system", "content": text}, *history]',
    by_keyword="client.run(question, system_prompt=text)",
    by_attribute="client.system_prompt = text",
    switched_off="""
        from pydantic_ai import Agent
        return Agent(client, instructions=text, model_settings={"anthropic_cache_instructions": False})
    """,
)
def test_a_system_prompt_that_may_be_cached_is_medium(project, body):
    assert verdicts(project, body) == ["medium"]


@each(
    anthropic='client.messages.create(model="m", system=text, messages=[{"role": "user", "content": question}])',
    converse='client.converse(modelId="m", system=[{"text": text}], messages=[{"role": "user", "content": question}])',
    short_one_shot="""
        system = {"role": "system", "content": f"Parse the date. It is {datetime.now()}."}
        client.chat.completions.create(model="m", messages=[system, {"role": "user", "content": question}])
    """,
)
def test_a_system_prompt_that_nothing_caches_is_low(project, body):
    assert verdicts(project, body) == ["low"]


@each(
    after_the_breakpoint='client.messages.create(model="m", system=[marked(RULES), {"type": "text", "text": text}])',
    appended_after_marking="""
        blocks = [{"type": "text", "text": RULES}]
        blocks[-1]["cache_control"] = MARK
        blocks.append({"type": "text", "text": text})
        client.messages.create(model="m", system=blocks)
    """,
    first_block_marked="""
        blocks = [{"type": "text", "text": part} for part in (RULES, text)]
        blocks[0]["cache_control"] = MARK
        client.messages.create(model="m", system=blocks)
    """,
    after_a_cache_point="""
        client.converse(modelId="m", system=[{"text": RULES}, {"cachePoint": {"type": "default"}}, {"text": text}])
    """,
    only_the_tools_marked='client.messages.create(model="m", system=text, tools=[{"name": "a", "cache_control": MARK}])',
    newest_turn="""
        client.messages.create(model="m", system=[marked(RULES)], messages=[*history, {"role": "user", "content": text}])
    """,
    newest_turn_with_automatic_caching="""
        history.append({"role": "user", "content": text})
        client.messages.create(model="m", system=RULES, messages=history, cache_control=MARK)
    """,
    mid_conversation_system="""
        turns = [*history, {"role": "user", "content": question}, {"role": "system", "content": text}]
        client.chat.completions.create(model="m", messages=turns)
    """,
    responses_input='client.responses.create(model="m", instructions=RULES, input=text)',
    metadata='client.messages.create(model="m", system=[marked(RULES)], metadata={"user_id": text})',
    logged='print(text)\nclient.messages.create(model="m", system=[marked(RULES)])',
    rebound='text = RULES\nclient.messages.create(model="m", system=[marked(text)])',
    a_local_name='system_prompt = text\nclient.responses.create(model="m", input=[{"role": "user", "content": system_prompt}])',
    http_header='return client.Response(text, headers={"cache_control": "no-store"})',
    http_keyword='client.upload(text=text, cache_control="max-age=60")',
    agno_unmarked_block="""
        from agno.models.anthropic import Claude, SystemPromptBlock
        Claude(system_prompt_blocks=[SystemPromptBlock(text=RULES), SystemPromptBlock(text=text, cache=False)])
    """,
    pydantic_ai_function="""
        from pydantic_ai import Agent
        agent = Agent("m", instructions=RULES, model_settings={"anthropic_cache_instructions": True})

        @agent.instructions
        def now():
            return f"It is {datetime.now()}."
    """,
    tool_body="""
        from langchain_core.tools import tool

        @tool
        def current_time():
            return f"It is {datetime.now()}."
    """,
)
def test_outside_the_prefix_is_silent(project, body):
    assert verdicts(project, body) == []


@each(
    constant='SYSTEM_PROMPT = f"Help. It is {datetime.now()}."  # expect: LU301',
    function='def build_system_prompt(rules):\n    return f"{rules} It is {datetime.now()}."  # expect: LU301',
    decorator='@agent.system_prompt\ndef now():\n    return f"It is {datetime.now()}."  # expect: LU301',
    tool_signature="""
        @agent.tool_plain
        def search(since: str = datetime.now().isoformat()):  # expect: LU301
            return since
    """,
    about_a_prompt="def system_prompt_path():\n    return f'prompt-{datetime.now()}.md'",
    flow_beats_the_name="""
        def build_system_prompt():
            return f"It is {datetime.now()}."

        def ask(client, history):
            client.responses.create(model="m", input=[*history, {"role": "user", "content": build_system_prompt()}])
    """,
)
def test_a_prompt_shows_by_its_name_when_the_request_is_out_of_sight(project, body):
    project.expect(continued("from datetime import datetime\nfrom setup import agent\n", body))


def test_a_value_fixed_for_the_conversation_may_follow_a_system_breakpoint(project):
    project.expect("""
        from datetime import datetime

        class Chat:
            def __init__(self, rules):
                self.system = [
                    {"type": "text", "text": rules, "cache_control": {"type": "ephemeral"}},
                    {"type": "text", "text": f"This chat began at {datetime.now()}."},
                ]

            def ask(self, client, history):
                client.messages.create(model="m", system=self.system, messages=history, cache_control={"type": "ephemeral"})
    """)
