"""What a program goes on to do with a value must neither hide its fault nor repeat it."""

from snippets import WITH_ANTHROPIC, continued, each, joined


@each(
    profit="""
        cost = usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6  # expect: LU104
        return sink.revenue - cost
    """,
    quota="""
        used = usage.input_tokens + usage.output_tokens  # expect: LU101
        sink.left -= used
        return sink.quota - used
    """,
    the_rest_may_be_taken_away_too="""
        used = usage.input_tokens + usage.output_tokens
        return sink.quota - used - sink.cached(reply)
    """,
)
def test_a_sum_that_is_taken_from_something_unknown(project, body):
    project.expect(continued(WITH_ANTHROPIC, body), "--ignore", "LU105")


def test_a_loop_that_returns_or_else_gives_up(project):
    project.expect("""
        def converse(client, turns, answer):
            for _ in range(12):
                reply = client.messages.create(model="m", messages=turns)
                if reply.stop_reason == "end_turn":
                    return reply
                result = {"type": "text", "text": answer(reply), "cache_control": {"type": "ephemeral"}}  # expect: LU306
                turns.append({"role": "user", "content": [result]})
            raise TimeoutError
    """)


def test_a_constructor_that_leaves_the_filling_to_a_method(project):
    project.expect("""
        import os

        class Catalogue:
            def __init__(self):
                self.names = []
                self._discover()

            def _discover(self):
                for name in os.listdir("skills"):  # expect: LU304
                    self.names.append(name)

        def ask(client, history):
            rules = "Skills: " + " ".join(Catalogue().names)
            return client.chat.completions.create(model="m", messages=[{"role": "system", "content": rules}, *history])
    """)


def test_one_set_that_is_walked_in_two_places(project):
    (finding,) = project.expect("""
        ALLOWED = {"search", "shell"}

        def chat(client, history):
            return client.chat.completions.create(model="m", messages=history, tools=list(ALLOWED))  # expect: LU304

        def once(client, history):
            return client.chat.completions.create(model="m", messages=history, tools=[*ALLOWED])
    """)
    assert 8 in [step["location"]["row"] for step in finding["related"]]


def test_a_route_with_a_schema_is_no_tool(project):
    project.expect("""
        def route(name, spec):
            schema = {"type": "object", "required": list(set(spec.fields))}
            return {
                "name": name, "verb": spec.verb, "url": spec.url, "headers": spec.headers, "retries": 3,
                "timeout": 30, "public": False, "input_schema": schema,
            }
    """)


def test_a_record_with_cache_fields_is_exclusive_though_a_caller_leaves_them_out(project):
    project.expect("""
        def row(fresh, written, cache_read_tokens=0, cache_write_tokens=0):
            return {"prompt_tokens": fresh, "completion_tokens": written,
                    "cache_read_tokens": cache_read_tokens, "cache_write_tokens": cache_write_tokens}

        def ask(client, request):
            usage = client.messages.create(model="m", **request).usage
            return row(usage.input_tokens, usage.output_tokens)  # expect: LU105
    """)


def test_usage_by_model_is_the_agent_sdks(project):
    (finding,) = project.expect("""
        def keep(result, ledger):
            for model, counts in result["modelUsage"].items():
                ledger[model] = counts["inputTokens"] + counts["outputTokens"]  # expect: LU101
    """)
    assert "cacheCreationInputTokens" in finding["help"]


def test_a_project_that_is_itself_the_package(project):
    project.expect(
        f"""
        from {project.root.name}.billing.rates import price

        def ask(client, request):
            usage = client.messages.create(model="m", **request).usage
            return price(usage.input_tokens, usage.output_tokens)
        """,
        billing__rates="""
        def price(read, written):
            return read * 3e-6 + written * 15e-6  # expect: LU104
        """,
    )


def test_one_reading_of_the_clock_that_is_handed_to_two_prompts(project):
    project.expect("""
        from datetime import datetime

        def terse(now):
            return [{"role": "system", "content": f"{RULES} Be brief. It is {now}."}]  # expect: LU301

        def chatty(now):
            return [{"role": "system", "content": f"{RULES} Explain. It is {now}."}]

        def variants():
            now = datetime.now()
            return terse(now), chatty(now)
    """)


@each(
    "source",
    cost_added_to_what_was_spent="""
        def cost(usage: Usage):
            return (usage.input_tokens * 3 + usage.output_tokens * 15) / 1e6  # expect: LU104

        def charge(account, usage: Usage):
            account["spent"] = round(float(account.get("spent", 0)) + cost(usage), 6)
    """,
    cost_added_to_anything_by_a_caller="""
        def cost(usage: Usage):
            return usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6  # expect: LU104

        def invoice(usage: Usage, hosting):
            return hosting + cost(usage)
    """,
    cost_completed_by_a_caller="""
        def cost(usage: Usage):
            return usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6

        def invoice(usage: Usage, for_the_cache):
            return for_the_cache + cost(usage)
    """,
    free_tier="""
        RATES = {"input": 0.0, "output": 0.0}

        def cost(usage: Usage):
            return usage.input_tokens * RATES["input"] + usage.output_tokens * RATES["output"]
    """,
    long_context_price="""
        def tier(usage: Usage):
            return "long" if usage.input_tokens > 200_000 else "standard"  # expect: LU102
    """,
    long_context_price_of_the_whole_prompt="""
        def tier(usage: Usage):
            cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            return "long" if usage.input_tokens + cached > 200_000 else "standard"
    """,
    quota_of_the_same_size="""
        def spend(account, usage: Usage):
            account.sent += usage.input_tokens
            return account.sent > 200_000
    """,
    uncached_part_by_name="""
        def is_cache_broken(usage: Usage):
            uncached = usage.input_tokens
            return uncached > 200_000
    """,
    deep_copy_of_a_reply="""
        import copy

        def total(client, turns):
            kept = copy.deepcopy(client.messages.create(model="m", messages=turns))
            return kept.usage.prompt_tokens  # expect: LU106
    """,
    either_of_two_optional_results="""
        def last_usage(client, request):
            found = None
            with client.messages.stream(**request) as events:
                for event in events:
                    if event.type == "message_stop":
                        found = event.message.usage if hasattr(event.message, "usage") else None
            return "", found

        def counts(client, short, long):
            if short:
                _, usage = last_usage(client, short)
            else:
                _, usage = last_usage(client, long)
            written = usage.cache_creation_input_tokens
            return {"prompt_tokens": usage.input_tokens, "written": written}  # expect: LU102
    """,
    details_through_a_converter="""
        def plain(value):
            return {} if value is None else dict(value)

        def cost(usage_metadata, price):
            cached = plain(usage_metadata.get("input_token_details")).get("cache_read") or 0
            return usage_metadata.get("input_tokens") * price + cached * price * 0.1  # expect: LU104
    """,
    total_only_where_the_output_is_missing="""
        def counts(reply):
            meta = reply.usage_metadata
            said = meta.candidates_token_count
            if said is None:
                said = (meta.total_token_count or 0) - (meta.prompt_token_count or 0)
            return {"output_tokens": said}  # expect: LU108
    """,
)
def test_a_count_on_its_way(project, source):
    project.expect(joined("from anthropic.types import Usage", source))


def test_usage_that_starts_empty(project):
    project.expect("""
        from agents.usage import Usage, deserialize_usage

        def cost(usage: Usage, rates):
            cached = usage.input_tokens_details.cached_tokens
            return usage.input_tokens * rates.input_price + cached * rates.cached_price  # expect: LU104

        def report(saved, rates):
            total_cost = cost(deserialize_usage(saved) if saved else Usage(), rates)
            return total_cost * 100
    """)


def test_a_test_that_calls_a_function_leaves_its_finding_standing(project):
    project.write(
        "test_app.py",
        """
        from app import total

        def test_total(client, allowance):
            assert isinstance(spent := total(client, []) + allowance, int)
            return spent + total(client, [])
        """,
    )
    project.expect("""
        def total(client, turns):
            usage = client.messages.create(model="m", messages=turns).usage
            return usage.input_tokens + usage.output_tokens  # expect: LU101
    """)
