"""One fault, written in many ways, gets one verdict."""

import random
from itertools import product
from textwrap import indent

import pytest
from anthropic.types import Usage
from snippets import each

ACCESS = {
    "attribute": ("{reply}.usage", "{usage}.{field}"),
    "getattr": ('getattr({reply}, "usage", None)', 'getattr({usage}, "{field}", 0)'),
    "key": ('{reply}.model_dump()["usage"]', '{usage}["{field}"]'),
    "get": ('{reply}.to_dict().get("usage", {{}})', '{usage}.get("{field}", 0)'),
}
NAMES = [("reply", "usage", "a"), ("r", "u", "prompt_tokens"), ("answer", "stats", "cached")]
READ, WRITE = "({cache_read_input_tokens} or 0)", "({cache_creation_input_tokens} or 0)"
#: The call, what is worked out from the first field (`{first}`), and the verdict.
PROGRAMS = {
    "short_total": ("messages", "input_tokens", "{first} + {output_tokens}", ["LU101"]),
    "whole_total": ("messages", "input_tokens", f"{{first}} + {READ} + {WRITE} + {{output_tokens}}", []),
    "inclusive_total": ("responses", "input_tokens", "{first} + {output_tokens}", []),
    "short_prompt": ("messages", "input_tokens", '{{"prompt_tokens": {first}}}', ["LU102"]),
    "counted_twice": ("chat.completions", "prompt_tokens", "{first} + {prompt_cache_hit_tokens}", ["LU103"]),
    "short_cost": ("messages", "input_tokens", "{first} * 3e-6 + {output_tokens} * 15e-6", ["LU104"]),
    "subtracted": ("messages", "input_tokens", f"{{first}} - {READ}", ["LU111"]),
}


class Reads(dict):
    """Fills each field of a formula with the code that reads it."""

    def __init__(self, access, usage, first):
        super().__init__(first=first)
        self.access, self.usage = access, usage

    def __missing__(self, field):
        return self.access.format(usage=self.usage, field=field)


def verdict(project, files):
    for name, source in files.items():
        project.write(name, source)
    return [finding["code"] for finding in project.findings()]


def spelled(program, access, place, names, is_async):
    api, field, formula, _ = PROGRAMS[program]
    reply, usage, local = names
    reads = Reads(ACCESS[access][1], usage, local)
    work = f"{local} = {reads[field]}\nreturn {formula.format_map(reads)}\n"
    helper = f"def work_out({usage}):\n{indent(work, '    ')}"
    above, below, others = {
        "inline": ("", work, {}),
        "helper": (helper, f"return work_out({usage})", {}),
        "method": (
            f"class Meter:\n{indent(helper.replace('(', '(self, ', 1), '    ')}",
            f"return Meter().work_out({usage}={usage})",
            {},
        ),
        "module": ("import sums", f"return sums.work_out({usage})", {"sums.py": helper}),
    }[place]
    body = (
        f'{reply} = {"await " * is_async}client.{api}.create(model="m", **request)\n'
        f"{usage} = {ACCESS[access][0].format(reply=reply)}\n{below}"
    )
    function = f"{'async ' * is_async}def ask(client, request):\n{indent(body, '    ')}"
    return {"app.py": f"import anthropic, openai\n{above}\n{function}\n", **others}


@pytest.mark.parametrize("place", ["inline", "helper", "method", "module"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_count_gets_one_verdict_in_every_spelling(project, program, place):
    spellings = zip(product(ACCESS, (False, True)), NAMES * 3, strict=False)
    verdicts = {
        (access, is_async, names): verdict(project, spelled(program, access, place, names, is_async))
        for (access, is_async), names in spellings
    }
    assert {spelling: codes for spelling, codes in verdicts.items() if codes != PROGRAMS[program][3]} == {}


HANDLER = """
    {async_}def consume({owner}events):
        {target} = 0
        {async_}for event in events:
            if {type} == "message_start":
                {target} = {start}
            elif {type} == "message_delta":
                {merge}
        return {target}
"""


@each("access", attribute="{}.{}", getattr='getattr({}, "{}", None)', key='{}["{}"]', get='{}.get("{}")')
@pytest.mark.parametrize(
    ("field", "merge", "codes"),
    [
        ("input_tokens", "{target} = {delta} or 0", ["LU201"]),
        ("input_tokens", "{target} = {delta} or {target}", []),
        ("output_tokens", "{target} += {delta} or 0", ["LU202"]),
        ("output_tokens", "{target} = {delta}", []),
    ],
    ids=["overwritten", "guarded", "summed", "assigned"],
)
def test_a_stream_handler_gets_one_verdict_in_every_spelling(project, access, field, merge, codes):
    read = access.format
    verdicts = {}
    for async_, target in product(("", "async "), ("count", "meter.tokens", 'meter["tokens"]')):
        source = HANDLER.format(
            async_=async_,
            owner="meter, " * target.startswith("meter"),
            target=target,
            type=read("event", "type"),
            start=read(read(read("event", "message"), "usage"), field),
            merge=merge.format(target=target, delta=read(read("event", "usage"), field)),
        )
        verdicts[async_, target] = verdict(project, {"app.py": source})
    assert {spelling: found for spelling, found in verdicts.items() if found != codes} == {}


TEXTS = [
    'f"{rules} {VALUE}"',
    'rules + " " + str(VALUE)',
    '"%s %s" % (rules, VALUE)',
    '"{} {}".format(rules, VALUE)',
    'rules.replace("<value>", str(VALUE))',
    '" ".join([rules, str(VALUE)])',
    "Template(rules).substitute(value=VALUE)",
]
VALUES = {
    "datetime.now()": ["LU301"],
    "uuid4()": ["LU302"],
    "json.dumps(catalog)": ["LU303"],
    "list(set(catalog))": ["LU304"],
    "datetime.now().date()": [],
    "sorted(set(catalog))": [],
}
MARK = '"cache_control": {"type": "ephemeral"}'
#: Each request caches FIRST, and not LAST.
REQUESTS = {
    "literal": f'client.messages.create(model="m", system=[{{"text": FIRST, {MARK}}}, {{"text": LAST}}])',
    "keywords": f'request = dict(model="m", system=[{{"text": FIRST, {MARK}}}, {{"text": LAST}}]); client.messages.stream(**request)',
    "mutation": f'blocks = [{{"text": FIRST}}, {{"text": LAST}}]; blocks[0].update({{{MARK}}}); client.messages.create(model="m", system=blocks)',
    "automatic": f'client.messages.create(model="m", system=FIRST, messages=[{{"role": "user", "content": LAST}}], **{{{MARK}}})',
    "converse": 'client.converse(modelId="m", system=[{"text": FIRST}, {"cachePoint": {"type": "default"}}, {"text": LAST}])',
    "chat": 'client.chat.completions.create(model="m", messages=[{"role": "system", "content": FIRST}, *history, {"role": "user", "content": LAST}])',
}
IMPORTS = "import json\nfrom datetime import datetime\nfrom string import Template\nfrom uuid import uuid4\n"


@pytest.mark.parametrize("form", REQUESTS)
@pytest.mark.parametrize("elsewhere", [False, True], ids=["same_module", "another_module"])
def test_a_prompt_gets_one_verdict_however_text_and_request_are_built(project, form, elsewhere):
    wrong = []
    for (value, codes), text in zip(VALUES.items(), random.Random(f"{form}{elsewhere}").sample(TEXTS, 6), strict=True):
        builder = f"{IMPORTS}\ndef build(rules, catalog):\n    return {text.replace('VALUE', value)}\n"
        # Unsorted JSON is only low with no breakpoint in sight.
        ahead = [] if form == "chat" and codes == ["LU303"] else codes
        for first, last, wanted in ("build(rules, catalog)", "rules", ahead), ("rules", "build(rules, catalog)", []):
            send = REQUESTS[form].replace("FIRST", first).replace("LAST", last)
            app = f"\ndef ask(client, rules, catalog, history):\n    {send}\n"
            files = (
                {"app.py": "from texts import build\n" + app, "texts.py": builder}
                if elsewhere
                else {"app.py": builder + app}
            )
            if (found := verdict(project, files)) != wanted:
                wrong.append((value, text, first, found))
    assert wrong == []


FIELDS = {
    "U": "usage.input_tokens",
    "R": "(usage.cache_read_input_tokens or 0)",
    "W": "(usage.cache_creation_input_tokens or 0)",
    "O": "usage.output_tokens",
}
DISGUISES = ["{}", "int({})", "same({})", "({} or 0)", "[{}][0]", "max({}, 0)", '{{"n": {}}}["n"]']


def random_total(chance, kinds):
    """Statements that add up these kinds of token, in a random order and style."""
    terms = [chance.choice(DISGUISES).format(FIELDS[kind]) for kind in chance.sample(kinds, len(kinds))]
    lines = []
    for index, term in enumerate(terms):
        if chance.random() < 0.4:
            lines.append(f"n{index} = {term}")
            terms[index] = f"n{index}"
    cut = chance.randint(1, len(terms))
    head = chance.choice([" + ".join(terms[:cut]), f"sum([{', '.join(terms[:cut])}])"])
    steps = [
        chance.choice(["total += {}", "total = total + {}", "total = {} + total"]).format(term) for term in terms[cut:]
    ]
    return "\n".join([*lines, f"total = {head}", *steps, "return total"])


@pytest.mark.parametrize("seed", range(10))
def test_a_total_is_reported_exactly_when_running_it_gives_the_wrong_number(project, seed):
    sample = Usage(input_tokens=1, cache_read_input_tokens=10, cache_creation_input_tokens=100, output_tokens=1000)
    chance = random.Random(seed)
    for _ in range(10):
        kinds = chance.choice(["UO", "URO", "UWO", "URWO", "URWO", "URRWO", "URWWO"])
        body = indent(random_total(chance, kinds), "    ")
        source = (
            f"from anthropic.types import Usage\n\ndef same(n):\n    return n\n\ndef spent(usage: Usage):\n{body}\n"
        )
        namespace = {}
        exec(source, namespace)
        # The sample puts each kind in a decimal place of its own.
        digits = str(namespace["spent"](sample))
        wanted = ["LU103"] if "2" in digits else ["LU101"] if "0" in digits else []
        assert verdict(project, {"app.py": source}) == wanted, source
