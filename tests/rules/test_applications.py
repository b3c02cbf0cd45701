"""Small applications, in which the call, the record and the arithmetic are in different places."""

from snippets import each
from two_providers import faults

TRACKER = """
    class Tracker:
        def __init__(self):
            self.sent = self.received = 0

        def add(self, sent, received):
            self.sent += sent
            self.received += received

        def dollars(self):
            return self.sent / 1e6 * 3 + self.received / 1e6 * 15

    tracker = Tracker()

    def get_tracker() -> Tracker:
        return tracker
"""


@each(
    "source",
    module_instance="""
        from claude import complete
        from tracking import tracker

        def answer(text):
            usage = complete(text).usage
            tracker.add(usage.input_tokens, usage.output_tokens)
    """,
    accessor="""
        import claude, tracking

        def answer(text):
            usage = claude.complete(text).usage
            tracking.get_tracker().add(received=usage.output_tokens, sent=usage.input_tokens)
    """,
    injected="""
        from claude import complete
        from tracking import Tracker

        class Bot:
            def __init__(self, tracker: Tracker | None = None):
                self.tracker = tracker or Tracker()

            def answer(self, text):
                usage = complete(text).usage
                self.tracker.add(usage.input_tokens, usage.output_tokens)
    """,
    through_a_tuple="""
        from claude import complete
        from tracking import tracker

        def ask(text):
            reply = complete(text)
            return reply.content[0].text, (reply.usage.input_tokens, reply.usage.output_tokens)

        def answer(text):
            answer, counts = ask(text)
            tracker.add(*counts)
            return answer
    """,
    decorated="""
        import tenacity
        from claude import complete
        from tracking import tracker

        @tenacity.retry(stop=tenacity.stop_after_attempt(3))
        def ask(text):
            return complete(text)

        def answer(text):
            usage = ask(text).usage
            tracker.add(usage.input_tokens, usage.output_tokens)
    """,
    retry_helper="""
        from claude import complete
        from tracking import tracker

        def with_retries(call, *args, **kwargs):
            for _ in range(3):
                try:
                    return call(*args, **kwargs)
                except OSError:
                    pass

        def answer(text):
            usage = with_retries(complete, text).usage
            tracker.add(usage.input_tokens, usage.output_tokens)
    """,
    thread_pool="""
        from concurrent.futures import ThreadPoolExecutor
        from claude import complete
        from tracking import tracker

        def answer_all(texts):
            with ThreadPoolExecutor() as pool:
                for reply in pool.map(complete, texts):
                    tracker.add(reply.usage.input_tokens, reply.usage.output_tokens)
    """,
    script="""
        from claude import complete
        from tracking import tracker

        if __name__ == "__main__":
            while text := input():
                reply = complete(text)
                tracker.add(reply.usage.input_tokens, reply.usage.output_tokens)
            print(tracker.dollars())
    """,
)
def test_a_tracker_that_never_sees_the_cache_is_one_fault(project, source):
    assert faults(project, source, tracking=TRACKER) in (["LU104"], ["LU105"])


@each(
    "source",
    globals="""
        from claude import complete

        sent = received = 0

        def answer(text):
            global sent, received
            usage = complete(text).usage
            sent += usage.input_tokens
            received += usage.output_tokens

        def total():
            return sent + received
    """,
    module_dict="""
        from collections import Counter
        from claude import complete

        SPENT = Counter()

        def answer(text):
            usage = complete(text).usage
            SPENT["sent"] += usage.input_tokens
            SPENT["received"] += usage.output_tokens

        def total():
            return SPENT["sent"] + SPENT["received"]
    """,
    per_model="""
        from claude import complete

        class Bot:
            def __init__(self):
                self.by_model = {}

            def answer(self, text):
                reply = complete(text)
                entry = self.by_model.setdefault(reply.model, {"sent": 0, "received": 0})
                entry["sent"] += reply.usage.input_tokens
                entry["received"] += reply.usage.output_tokens

            def total(self):
                return sum(entry["sent"] + entry["received"] for entry in self.by_model.values())
    """,
    session_state="""
        import streamlit as st
        from claude import complete

        if text := st.chat_input():
            reply = complete(text)
            st.session_state.tokens += reply.usage.input_tokens + reply.usage.output_tokens
    """,
    agent_loop="""
        from claude import complete

        def run(messages):
            sent = received = 0
            while True:
                reply = complete(messages)
                sent += reply.usage.input_tokens
                received += reply.usage.output_tokens
                if reply.stop_reason != "tool_use":
                    return {"sent": sent, "received": received, "total": sent + received}
    """,
    separate_sums="""
        from claude import complete

        def run(texts):
            replies = [complete(text) for text in texts]
            sent = sum(reply.usage.input_tokens for reply in replies)
            return sent + sum(reply.usage.output_tokens for reply in replies)
    """,
    abstract_provider="""
        from claude import complete
        from gpt import respond

        class Provider:
            def run(self, text):
                sent, received = self.count(text)
                return sent + received

        class First(Provider):
            def count(self, text):
                usage = complete(text).usage
                return usage.input_tokens, usage.output_tokens

        class Second(Provider):
            def count(self, text):
                usage = respond(text).usage
                return usage.input_tokens, usage.output_tokens
    """,
)
def test_a_running_total_that_never_sees_the_cache_is_one_fault(project, source):
    assert faults(project, source) in (["LU101"], ["LU105"])


@each(
    "source",
    normalised_at_the_edge="""
        from dataclasses import dataclass
        from claude import complete

        @dataclass
        class Usage:
            input_tokens: int
            output_tokens: int

            @classmethod
            def from_anthropic(cls, usage):
                cached = sum(getattr(usage, f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
                return cls(usage.input_tokens + cached, usage.output_tokens)

        def answer(text):
            usage = Usage.from_anthropic(complete(text).usage)
            return usage.input_tokens + usage.output_tokens
    """,
    fields_in_a_constant="""
        from claude import complete

        FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")

        def answer(text, totals):
            usage = complete(text).usage
            for name in FIELDS:
                totals[name] += getattr(usage, name, 0) or 0
            return sum(totals.values())
    """,
    accessor_with_a_guard="""
        from claude import complete

        def count(usage, name):
            value = usage.get(name) if isinstance(usage, dict) else getattr(usage, name, None)
            return value if isinstance(value, int) else 0

        def answer(text):
            usage = complete(text).usage
            cached = count(usage, "cache_read_input_tokens") + count(usage, "cache_creation_input_tokens")
            return count(usage, "input_tokens") + cached + count(usage, "output_tokens")
    """,
    cache_priced_by_a_second_helper="""
        from claude import complete

        def base_cost(usage):
            return (usage.input_tokens * 3 + usage.output_tokens * 15) / 1e6

        def cache_cost(usage):
            return ((usage.cache_read_input_tokens or 0) * 0.3 + (usage.cache_creation_input_tokens or 0) * 3.75) / 1e6

        def answer(text):
            usage = complete(text).usage
            return base_cost(usage) + cache_cost(usage)
    """,
    optional_cache_arguments="""
        from claude import complete

        def cost(sent, received, read=0, written=0):
            return (sent * 3 + received * 15 + read * 0.3 + written * 3.75) / 1e6

        def estimate(text):
            return cost(len(text) // 4, 500)

        def answer(text):
            u = complete(text).usage
            return cost(u.input_tokens, u.output_tokens, u.cache_read_input_tokens or 0, u.cache_creation_input_tokens or 0)
    """,
    priced_by_a_library="""
        import litellm
        from claude import complete

        def answer(text):
            return litellm.completion_cost(completion_response=complete(text))
    """,
    test_of_the_provider="""
        from claude import complete

        def test_live():
            usage = complete("hi").usage
            assert usage.input_tokens > 0 and usage.output_tokens > 0
    """,
    one_meter_for_both_providers="""
        from claude import complete
        from gpt import respond

        def total(usage):
            cached = (getattr(usage, "cache_read_input_tokens", 0) or 0) + (getattr(usage, "cache_creation_input_tokens", 0) or 0)
            return usage.input_tokens + cached + usage.output_tokens

        def answer(text):
            return total(complete(text).usage), total(respond(text).usage)
    """,
)
def test_an_application_that_counts_properly_is_silent(project, source):
    assert faults(project, source) == []
