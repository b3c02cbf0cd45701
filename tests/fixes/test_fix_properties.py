"""Generated sums and handlers. Whatever `--fix` does to one, the numbers must be as before or else right."""

import random

import pytest

INPUT, OUTPUT = "input_tokens", "output_tokens"
CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")
PROGRAMS = 40

#: How the usage object is had, and how a field is read from it.
ACCESS = [
    ("u = reply.usage", "u.{}"),
    ("u = None", "reply.usage.{}"),
    ("u = reply.usage", "getattr(u, '{}', 0)"),
    ("u = reply.usage.model_dump()", "u['{}']"),
    ("u = reply.usage.model_dump()", "u.get('{}', 0)"),
    ("u = {'usage': reply.usage}", "u['usage'].{}"),
]
WRAPPERS = ["{}", "{}", "({})", "({} or 0)", "int({} or 0)", "({} if reply else 0)", "max({} or 0, 0)"]
JOINTS = [" + ", "+", "\n        + ", " +\n        ", "  # note\n        + ", " +  # note\n        "]
#: What is done with the sum, and what that gives for the right total.
USES = [
    ("({})", lambda n: n),
    ("1000 - ({})", lambda n: 1000 - n),
    ("-({})", lambda n: -n),
    ("({} > 100)", lambda n: n > 100),
    ("({} if reply else None)", lambda n: n),
    ("({} or None)", lambda n: n),
    ("[{}, 1][0]", lambda n: n),
    ("({}).bit_length()", int.bit_length),
    ("({}) * 3", lambda n: n * 3),
]
DISTURBANCES = ["pass", "pass", "pass", "u = other.usage", "reply = other", "len('x')"]


def generate_sum(rng, name):
    setup, read = rng.choice(ACCESS)
    lines, terms = [setup], []
    fields = [INPUT, OUTPUT, *rng.sample(CACHE, rng.randrange(2))]
    is_disturbed = rng.random() < 0.3
    for field in rng.sample(fields, len(fields)):
        term = ("({} or 0)" if field in CACHE else rng.choice(WRAPPERS)).format(read.format(field))
        if is_disturbed or rng.random() < 0.3:
            lines.append(f"n{len(terms)} = {term}")
            term = f"n{len(terms)}"
        terms.append(term)
    lines += [rng.choice(DISTURBANCES)] * is_disturbed
    use, right = rng.choice(USES)
    lines.append(f"return {use.format(rng.choice(JOINTS).join(terms))}")
    return f"def {name}(reply: Message, other):\n" + "".join(f"    {line}\n" for line in lines), right


def generate_handler(rng, name):
    place = rng.choice(["{}", "seen['{}']", "meter.{}"])
    read = rng.choice(["event.usage.{}", "event.usage.{} or 0", "getattr(event.usage, '{}', 0)", "int(later.{} or 0)"])
    fields = [INPUT, *rng.sample(CACHE, rng.randrange(3))]
    joint = rng.choice(["\n            ", "  # note\n            ", "; "])
    zeros = ", ".join(f"{field}=0" for field in fields)
    start = joint.join(f"{place.format(field)} = event.message.usage.{field}" for field in fields)
    delta = joint.join(f"{place.format(field)} = {read.format(field)}" for field in fields)
    source = f"""
def {name}(events):
    seen, meter = dict({zeros}), SimpleNamespace({zeros})
    {" = ".join(fields)} = 0
    for event in events:
        if event.type == "message_start":
            {start}
        elif event.type == "message_delta":
            later = event.usage
            {delta}
    return [{", ".join(map(place.format, fields))}]
"""
    return source, fields


def fixed_programs(fix, generate, seed, code):
    """Yield each changed function before and after, with what its generator knows about it."""
    rng = random.Random(seed)
    sources, facts = zip(*(generate(rng, f"f{index}") for index in range(PROGRAMS)), strict=True)
    names = ", ".join(f"f{index}" for index in range(PROGRAMS))
    header = "from types import SimpleNamespace\nfrom anthropic.types import Message\n\n"
    fixed = fix(header + "\n".join(sources) + f"\ndef main():\n    return [{names}]\n", "--select", code)
    assert fixed.result.count("# note") == fixed.source.count("# note")
    changed = [source not in fixed.result for source in sources]
    assert sum(changed) >= PROGRAMS // 2
    rows = zip(fixed.before(), fixed.after(), facts, sources, strict=True)
    return [row for row, is_changed in zip(rows, changed, strict=True) if is_changed]


@pytest.mark.parametrize("seed", range(3))
def test_generated_sums(fix, samples, seed):
    other = samples[0]._replace(read=5, write=9).message
    for before, after, right, source in fixed_programs(fix, generate_sum, seed, "LU101"):
        for tokens in samples:
            assert after(tokens.message, other) == right(tokens.total), source
            assert tokens.is_cached or before(tokens.message, other) == right(tokens.total), source


@pytest.mark.parametrize("seed", range(2))
def test_generated_handlers(fix, samples, seed):
    for before, after, fields, source in fixed_programs(fix, generate_handler, seed, "LU201"):
        for tokens in samples:
            right = [tokens.raw.get(field, 0) for field in fields]
            assert [count or 0 for count in before(tokens.events(repeats=True))] == right, source
            for repeats in (True, False):
                assert [count or 0 for count in after(tokens.events(repeats))] == right, source
