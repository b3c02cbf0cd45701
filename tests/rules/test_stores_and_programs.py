"""Values that pass through rows, sets and registries, and repositories that hold several programs."""

from snippets import WITH_ANTHROPIC, WITH_BEDROCK, WITH_CHAT, WITH_GEMINI, confidences, continued, each, joined

SENDING = """
    import json, uuid
    from datetime import datetime
    from pathlib import Path

    from clients import client

    def send(text, history):
        block = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        return client.messages.create(model="m", system=[block], messages=history)
"""


@each(
    "source",
    key_of_a_row="""
        class Chat:
            pass

        def resume(session, history):
            return send(session.get(Chat, str(uuid.uuid4())).rules, history)
    """,
    set_merged_into_a_set="""
        def ask(old, new, history):
            topics = set(old)
            topics.update(set(new))
            return send(", ".join(topics), history)  # expect: LU304
    """,
    dict_updated_in_listing_order="""
        def ask(folder, history):
            guides = {}
            for path in Path(folder).glob("*.json"):  # expect: LU304
                guides.update(json.loads(path.read_text()))
            return send(" ".join(guides.values()), history)
    """,
    dict_filled_by_another_method="""
        class Agent:
            def __init__(self):
                self.guides = {}

            def load(self, folder):
                for path in Path(folder).glob("*.md"):  # expect: LU304
                    self.guides[path.stem] = path.read_text()

            def ask(self, history):
                return send(" ".join(self.guides.values()), history)
    """,
    positions_chosen_earlier="""
        def mark(messages, chosen):
            for i, message in enumerate(messages):
                for j, block in enumerate(message["content"]):
                    if (i, j) in chosen:
                        block["cache_control"] = {"type": "ephemeral"}
    """,
    marked_blocks_copied_on_a_second_pass="""
        def mark(messages, chosen):
            marked = []
            for i, message in enumerate(messages):
                blocks = []
                for j, block in enumerate(message["content"]):
                    copy = dict(block)
                    if (i, j) in chosen:
                        copy["cache_control"] = {"type": "ephemeral"}
                    blocks.append(copy)
                marked.append({"role": message["role"], "content": blocks})
            return marked

        def ask(history, chosen):
            return client.messages.create(model="m", messages=mark(mark(history, chosen), chosen))
    """,
    instance_that_absorbs_others="""
        class Cluster:
            def __init__(self):
                self.titles = []

            def absorb(self, other: "Cluster"):
                self.titles.extend(other.titles)

        def ask(cluster: Cluster, history):
            return send(" ".join(cluster.titles), history)
    """,
)
def test_what_reaches_a_prompt_through_a_container(project, source):
    project.expect(joined(SENDING, source))


@each(
    "source",
    total_that_gemini_reports=continued(
        WITH_GEMINI,
        "sink(usage.total_token_count or (usage.prompt_token_count or 0) + (usage.candidates_token_count or 0))",
    ),
    total_that_bedrock_reports=continued(
        WITH_BEDROCK,
        """
        total = usage.get("totalTokens")
        if total is None:
            total = usage["inputTokens"] + usage["outputTokens"]
        sink(total)
        """,
    ),
    default_for_geminis_total="""
        def count(body, meter):
            usage = body["usageMetadata"]
            read, written = usage.get("promptTokenCount", 0), usage.get("candidatesTokenCount", 0)
            meter.total += usage.get("totalTokenCount", read + written)
    """,
    stored_bedrock_row_without_a_total="""
        def count(row):
            usage = row["usage"]
            return usage.get("totalTokens") or usage["inputTokens"] + usage["outputTokens"]  # expect: LU101
    """,
    total_that_anthropic_lacks=continued(
        WITH_ANTHROPIC, "sink(request.get('total') or usage.input_tokens + usage.output_tokens)  # expect: LU101"
    ),
)
def test_a_fallback_sum_counts_only_where_it_is_run(project, source):
    project.expect(source)


@each(
    "source",
    summed_field_by_field="""
        def total(replies):
            read = sum(reply["usage"]["inputTokens"] for reply in replies)
            written = sum(reply["usage"]["outputTokens"] for reply in replies)
            return read + written  # expect: LU101
    """,
    priced_by_a_helper="""
        def estimate_cost(read, written):
            return read * 3e-6 + written * 15e-6  # expect: LU104

        class Meter:
            def __init__(self):
                self.read = self.written = 0

            def spent(self):
                return estimate_cost(self.read, self.written)

            def ask(self, client, request):
                usage = client.messages.create(**request).usage
                self.read += usage.input_tokens
                self.written += usage.output_tokens
    """,
    dropped_after_a_whole_record="""
        def chat(client, request):
            usage = client.messages.create(**request).usage
            return {
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "cache_read_input_tokens": usage.cache_read_input_tokens,
                "cache_creation_input_tokens": usage.cache_creation_input_tokens,
            }

        class Meter:
            def ask(self, client, request):
                counts = chat(client, request)
                self.input_tokens += counts["input_tokens"]  # expect: LU105
                self.output_tokens += counts["output_tokens"]
    """,
    near_miss_under_bedrocks_own_key="""
        def written(chunk):
            metrics = chunk["amazon-bedrock-invocationMetrics"]
            return metrics.get("cacheCreationInputTokenCount", 0) + metrics["inputTokenCount"]  # expect: LU106
    """,
    thinking_in_a_field_beside_it="""
        def normalise(meta, raw, provider):
            result = {"usage": {}}
            if provider == "gemini":
                usage = meta.get("usage") or raw.get("usageMetadata") or {}
                result["usage"]["output_tokens"] = usage.get("candidatesTokenCount") or usage.get("candidates_tokens")
                result["usage"]["reasoning_tokens"] = usage.get("thoughtsTokenCount") or usage.get("thinking_tokens")
            return result
    """,
    two_recorders_in_one_try="""
        def answer(cache, gateway, meter, question):
            try:
                if stored := cache.lookup(question):
                    meter.record_usage(0)
                    return stored
                reply = gateway.generate(question)
                meter.record_usage(reply.tokens)  # expect: LU110
                return reply
            except Exception:
                meter.record_usage(0, failed=True)
                raise
    """,
    other_names_tried_without_a_total=continued(
        WITH_CHAT,
        """
        counts = reply.model_dump()["usage"]
        if counts.get("total_tokens"):
            return counts["total_tokens"]
        return counts.get("input_tokens", 0) + counts.get("output_tokens", 0)
        """,
    ),
    gemini_sum_tested_for_zero=continued(
        WITH_GEMINI, "return (usage.prompt_token_count or 0) + (usage.candidates_token_count or 0) > 0"
    ),
    short_keys=continued(
        WITH_GEMINI, 'return {"in": usage.prompt_token_count, "out": usage.candidates_token_count}  # expect: LU108'
    ),
    pricing_tier=continued(WITH_ANTHROPIC, "return usage.input_tokens > sink.long_context_threshold  # expect: LU102"),
    counted_ahead_of_a_request="""
        from pydantic_ai.usage import RequestUsage

        def count_tokens(call):
            return RequestUsage(input_tokens=call()["inputTokens"])
    """,
)
def test_counts_on_their_way_to_a_total(project, source):
    project.expect(source)


SAMPLE = """
    from datetime import datetime

    def ask(client, rules, history):
        return client.messages.create(model="m", system=f"{rules} {datetime.now()}", messages=history)
"""
MARKING = 'def mark(block):\n    block["cache_control"] = {"type": "ephemeral"}\n'


@each(
    "ending, confidence",
    script_of_its_own=('if __name__ == "__main__":\n    print("ready")', "low"),
    script_that_imports_the_marker=('if __name__ == "__main__":\n    import marking', "medium"),
    module_that_anything_may_load=("", "medium"),
)
def test_a_breakpoint_counts_only_in_the_same_program(project, ending, confidence):
    project.write("marking.py", MARKING)
    assert confidences(project, joined(SAMPLE, ending), "LU301") == [confidence]


def test_a_program_takes_in_what_its_script_imports(project):
    project.write("marking.py", MARKING)
    project.write("main.py", 'import app, marking\n\nif __name__ == "__main__":\n    print("ready")\n')
    assert confidences(project, SAMPLE, "LU301") == ["medium"]


def test_counts_on_a_streamlit_page_are_only_shown(project):
    body = "import streamlit as st\nst.write(usage.input_tokens, usage.output_tokens)"
    assert confidences(project, continued(WITH_ANTHROPIC, body), "LU105") == ["low"]


def test_a_request_that_caches_nothing_does_not_clear_a_prompt_that_others_share(project):
    log = """
        from datetime import datetime

        class Log:
            def refresh(self, rules):
                self.opening = {"role": "system", "content": f"{rules} {datetime.now()}"}  # expect: LU301
    """
    claude = """
        import anthropic, openai
        from log import Log

        def ask(log: Log):
            return anthropic.Anthropic().messages.create(model="m", system=log.opening["content"], messages=[])
    """
    project.expect(log=log, claude=claude)


def test_usage_in_a_strands_project_may_be_inclusive(project):
    pricing = """
        def uncached(usage):
            return usage["inputTokens"] - usage["cacheReadInputTokens"]
    """
    project.expect(pricing=pricing, agent="from strands import Agent")
