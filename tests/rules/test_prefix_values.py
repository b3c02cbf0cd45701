"""LU301 to LU305: what changes, and the ways in which it gets into the text."""

from snippets import confidences, continued, each, joined

IMPORTS = """
    import glob, io, json, os, random, secrets, string, textwrap, time, uuid
    from concurrent.futures import as_completed
    from datetime import date, datetime, timedelta, timezone
    from pathlib import Path

    import arrow, jinja2, orjson, pendulum, ujson

    RULES = Path("rules.md").read_text()
"""
SENDS_THE_TEXT = """
    def ask(client, history, given):
        block = {"type": "text", "text": build(given), "cache_control": {"type": "ephemeral"}}
        return client.messages.create(model="m", system=[block], messages=history)
"""


def building(body):
    return joined(IMPORTS, continued("def build(given):", body), SENDS_THE_TEXT)


def holding(expression, mark=""):
    return building(f"return RULES + str({expression}){mark}")


@each(
    f_string='return f"{RULES} {datetime.now()}"  # expect: LU301',
    concatenated="return RULES + datetime.now().isoformat()  # expect: LU301",
    appended="text = RULES\ntext += str(datetime.now())  # expect: LU301\nreturn text",
    percent='return "%s %s" % (RULES, datetime.now())  # expect: LU301',
    percent_by_name='return RULES % {"now": datetime.now()}  # expect: LU301',
    format='return "{} {now}".format(RULES, now=datetime.now())  # expect: LU301',
    format_out_of_sight="return given.template.format(now=datetime.now())  # expect: LU301",
    format_map='return RULES.format_map({"now": datetime.now()})  # expect: LU301',
    format_unpacked='return RULES.format(**{"now": datetime.now()})  # expect: LU301',
    replace='return RULES.replace("{{now}}", str(datetime.now()))  # expect: LU301',
    substituted='import re\nreturn re.sub("<now>", str(datetime.now()), RULES)  # expect: LU301',
    join='return "\\n".join([RULES, str(datetime.now())])  # expect: LU301',
    join_filtered='return "\\n".join(filter(None, (RULES, f"{datetime.now()}")))  # expect: LU301',
    dedent='return textwrap.dedent(f"{RULES} {datetime.now()}").strip()  # expect: LU301',
    cleandoc='import inspect\nreturn inspect.cleandoc(f"{RULES} {datetime.now()}")  # expect: LU301',
    template="return string.Template(RULES).safe_substitute(now=datetime.now())  # expect: LU301",
    jinja="return jinja2.Template(RULES).render(now=datetime.now())  # expect: LU301",
    jinja_file='return given.env.get_template("system.j2").render({"now": datetime.now()})  # expect: LU301',
    jinja_own_clock='return jinja2.Template("Help. It is {{ now() }}.").render()  # expect: LU301',
    list='parts = [RULES]\nparts.append(f"Now: {datetime.now()}")  # expect: LU301\nreturn "".join(parts)',
    extended='parts = [RULES]\nparts += ["", f"{datetime.now()}"]  # expect: LU301\nreturn "".join(p for p in parts if p)',
    sections="""
        sections = {"rules": RULES}
        sections["now"] = f"{datetime.now()}"  # expect: LU301
        return "".join(f"<{name}>{text}</{name}>" for name, text in sections.items())
    """,
    buffer='out = io.StringIO()\nout.write(f"{RULES} {datetime.now()}")  # expect: LU301\nreturn out.getvalue()',
    generator="""
        def lines():
            yield RULES
            yield f"Now: {datetime.now()}"  # expect: LU301
        return "".join(lines())
    """,
    dumped='return RULES + json.dumps({"now": datetime.now().isoformat()})  # expect: LU301',
    on_one_branch='return f"{RULES} {datetime.now()}" if given.timed else RULES  # expect: LU301',
    truncated='text = f"{datetime.now()} {RULES}"  # expect: LU301\nreturn text[:8000]',
    unused_argument='return "Help with {topic}.".format(topic=given.topic, now=datetime.now())',
    only_measured="start = time.time()\ntext = RULES.strip()\nprint(time.time() - start)\nreturn text",
    only_compared='return RULES + ("Offer closed." if datetime.now() > given.deadline else "")',
)
def test_a_clock_is_followed_into_the_text(project, body):
    project.expect(building(body))


def test_a_clock_is_followed_through_a_builder(project):
    builder = """
        class Prompt:
            def __init__(self):
                self.parts = []

            def add(self, text):
                self.parts.append(text)
                return self

            def __str__(self):
                return "".join(self.parts)
    """
    project.expect(
        joined(builder, building('return str(Prompt().add(RULES).add(f"{datetime.now()}"))  # expect: LU301'))
    )


@each(
    "files",
    constant={
        "prompts": 'import time\nBASE = f"Help. Started {time.ctime()}."  # expect: LU301',
        "builder": "import prompts\ndef build(given):\n    return prompts.BASE",
    },
    re_exported={
        "text__clock": 'import time\ndef stamp():\n    return f"Now: {time.ctime()}"  # expect: LU301',
        "builder": "from text.clock import stamp as build",
    },
    method={
        "context": """
            import time
            class Context:
                @classmethod
                def render(cls):
                    return f"Now: {time.ctime()}"  # expect: LU301
        """,
        "builder": "def build(given):\n    from context import Context\n    return Context.render()",
    },
    made_a_date_by_a_format={
        "clock": 'from datetime import datetime\nFORMAT = "%A %d %B"\ndef now():\n    return datetime.now()',
        "builder": 'from clock import FORMAT, now\ndef build(given):\n    return f"Help. {now().strftime(FORMAT)}"',
    },
    made_a_date_by_a_slice={
        "clock": "from datetime import datetime\ndef now():\n    return datetime.now().isoformat()",
        "builder": 'from clock import now\ndef build(given):\n    return f"Help. {now()[:10]}"',
    },
)
def test_a_clock_is_followed_across_modules(project, files):
    project.expect(joined("from builder import build", SENDS_THE_TEXT), **files)


@each(
    "expression",
    utc="datetime.utcnow()",
    today="datetime.today()",
    zoned="datetime.now(timezone.utc).astimezone()",
    shifted="datetime.now() - timedelta(days=7)",
    to_the_minute='datetime.now().strftime("%Y-%m-%d %H:%M")',
    to_the_hour="datetime.now().hour",
    format_spec='f"{datetime.now():%c}"',
    long_slice="datetime.now().isoformat()[:16]",
    without_microseconds="datetime.now().replace(microsecond=0)",
    epoch="int(time.time())",
    time_format='time.strftime("%X")',
    from_the_epoch="datetime.fromtimestamp(time.time())",
    elapsed="(datetime.now() - given.started).total_seconds()",
    arrow="arrow.utcnow()",
    arrow_format='arrow.now().format("YYYY-MM-DD HH:mm")',
    pendulum="pendulum.now().to_datetime_string()",
)
def test_a_clock_finer_than_a_day_is_reported(project, expression):
    project.expect(holding(expression, "  # expect: LU301"))


@each(
    "expression",
    date="date.today()",
    date_of_now="datetime.now().date().isoformat()",
    year="datetime.now().year",
    format='datetime.now().strftime("%B %-d, %Y")',
    format_spec='f"{datetime.now():%Y-%m-%d}"',
    format_field='"{now:%Y-%m-%d}".format(now=datetime.now())',
    time_format='time.strftime("%Y-%m-%d", time.gmtime())',
    slice="str(datetime.now())[:10]",
    split='datetime.now().isoformat().split("T")[0]',
    midnight="datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)",
)
def test_a_date_is_low(project, expression):
    assert confidences(project, holding(expression), "LU301") == ["low"]


@each(
    "expression",
    whole_days="(datetime.now() - given.started).days",
    arrow_date='arrow.now().format("YYYY-MM-DD")',
    pendulum_date="pendulum.now().to_date_string()",
    stored="given.created_at.isoformat()",
    parsed="datetime.fromisoformat(given.stamp)",
    stored_epoch='time.strftime("%H:%M", time.localtime(given.stamp))',
    zone="datetime.now().astimezone().tzinfo",
    zone_name='time.strftime("%Z")',
    named_uuid='uuid.uuid5(uuid.NAMESPACE_DNS, "example")',
    seeded="random.Random(7).sample(given.examples, 3)",
    hash_of_a_number="hash(7)",
    sorted_set="sorted(set(given.tags))",
    numbers="{3, 1, 2}",
    size="len(set(given.tags))",
    membership='"admin" in set(given.tags)',
    smallest="min(set(given.tags))",
    sorted_listing='sorted(Path("docs").glob("*.md"))',
    ordered_unique="list(dict.fromkeys(given.tags))",
    filtered_by_a_set='[tag for tag in given.tags if tag not in {"a", "b"}]',
    sorted_keys="json.dumps(given, sort_keys=True)",
    sorted_orjson="orjson.dumps(given, option=orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2)",
    json_of_a_literal='json.dumps({"a": 1, "b": [RULES]})',
    json_of_a_file='json.dumps(json.loads(Path("a.json").read_text()))',
    json_of_a_model="json.dumps(given.model_dump())",
    json_schema="json.dumps(given.model_json_schema(), indent=2)",
    json_of_sorted_items="json.dumps(dict(sorted(given.items())))",
    json_by_a_fixed_loop='json.dumps({name: 1 for name in ("a", "b")})',
    configuration="given.language",
)
def test_a_steady_value_is_left_alone(project, expression):
    project.expect(holding(expression))


@each(
    "expression",
    uuid1="uuid.uuid1()",
    uuid4="uuid.uuid4().hex[:8]",
    choice="random.choice(given.moods)",
    sample="random.sample(given.examples, 3)",
    unseeded="random.Random().random()",
    secret="secrets.token_hex(8)",
    urandom="os.urandom(8).hex()",
    identity="id(given)",
    hash_of_text='hash("rules")',
    process="os.getpid()",
)
def test_a_random_value_is_reported(project, expression):
    project.expect(holding(expression, "  # expect: LU302"))


@each(
    "expression",
    parameter="json.dumps(given, indent=2)",
    explicitly_unsorted="json.dumps(given, sort_keys=False)",
    orjson="orjson.dumps(given).decode()",
    ujson="ujson.dumps(given)",
    http_reply='json.dumps(given.http.get("https://example.com/catalog").json())',
    database_row='json.dumps(dict(given.db.execute("SELECT * FROM shop").fetchone()))',
)
def test_json_of_unproven_order_is_reported(project, expression):
    project.expect(holding(expression, "  # expect: LU303"))


@each(
    joined='return RULES + ", ".join(set(given.tags))  # expect: LU304',
    literal="return f\"{RULES} { {'read', 'write'} }\"  # expect: LU304",
    comprehension='return RULES + ", ".join({tool.name for tool in given.tools})  # expect: LU304',
    listed='return f"{RULES} {list(set(given.tags))}"  # expect: LU304',
    difference='return RULES + ", ".join(given.tools.keys() - set(given.banned))  # expect: LU304',
    annotated='tags: set[str] = given.tags\nreturn RULES + ", ".join(tags)  # expect: LU304',
    listdir='return RULES + " ".join(os.listdir("docs"))  # expect: LU304',
    glob='return RULES + "".join(open(name).read() for name in glob.glob("*.md"))  # expect: LU304',
    iterdir="""
        text = RULES
        for path in Path("docs").iterdir():  # expect: LU304
            text += path.read_text()
        return text
    """,
    walk="""
        parts = []
        for folder, _, names in os.walk("docs"):  # expect: LU304
            for name in names:
                parts.append(f"{folder}/{name}")
        return RULES + "".join(parts)
    """,
    futures="""
        parts = []
        for future in as_completed(given.futures):  # expect: LU304
            parts.append(f"- {future.result()}")
        return RULES + "".join(parts)
    """,
    shuffled='examples = list(given.examples)\nrandom.shuffle(examples)  # expect: LU302\nreturn RULES + "".join(examples)',
    sorted_in_place='names = os.listdir("docs")\nnames.sort()\nreturn RULES + " ".join(names)',
    sorted_afterwards="""
        parts = []
        for path in Path("docs").iterdir():
            parts.append(path.read_text())
        return RULES + "".join(sorted(parts))
    """,
    seen_before="""
        seen, parts = set(), []
        for tag in given.tags:
            if tag not in seen:
                seen.add(tag)
                parts.append(tag)
        return RULES + "".join(parts)
    """,
    counted="""
        count = 0
        for path in Path("docs").iterdir():
            count += 1
        return f"{RULES} There are {count} documents."
    """,
    looked_up_by_key="""
        texts = {path.stem: path.read_text() for path in Path("docs").iterdir()}
        return RULES + texts["style"]
    """,
    seeded_first="random.seed(0)\nreturn RULES + random.choice(given.moods)",
)
def test_order_is_followed_as_well_as_value(project, body):
    project.expect(building(body))
