"""Code that resembles an accounting fault and means something else, beside the faults that it resembles."""

from snippets import WITH_ANTHROPIC, WITH_BEDROCK, WITH_GEMINI, continued, each

WITH_CACHE = continued(
    WITH_ANTHROPIC, "read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0"
)


@each(
    asserted="assert usage.input_tokens + usage.output_tokens < 1000",
    named_as_uncached="""
        uncached = usage.input_tokens + usage.output_tokens
        return uncached, read, written
    """,
    under_an_uncached_key='return {"non_cache": usage.input_tokens + usage.output_tokens, "cache": read + written}',
    what_it_would_have_cost="""
        baseline_cost = (usage.input_tokens + read + written) * sink.input_price + usage.output_tokens * sink.output_price
        return baseline_cost
    """,
    priced_in_parts="return usage.input_tokens * sink.input_price, read * sink.a, written * sink.b",
    share_of_a_budget="return usage.input_tokens / 40_000",
    added_on_either_path="""
        total = usage.input_tokens + usage.output_tokens + written
        if sink.early:
            total += read
        if sink.late:
            total += read
        return total
    """,
)
def test_a_number_that_is_meant_so_is_left_alone(project, body):
    project.expect(continued(WITH_CACHE, body))


@each(
    share="return usage.input_tokens / MAX_CONTEXT_TOKENS * 100  # expect: LU102",
    remainder="return MAX_CONTEXT_TOKENS - usage.input_tokens  # expect: LU102",
    threshold="return usage.input_tokens > COMPACT_THRESHOLD  # expect: LU102",
)
def test_a_constant_can_be_the_context_window(project, body):
    project.expect(f"MAX_CONTEXT_TOKENS = 200_000\nCOMPACT_THRESHOLD = 150_000\n{continued(WITH_ANTHROPIC, body)}")


def test_a_sum_that_stands_in_for_bedrocks_own_total_is_left_alone(project):
    project.expect(
        continued(WITH_BEDROCK, 'return usage.get("totalTokens", usage["inputTokens"] + usage["outputTokens"])')
    )


def test_geminis_count_may_be_passed_on_under_its_own_name(project):
    project.expect(continued(WITH_GEMINI, 'return {"candidates": usage.candidates_token_count}'))


def test_a_warning_keeps_no_accounts(project):
    project.expect("""
        def ask(client, log, messages):
            reply = client.messages.create(model="m", messages=messages, cache_control={"type": "ephemeral"})
            log.warning("empty reply: %d in, %d out", reply.usage.input_tokens, reply.usage.output_tokens)
    """)


def test_job_statistics_are_not_invocation_metrics(project):
    project.expect("""
        def progress(job):
            return job["statistics"]["inputTokenCount"] + job["statistics"]["outputTokenCount"]
    """)


@each("path, wanted", product=("meter.py", ["LU101"]), test=("tests/test_meter.py", []))
def test_usage_of_no_known_origin_in_a_test_is_made_up(project, path, wanted):
    project.write(path, 'def total(usage):\n    return usage["inputTokens"] + usage["outputTokens"]\n')
    assert [finding["code"] for finding in project.findings()] == wanted


def test_a_project_may_keep_inclusive_counts_under_anthropics_names(project):
    project.expect("""
        from anthropic.types import Usage

        def stored(usage: Usage):
            cached, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
            return {"input_tokens": usage.input_tokens + cached + written, "cache_read_input_tokens": cached}

        def missed(row):
            return row["input_tokens"] - row["cache_read_input_tokens"]
    """)


def test_a_gateway_may_borrow_anthropics_name_for_cache_writes(project):
    project.expect("""
        def counts(usage):
            sent = usage.get("prompt_tokens") or usage.get("input_tokens")
            return sent + usage.get("output_tokens", 0), usage.get("cache_creation_input_tokens")
    """)


def test_a_class_of_the_project_is_not_the_librarys_class_of_that_name(project):
    project.expect("""
        from dataclasses import dataclass
        from anthropic.types import Usage

        @dataclass
        class RequestUsage:
            input_tokens: int
            cached: int
            written: int

        def convert(usage: Usage):
            return RequestUsage(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens)
    """)


def test_a_finding_stands_at_the_sum_and_not_at_the_running_total(project):
    project.expect("""
        def book(ledger, reply):
            ledger.total += spent(reply)

        def spent(reply):
            return reply["usage"]["inputTokens"] + reply["usage"]["outputTokens"]  # expect: LU101
    """)


def test_counts_are_followed_through_an_object_of_unknown_class(project):
    project.expect("""
        class Model:
            def ask(self, messages):
                usage = self.client.messages.create(model="m", messages=messages).usage
                return {"sent": usage.input_tokens, "received": usage.output_tokens}

        def answer(model, messages):
            counts = model.ask(messages)
            total_tokens = 0
            total_tokens += counts["sent"] + counts["received"]  # expect: LU101
            return total_tokens
    """)


def test_an_inclusive_count_is_followed_to_a_price_in_another_function(project):
    project.expect("""
        def ask(client, text):
            usage = client.responses.create(model="m", input=text).usage
            return {"sent": usage.input_tokens, "hits": usage.input_tokens_details.cached_tokens}

        def cost(sent, hits):
            return sent * 2e-6 + hits * 2e-7  # expect: LU104

        def answer(client, text):
            counts = ask(client, text)
            return cost(counts["sent"], counts["hits"])
    """)


def test_a_guard_holds_when_the_object_is_only_worked_out_afterwards(project):
    project.expect("""
        class Model:
            def send(self):
                return self.client.chat.completions.create(model="m", messages=[])

            def hits(self, usage):
                return usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0

            def ask(self):
                return self.hits(self.send().usage)
    """)


def test_an_embedding_has_no_cache(project):
    project.expect("""
        def embed(client, body):
            headers = client.invoke_model(modelId="m", body=body)["ResponseMetadata"]["HTTPHeaders"]
            return {"prompt_tokens": int(headers["x-amzn-bedrock-input-token-count"])}
    """)


def test_realtime_events_have_their_own_names(project):
    project.expect("""
        def hits(event):
            if event.type == "response.created":
                return 0
            if event.type == "response.done" and event.response.usage.input_token_details:
                return event.response.usage.input_token_details.cached_tokens
    """)


@each(
    "parameters, target",
    handed_in=("self, spent: Spent", "spent"),
    held=("self", "self.spent"),
)
def test_a_record_made_elsewhere_holds_what_is_stored_in_it(project, parameters, target):
    project.expect(f"""
        class Spent:
            sent = received = 0

            def total(self):
                return self.sent + self.received  # expect: LU101

        class Model:
            def __init__(self):
                self.spent = Spent()

            def ask({parameters}):
                usage = self.client.messages.create(model="m", messages=[]).usage
                {target}.sent += usage.input_tokens
                {target}.received += usage.output_tokens
    """)
