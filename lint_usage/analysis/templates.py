"""What filling a template puts into its text."""

import re
from dataclasses import replace
from functools import partial

import libcst as cst

from lint_usage.analysis import library
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.changes import Changing, method_result, text
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant
from lint_usage.analysis.prompt_names import is_system_constant
from lint_usage.analysis.sequences import in_fixed_order
from lint_usage.analysis.values import ANY_KEY, Const, Items, Object, Record, Value, known, label, reachable
from lint_usage.source.parsing import Site


def render(m: Machine, template: Value, args: Arguments) -> Value:
    """Fill a template. If it is in sight, only the keywords that it names reach the text."""
    template = constant(m, template)
    if isinstance(template, Object) and (template.built or _is_compiled(template)) and template.arguments:
        template = constant(m, template.arguments[0])
    given = [*args.positional, *args.spreads]
    keywords = dict(args.keywords)
    for record in map(known, given):
        if isinstance(record, Object) and record.built:
            keywords |= record.entries()  # Its `asdict` or dump is the object itself.
    if isinstance(template, Const) and isinstance(template.value, str):
        for record in [
            value for value in map(known, given) if isinstance(value, Record) and "{}" not in template.value
        ]:
            given = [value for value in given if known(value) is not record]
            keywords |= record.entries()
        shown = partial(_formatted, m, template=template.value, site=args.site)
        keywords = {key: shown(key, value) for key, value in keywords.items() if key in template.value}
        given = [shown(r"\d*", value) if len(given) == 1 else value for value in given]
    filled = text((template, *given, *keywords.values()), args.site)
    if not m.muted and _fills_system_prompt(args.site.node, template):
        m.candidates.append(("system", filled, args.site))
    return filled


def _is_compiled(template: Object) -> bool:
    return template.parent is not None and template.parent.name == "from_string"


def _fills_system_prompt(call: cst.CSTNode, template: Value) -> bool:
    match call:
        case cst.Call(func=cst.Attribute(value=cst.Name(name) | cst.Attribute(attr=cst.Name(name)))):
            return name.isupper() and is_system_constant(name, template)
    return False


def fill_chat(m: Machine, owner: Value, args: Arguments) -> None:
    """Fill a LangChain template, or a chain that starts with one. Only the system message's fields are of interest."""
    given = known(args.at(0))
    values, sites = (dict(given.entries()), given.sites) if isinstance(given, Record) else (args.keywords, args.sites)
    if m.muted or not m.prompting or not values or not isinstance(owner, Object) or owner.qualified:
        return
    pairs = (one.elements for one in reachable(m.force(owner), limit=40) if isinstance(one, Items))
    templates = [constant(m, pair[1]) for pair in pairs if len(pair) == 2 and label(pair[0]) == "system"]
    wording = "".join(map(label, reachable(*templates)))
    for key, value in values.items():
        if f"{{{key}}}" in wording:
            site, filling = sites.get(key, args.site), constant(m, value)
            # A function, such as `datetime.now`, is called on each request.
            called = isinstance(filling, Object) and library.call_library(m, filling.qualified, Arguments(site))
            filling = replace(called, once=False) if isinstance(called, Changing) else filling
            m.candidates.append(("system", filling, site))


def _formatted(m: Machine, field: str, value: Value, template: str, site: Site) -> Value:
    """A value as `{when:%Y-%m-%d}`, `{{ when.strftime("%Y-%m-%d") }}` or `{{ names | sort }}` shows it."""
    may_sort = "sort" in template and field.isidentifier()
    if may_sort and re.search(rf"\b{field}\b[^{{}}]{{0,80}}\| *(?:dict)?sort\b", template):
        return in_fixed_order(m, value, site)
    spec = re.search(rf"""\{{\s*{field}(?::|\.strftime\(["'])(%[^}}"']*)""", template) if field != ANY_KEY else None
    if not spec:
        return value
    shown: list[Value] = [Const(spec[1])]
    return library.eventually(
        m, value, lambda v: method_result(v, "strftime", shown, {}) if isinstance(v, Changing) else v
    )
