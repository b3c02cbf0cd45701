"""What a program goes on to do with a value must neither hide its fault nor repeat it."""

from snippets import WITH_ANTHROPIC, continued, each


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
