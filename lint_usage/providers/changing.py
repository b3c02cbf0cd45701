"""Calls and names whose value, or order, differs from one request or process to the next."""

import re

from lint_usage.patterns import lazy_pattern

#: Matched against the last two steps of a dotted name, with the type that each returns.
CLOCKS = {
    "datetime.now": "datetime",
    "datetime.utcnow": "datetime",
    "datetime.today": "datetime",
    "timezone.now": "datetime",
    "timezone.localtime": "datetime",
    "arrow.now": "datetime",
    "arrow.utcnow": "datetime",
    "pendulum.now": "datetime",
    "Timestamp.now": "datetime",
    "date.today": "date",
    "time.time": "seconds",
    "time.time_ns": "seconds",
    "time.monotonic": "seconds",
    "time.perf_counter": "seconds",
    "time.ctime": "text",
    "time.asctime": "text",
    "time.localtime": "struct",
    "time.gmtime": "struct",
}
#: An attribute of this name may hold the time that a caller has just read.
TIME_NAME = lazy_pattern(r"(?:\w+_)?(?:now|(?:date)?time|timestamp)", re.IGNORECASE)
#: A function of this name may read the clock.
CLOCK_NAME = lazy_pattern(r"(?:now|clock)(?:_fn)?$")
#: A clock inside a Jinja or Django template, with the methods called on it.
TEMPLATE_CLOCK = lazy_pattern(
    r"""\{\{[^{}\n]{0,80}?\b(?:utc)?now\(\)(?:\.strftime\(\s*["'](?P<format>[^"']*)|\.(?P<member>\w+))?"""
)

#: The fields of the formats that arrow and pendulum take, as `strftime` has them.
FORMAT_TOKENS = {"s": "%S", "m": "%M", "h": "%I", "H": "%H", "D": "%d", "d": "%a", "M": "%m", "Y": "%Y"}

RANDOM_CALLS = frozenset({"uuid.uuid1", "uuid.uuid4", "uuid.uuid6", "uuid.uuid7", "os.urandom", "id"})
RANDOM_MODULES = ("random", "secrets", "numpy.random")
#: Given an argument, these make nothing random.
NOT_RANDOM = frozenset({"seed", "Random", "default_rng", "RandomState", "compare_digest"})
#: Fixed within a process, and different in the next.
PER_PROCESS_CALLS = frozenset({"os.getpid", "hash"})

LISTING_CALLS = frozenset({"os.listdir", "os.scandir", "os.walk", "glob.glob", "glob.iglob"})
LISTING_METHODS = frozenset({"iterdir", "glob", "rglob"})
COMPLETION_ORDER_CALLS = frozenset({"concurrent.futures.as_completed", "asyncio.as_completed"})

#: Each JSON encoder, with the argument that sorts its keys.
JSON_ENCODERS = {
    "json.dumps": "sort_keys",
    "simplejson.dumps": "sort_keys",
    "ujson.dumps": "sort_keys",
    "orjson.dumps": "option",
}
JSON_DECODERS = frozenset(
    f"{module}.{function}" for module in ("json", "orjson", "ujson", "simplejson") for function in ("load", "loads")
)
#: What these return, or what is read from a value so named, keeps the order of its source.
FIXED_ORDER = lazy_pattern(
    r"^(model_dump|dict|to_dict|asdict|_asdict|read_text|read_bytes|open|safe_load|load)$|schema|^parameters$", re.I
)

#: Types whose JSON has no keys.
KEYLESS_TYPES = frozenset({"str", "int", "float", "bool", "None"})
MAPPING_TYPES = frozenset({"dict", "frozendict", "Dict", "Mapping"})
WRAPPING_TYPES = frozenset({"list", "List", "tuple", "Sequence", "Optional"})

REQUEST_VALUE = lazy_pattern(r"(?:^|[_-])(?:request|req|trace|correlation|span)[_-]?id$", re.IGNORECASE)
USER_VALUE = lazy_pattern(
    r"(?:^|_)(?:user|customer|member|session|conversation|thread)_?(?:id|name|email|(?:first|full|display)_name)$",
    re.IGNORECASE,
)
#: Each name that those two patterns match ends in one of these, which is quicker to test.
VALUE_ENDINGS = ("id", "name", "email")
#: What is read from one of these is the same for all of a deployment, such as the name of its bot.
SETTINGS = lazy_pattern(r"(?i)_?(?:get_|app_?)?(?:settings|environ)")
USER = lazy_pattern(r"^_?(?:current_)?user(?:_(?:permissions|roles?|scopes|tier|plan))?$", re.IGNORECASE)


def clock_type(steps: list[str]) -> str | None:
    """What the function with this dotted name returns, if it is a clock."""
    return CLOCKS.get(".".join(steps[-2:]))
