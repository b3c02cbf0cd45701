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
