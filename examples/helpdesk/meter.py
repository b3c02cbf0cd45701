"""The numbers on the team's dashboard."""


class Meter:
    def __init__(self):
        self.requests = 0
        self.total_tokens = 0

    def record(self, usage):
        self.requests += 1
        self.total_tokens += usage.input_tokens + usage.output_tokens
