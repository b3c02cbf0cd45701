"""Answers a customer's question from the shop's handbook."""

import anthropic
from meter import Meter
from prompts import system_prompt


class Assistant:
    def __init__(self, handbook: str, meter: Meter):
        self.client = anthropic.Anthropic()
        self.handbook = handbook
        self.meter = meter

    def request(self, question: str) -> dict:
        system = {"type": "text", "text": system_prompt(self.handbook), "cache_control": {"type": "ephemeral"}}
        return {
            "model": "claude-sonnet-4-5",
            "max_tokens": 1024,
            "system": [system],
            "messages": [{"role": "user", "content": question}],
        }

    def answer_email(self, question: str) -> str:
        reply = self.client.messages.create(**self.request(question))
        self.meter.record(reply.usage)
        return reply.content[0].text

    def answer_chat(self, question: str):
        usage = None
        for event in self.client.messages.create(**self.request(question), stream=True):
            if event.type == "message_start":
                usage = event.message.usage
            elif event.type == "content_block_delta":
                yield event.delta.text
            elif event.type == "message_delta":
                usage = event.usage
        self.meter.record(usage)
