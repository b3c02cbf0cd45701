"""Counts on their way through the project's own classes, counters and dicts."""

from snippets import WITH_ANTHROPIC, continued, each, joined

TALLY = """
    import dataclasses

    import anthropic

    @dataclasses.dataclass
    class Tally:
        fresh: int = 0
        written: int = 0
        reused: int = 0
        reply: int = 0

        def __add__(self, other):
            return Tally(
                self.fresh + other.fresh,
                self.written + other.written,
                self.reused + other.reused,
                self.reply + other.reply,
            )

    def measure(request):
        usage = anthropic.Anthropic().messages.create(**request).usage
        cached = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
        return Tally(usage.input_tokens, *cached, usage.output_tokens)
"""


@each(
    added="""
        def price(first, second):
            both = measure(first) + measure(second)
            cost = both.fresh * 3e-6 + both.reused * 3e-7 + both.reply * 15e-6  # expect: LU104
            return cost
    """,
    added_in_place="""
        def price(requests):
            total = Tally()
            for request in requests:
                total += measure(request)
            cost = total.fresh * 3e-6 + total.reply * 15e-6  # expect: LU104
            return cost
    """,
    added_and_priced_in_full="""
        def price(first, second):
            both = measure(first) + measure(second)
            cost = both.fresh * 3e-6 + both.written * 3.75e-6 + both.reused * 3e-7 + both.reply * 15e-6
            return cost
    """,
    replaced="""
        def price(request):
            tally = dataclasses.replace(measure(request), written=0)
            cost = tally.fresh * 3e-6 + tally.reply * 15e-6  # expect: LU104
            return cost
    """,
)
def test_counts_survive_the_operations_of_a_class(project, body):
    project.expect(joined(TALLY, body))


@each(
    seconds_of_audio="cost = sink.seconds * 0.01 + usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6  # expect: LU104",
    searches="cost = usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6 + sink.searches / 100  # expect: LU104",
    what_may_be_the_cache="cost = usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6 + sink.extra * 3e-7",
    hours_of_cache_storage="cost = usage.input_tokens * 3e-6 + usage.output_tokens * 15e-6 + sink.cache_hours * 0.1",
)
def test_a_charge_for_something_else_is_no_term_for_the_cache(project, body):
    project.expect(continued(WITH_ANTHROPIC, f"{body}\nsink.keep(usage, cost)"))


REPLY = """
    import dataclasses

    import anthropic

    @dataclasses.dataclass
    class Reply:
        input_tokens: int = 0
        output_tokens: int = 0

    class Claude:
        def chat(self, history):
            reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", max_tokens=9, messages=history)
            return Reply(reply.usage.input_tokens, reply.usage.output_tokens)

    def show(reply: Reply):
        total_tokens = reply.input_tokens + reply.output_tokens  # expect: LU101
        return total_tokens
"""


def test_a_maker_that_stores_no_counts_does_not_hide_what_a_class_holds(project):
    project.expect(joined(REPLY, "def offline():\n    return Reply()"))


def test_made_up_counts_in_tests_do_not_hide_what_a_class_holds(project):
    fakes = "".join(f"def test_{size}():\n    assert Reply({size}, 5)\n" for size in range(6))
    project.write("tests/test_app.py", f"from app import Reply\n{fakes}")
    project.expect(REPLY)


def test_a_copy_of_a_dict_that_never_had_the_cache_is_no_second_fault(project):
    project.write(
        "history.py",
        """
        def save(database, client):
            usage = client.last_usage()
            database.insert(input_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))
        """,
    )
    project.expect(
        continued(
            WITH_ANTHROPIC,
            'sink.last = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}  # expect: LU105',
        )
    )


def test_a_class_named_like_the_agent_sdk_sets_no_breakpoint(project):
    source = continued(WITH_ANTHROPIC, "sink.total = usage.input_tokens + usage.output_tokens")
    project.write("app.py", joined(source, "class ClaudeAgent: ..."))
    assert [item["note"].startswith("right until caching") for item in project.findings()] == [True]


def test_the_plain_rate_for_reads_is_right_until_caching_is_turned_on(project):
    cost = """
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        sink.cost = (usage.input_tokens + cached) * 3e-6 + usage.output_tokens * 15e-6
    """
    project.write("app.py", continued(WITH_ANTHROPIC, cost))
    assert [item["note"].startswith("right until caching") for item in project.findings()] == [True]


@each(
    skipping_the_cache="""
        self.input_tokens += other.input_tokens  # expect: LU105
        self.output_tokens += other.output_tokens
    """,
    whole="""
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cache_read_tokens += other.cache_read_tokens
    """,
)
def test_a_merge_in_place(project, body):
    start = """
        class Spent:
            input_tokens: int = 0
            output_tokens: int = 0
            cache_read_tokens: int = 0

            def absorb(self, other: "Spent"):
    """
    project.expect(continued(start, body))


def test_a_count_that_is_left_at_zero_adds_nothing_to_a_cost(project):
    project.expect("""
        from openai.types import CompletionUsage

        def price(rates, fresh, reused, reply, stored=0):
            cost = fresh * rates.fresh + reused * rates.reused + reply * rates.reply + stored * rates.stored  # expect: LU104
            return cost

        def bill(rates, usage: CompletionUsage):
            details = usage.prompt_tokens_details
            return price(rates, usage.prompt_tokens, details and details.cached_tokens or 0, usage.completion_tokens)
    """)
