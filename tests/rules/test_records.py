"""A field of a class that the project defines holds what is seen stored in it."""

from snippets import each
from two_providers import faults


@each(
    "record",
    dataclass="""
        from dataclasses import dataclass

        @dataclass(frozen=True, slots=True)
        class Spent:
            sent: int = 0
            received: int = 0

            @property
            def total(self):
                return self.sent + self.received
    """,
    pydantic="""
        from pydantic import BaseModel, Field, computed_field

        class Spent(BaseModel):
            sent: int = Field(0, ge=0)
            received: int = Field(0, ge=0)

            @computed_field
            def total(self) -> int:
                return self.sent + self.received
    """,
    named_tuple="""
        from typing import NamedTuple

        class Spent(NamedTuple):
            sent: int
            received: int

            def total(self):
                return self.sent + self.received
    """,
    post_init="""
        from dataclasses import dataclass, field

        @dataclass
        class Spent:
            sent: int
            received: int
            total: int = field(init=False)

            def __post_init__(self):
                self.total = self.sent + self.received
    """,
    plain_class="""
        class Spent:
            def __init__(self, sent, received):
                self._sent, self._received = sent, received

            def as_dict(self):
                return {"sent": self._sent, "received": self._received, "total": self._sent + self._received}
    """,
    django_model="""
        from django.db import models

        class Spent(models.Model):
            sent = models.IntegerField(default=0)
            received = models.IntegerField(default=0)

            def save(self, *args, **kwargs):
                self.total = self.sent + self.received
                super().save(*args, **kwargs)
    """,
)
@each(
    "call, wanted",
    exclusive=("from claude import complete as call", ["LU101"]),
    inclusive=("from gpt import respond as call", []),
)
def test_a_record_holds_what_is_stored_in_it(project, record, call, wanted):
    app = f"""
        {call}
        from records import Spent

        def answer(text):
            reply = call(text)
            return Spent(sent=reply.usage.input_tokens, received=reply.usage.output_tokens)
    """
    assert faults(project, app, records=record) == wanted


def test_a_field_is_unknown_where_its_stores_disagree(project):
    project.expect("""
        from dataclasses import dataclass

        @dataclass
        class Spent:
            input_tokens: int
            output_tokens: int
            cache_read: int = 0
            cache_write: int = 0

        def first(client, text):
            u = client.messages.create(model="m", messages=text).usage
            return Spent(u.input_tokens, u.output_tokens, u.cache_read_input_tokens, u.cache_creation_input_tokens)

        def second(client, text):
            u = client.responses.create(model="m", input=text).usage
            return Spent(u.input_tokens, u.output_tokens)

        def total(spent: Spent):
            return spent.input_tokens + spent.output_tokens
    """)


def test_totals_that_are_kept_in_another_module(project):
    project.write("state.py", "SENT = 0\nSAID = 0\nINPUT_PRICE = 0.000001\nOUTPUT_PRICE = 0.000005\n")
    project.expect("""
        import state

        def ask(client, turns):
            usage = client.messages.create(model="m", messages=turns).usage
            state.SENT += usage.input_tokens
            state.SAID += usage.output_tokens
            return state.SENT * state.INPUT_PRICE + state.SAID * state.OUTPUT_PRICE  # expect: LU104
    """)


def test_counts_that_are_kept_in_a_streamlit_session(project):
    project.expect("""
        import streamlit as st

        if st.button("Ask"):
            usage = client.messages.create(model="m", messages=[]).usage
            st.session_state["counts"] = {"sent": usage.input_tokens, "said": usage.output_tokens}
        if "counts" in st.session_state:
            counts = st.session_state["counts"]
            st.metric("Tokens", counts["sent"] + counts["said"])  # expect: LU101
    """)


def test_a_stand_in_for_the_provider_does_not_blur_what_a_record_holds(project):
    project.write(
        "replies.py",
        """
        from dataclasses import dataclass

        @dataclass
        class Reply:
            input_tokens: int
            output_tokens: int

        def from_claude(client, turns):
            usage = client.messages.create(model="m", messages=turns).usage
            return Reply(usage.input_tokens, usage.output_tokens)

        def fake_reply(text):
            return Reply(len(text) // 4, 10)
        """,
    )
    project.expect("""
        from replies import Reply

        def cost(reply: Reply, rates):
            return reply.input_tokens * rates.input_price + reply.output_tokens * rates.output_price  # expect: LU104
    """)
