"""Recognises requests: an SDK call, a raw HTTP body, a framework's agent, or a prompt whose call is out of sight."""

from collections.abc import Iterator

from lint_usage.analysis import access
from lint_usage.analysis.arguments import Arguments, keyword, keyword_record
from lint_usage.analysis.changes import Changing, clock, method_result
from lint_usage.analysis.contents import read_block
from lint_usage.analysis.facts import Block, Breakpoint, Request
from lint_usage.analysis.joins import present
from lint_usage.analysis.layout import Layout, Layouts, breakpoint_of, in_sequence, is_cache_point, role_of, settled
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.prompt_names import names_system_prompt
from lint_usage.analysis.sequences import elements
from lint_usage.analysis.values import (
    MISSING,
    RESULT,
    UNKNOWN,
    Const,
    Items,
    Mutable,
    Object,
    Record,
    Run,
    Text,
    Value,
    is_blank,
    known,
    label,
    options,
    reachable,
)
from lint_usage.providers import apis, caching
from lint_usage.providers.apis import Api, Caching
from lint_usage.providers.dialects import DIALECTS
from lint_usage.providers.wrappers import declared
from lint_usage.source.parsing import Site

_DECLARED = Api("your wrapper", (), None, Caching.ALWAYS)
_FRAMEWORK = Api("the framework", (), None, Caching.MARKED)
#: A record with a name and a schema that has more keys than this describes something else, such as an HTTP route.
_MAX_TOOL_KEYS = 7
_PART_KEYS = caching.BLOCK_KEYS | {"parts", "role"}


def send(m: Machine, callee: Object, args: Arguments) -> Object | None:
    """The reply, if this call sends a request."""
    name = callee.name
    api = apis.api_called(callee.steps()) if name.lower() in apis.LAST_STEPS else None
    is_asked = args.spreads or args.positional or not apis.REQUEST_KEYS.isdisjoint(args.keywords)
    if api and is_asked and api is not apis.INVOKE_MODEL:
        args.spreads[:] = map(m.force, args.spreads)
        return _reply(m, api, callee, args, [keyword_record(m, args)])
    if api is apis.INVOKE_MODEL or name in apis.HTTP_CALLS or (name == "create" and "batches" in callee.steps()[-2:]):
        bodies = list(_bodies(m, args))
        named = _api_by_url(m, args) or next(filter(None, map(_api_by_body, bodies)), None)
        if "batches" in callee.steps():
            named = apis.ANTHROPIC
        if named or bodies:
            return _reply(m, named or api or apis.UNNAMED, callee, args, bodies)
    return None


def _bodies(m: Machine, args: Arguments) -> Iterator[Mutable]:
    for key in ("json", "body", "data", "content", "requests"):
        given = present(keyword(m, args, key) if key in args.keywords else MISSING)
        # As in `json.dumps(body).encode()`.
        links = (link for one in reachable(given, limit=8) if isinstance(one, Object) for link in one.lineage())
        payload = next((link.payload for link in links if link.payload), given)
        for one in options(m.force(payload)):
            entries = (m.force(e) for e in elements(m, one)) if isinstance(one, Items) else (one,)
            for entry in entries:
                body = m.force(entry.fields.get("params", entry)) if isinstance(entry, Mutable) else entry
                if isinstance(body, Mutable) and not apis.BODY_KEYS.isdisjoint(body.fields):
                    yield body


def _api_by_url(m: Machine, args: Arguments) -> Api | None:
    for value in (*args.positional[:2], args.keywords.get("url", UNKNOWN)):
        found = constant(m, value)
        parts = (constant(m, part) for part in reachable(found, limit=20)) if isinstance(found, Text) else (found,)
        url = "".join(part.value for part in parts if isinstance(part, Const) and isinstance(part.value, str))
        if api := next((api for api in apis.APIS if any(needle in url for needle in api.urls)), None):
            return None if "count_tokens" in url else api
    return None


def _api_by_body(body: Mutable) -> Api | None:
    return apis.ANTHROPIC if "anthropic_version" in body.fields else None


def _reply(m: Machine, api: Api, callee: Object, args: Arguments, bodies: list[Mutable]) -> Object:
    reply = Object(RESULT, callee, args.site)
    reply.api, reply.protocol = api, api.protocol
    reply.dialect = DIALECTS[api.dialect] if api.dialect else None
    reply.options = bodies[0] if bodies else None
    m.counting = True
    if not m.muted:
        for body in bodies or [Record()]:
            layouts = _lay_out(m, api, body, args.site) if m.prompting else []
            m.emit(Request(api, args.site, layouts, 2, reply, m.loops))
    return reply


def _part(m: Machine, body: Mutable, keys: tuple[str, ...], site: Site) -> Iterator[tuple[Value, Site]]:
    config = m.force(body.fields.get("config", MISSING))
    for holder in (body, *([config] if isinstance(config, Mutable) else [])):
        for key in keys:
            if key in holder.fields:
                yield holder.fields[key], holder.sites.get(key, site)
            elif holder is body and body.rest and key == keys[0]:
                yield present(access.member(m, body, key, site, "key")), site


def _lay_out(m: Machine, api: Api, body: Mutable, site: Site) -> Layouts:
    layout = Layout(m, site)
    sections = (("tools", api.tools), ("system", api.system), ("messages", api.messages))
    layouts = in_sequence(
        layout.blocks(value, section, site=place)
        for section, keys in sections
        for value, place in _part(m, body, keys, site)
    )
    switches = _switches(m, body)
    layouts = [_switched(settled(blocks), switches) for blocks in layouts]
    extra = known(body.fields.get("extra_body", MISSING))
    holder = extra if isinstance(extra, Record) and "cache_control" in extra.fields else body
    automatic = breakpoint_of(m, holder.fields.get("cache_control", MISSING), holder.sites.get("cache_control", site))
    last = [Block("unknown", breakpoint=automatic._replace(implied=True), message=-1)] if automatic else []
    return [blocks + last for blocks in layouts]


def _switches(m: Machine, body: Mutable) -> dict[str, Site]:
    """The cache switches that are on in a call's arguments, or in the model and settings given to it."""
    found: dict[str, Site] = {}
    settings = (m.force(v) for k, v in body.entries() if any(word in k for word in ("model", "middleware", "capabil")))
    for value in reachable(body, *settings, limit=60):
        if isinstance(value, Mutable) and value.site:
            names = [key for key, given in value.entries() if "ach" in key and not all(map(is_blank, options(given)))]
            for name in (*names, value.type_name.rpartition(".")[2]):
                if name in caching.SWITCHES or name in caching.TOOL_SWITCHES:
                    found[name] = value.sites.get(name, value.site)
    return found


def _switched(blocks: list[Block], switches: dict[str, Site]) -> list[Block]:
    if not switches:
        return blocks
    name = max(switches, key=lambda name: (name in caching.SWITCHES, not name.endswith(caching.STATIC_SWITCH)))
    section = "system" if name in caching.SWITCHES else "tools"
    end = sum(block.section in ("tools", section) for block in blocks)
    head, static = blocks[:end], next((one for one in switches if one.endswith(caching.STATIC_SWITCH)), None)

    def mark(switch: str) -> Block:
        return Block(section, breakpoint=Breakpoint(switches[switch], frozenset({"?"}), implied=True))

    if static and (computed := [block for block in head if block.is_computed]):
        head = [*(block for block in head if not block.is_computed), mark(static), *computed]
        if name == static:
            return [*head, *blocks[end:]]
    return [*head, mark(name), *blocks[end:]]


def call_wrapper(m: Machine, steps: list[str], args: Arguments) -> Object | None:
    """The result of a function that the project's configuration describes."""
    if name := declared(m.wrappers.cached_prompts, steps):
        prompt = args.keywords.get(name, args.at(int(name)) if name.isdigit() else UNKNOWN)
        m.emit(Request(_DECLARED, args.site, Layout(m, args.site).blocks(prompt, "system"), 2, loops=m.loops))
    if not (dialect := declared(m.wrappers.usage_sources, steps)):
        return None
    result = Object(RESULT, Object(steps[-1]), args.site)
    result.dialect, result.is_usage, m.counting = DIALECTS[dialect], True, True
    return result


def note_prompts(m: Machine, callee: str, args: Arguments, in_project: bool = True) -> bool:
    """Judge the keywords that show a system prompt or tools. Return whether any of them changes."""
    if m.muted or not m.prompting or not args.keywords:
        return False
    is_agent = bool(caching.AGENT_TYPES.search(callee))
    system = [
        key
        for key in args.keywords
        if (key == "system" and (is_agent or in_project or len(args.values) > 1))
        or (is_agent and callee.islower() and key in caching.AGENT_FUNCTION_KEYWORDS)
        or (is_agent and key in caching.AGENT_KEYWORDS)
        or ("sys" in key and names_system_prompt(key))
    ]
    clocks = [key for key in caching.CLOCK_SWITCHES if _is_on(m, args.keywords.get(key, MISSING))]
    takes_tools = "tools" in args.keywords and (is_agent or not in_project)
    marks_messages = "cache_control" in args.keywords and isinstance(known(args.at(0)), Items) and not in_project
    if not (system or clocks or takes_tools or marks_messages or (is_agent and "model" in args.keywords)):
        return False
    body = Record(args.site)
    body.fields, body.sites = dict(args.keywords), {key: args.sites[key] for key in args.keywords}
    if is_agent and _switches(m, body):
        system += caching.SWITCHED_AGENT_KEYWORDS
    if marks_messages:
        body.fields["messages"] = args.at(0)
    for key in clocks:
        now = clock(args.sites[key], "datetime", once=False)
        shown = args.keywords.get(caching.CLOCK_SWITCHES[key])
        body.fields[key] = method_result(now, "strftime", [constant(m, shown)], {}) if shown else now
    api = _FRAMEWORK._replace(system=(*system, *clocks), messages=("messages",) if marks_messages else ())
    layouts = _lay_out(m, api, body, args.site)
    switched = any(block.breakpoint and block.breakpoint.implied for block in layouts[0])
    m.emit(Request(api if switched else None, args.site, layouts, 2 if switched else 0, loops=m.loops))
    return any(block.is_changing for blocks in layouts for block in blocks)


def note_tools(m: Machine, callee: Object, args: Arguments) -> None:
    """A framework's call that is handed the tools by position, or that makes one."""
    if m.muted or not m.prompting:
        return
    if (position := caching.TOOL_BINDERS.get(callee.name)) is not None and position in args.sites:
        m.candidates.append(("tools", args.at(position), args.sites[position]))
    elif "description" in args.keywords and any(map(caching.TOOL_TYPE.search, callee.steps()[-2:])):
        m.candidates.append(("tools", args.keywords["description"], args.sites["description"]))


def _is_on(m: Machine, switch: Value) -> bool:
    """Code that only hands a switch on has not chosen it."""
    return type(value := constant(m, switch)) is Const and bool(value.value)


def _is_message(m: Machine, value: Value) -> bool:
    value = known(value)
    if isinstance(value, Items):
        return (
            len(value.elements) == 2 and label(value.elements[0]) == "system" and isinstance(value.elements[0], Const)
        )
    return isinstance(value, Mutable) and (
        role_of(m, value) == "system" or "cache_control" in value.fields or is_cache_point(value)
    )


def _unsent(m: Machine, kind: str, value: Value, site: Site) -> tuple[str, int] | None:
    """The section and the strength of evidence, for a value that may be part of a request."""
    if kind in ("system", "tools"):
        return kind, 0
    if not isinstance(value, Mutable):
        return None
    if kind == "schema":
        return ("tools", 0) if "Tool" in value.type_name or _is_like_a_tool(value) else None
    if kind == "list":
        key = value.held_in[1] if value.held_in else None
        if key and names_system_prompt(key):
            return "system", 1
        is_part = key in ("", "content", "system", "tools", "messages")
        marked = (_is_message(m, one) for one in reachable(value, limit=30) if one is not value)
        return ("messages", 1) if not is_part and any(marked) else None
    if kind == "block" and isinstance(value, Record) and caching.BLOCK_KEYS.isdisjoint(value.fields):
        # `cache_control` is also an option of a whole request.
        return ("request", 1) if "messages" in value.fields else None
    is_yielded = value.held_in and isinstance(value.held_in[0], Items)
    return ("messages", 0) if not is_yielded and _is_message(m, value) else None


def _is_like_a_tool(record: Mutable) -> bool:
    # A call to a tool has a name and `parameters` too, but no description and no schema.
    given = known(record.fields.get("parameters", MISSING))
    is_schema = given is MISSING or (isinstance(given, Record) and "type" in given.fields)
    return (
        "name" in record.fields
        and len(record.fields) <= _MAX_TOOL_KEYS
        and (is_schema or "description" in record.fields)
    )


def _texts_in_table(m: Machine, value: Value) -> Run | None:
    """Of a dict that is named for a prompt, but is no block or message, only each text can be one."""
    found = [one for one in options(m.force(value)) if not is_blank(one) and not isinstance(one, Object)]
    tables = [one for one in found if isinstance(one, Record) and _PART_KEYS.isdisjoint(one.fields)]
    entries = (inner for table in tables for _, inner in table.entries())
    texts = tuple(one for one in entries if not isinstance(one, (Changing, Record)))
    return Run(texts) if tables and tables == found else None


def judge_unsent(m: Machine) -> None:
    """Lay out what looks like part of a request, now that the root has finished changing it."""
    sent = {id(body) for fact in m.facts if isinstance(fact, Request) and fact.reply for body in [fact.reply.options]}
    done: set[tuple[Value, str]] = set()
    for kind, candidate, site in list(m.candidates) if m.prompting else ():
        if (sent and site.piece is not m.root) or not (m.topics or m.screen.topics(site.piece)):
            continue  # A helper's part in the request has been judged with it, and the rest is for its own root.
        for value in options(candidate) if kind == "returned" else (known(candidate),):
            kind = "list" if kind == "returned" else kind
            if (value, kind) in done or id(value) in sent or not (found := _unsent(m, kind, value, site)):
                continue
            done.add((value, kind))
            section, evidence = found
            if kind == "schema" and isinstance(value, Mutable):
                # Much else has a name and a schema, so only what surely belongs to a tool is read.
                shown = tuple(inner for key, inner in value.entries() if key in caching.TOOL_KEYS)
                layouts = [[read_block(m, "tools", Run(shown), site)]]
            elif kind == "system" and (texts := _texts_in_table(m, value)):
                layouts = [[read_block(m, "system", texts, site)]]
            elif section == "request" and isinstance(value, Record):
                layouts = _lay_out(m, apis.UNNAMED, value, site)
            elif kind == "list" and isinstance(value, Items) and _holds_tools(value):
                layouts = Layout(m, site).blocks(value, "tools")
            else:
                layouts = [settled(blocks) for blocks in Layout(m, site).blocks(value, section)]
            m.emit(Request(None, site, layouts, evidence))


def _holds_tools(items: Items) -> bool:
    return any(isinstance(one, Record) and "input_schema" in one.fields for one in reachable(items, limit=10))
