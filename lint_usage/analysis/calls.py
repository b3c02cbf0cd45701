"""Evaluates a call: to a library, to an SDK, or to the project's own code, which is followed only where it matters."""

import libcst as cst

from lint_usage.analysis import access, classes, following, functions, guessing, library, methods, requests, usage
from lint_usage.analysis.arguments import Arguments, Partial, evaluate_arguments, put_keywords
from lint_usage.analysis.assignments import key_of
from lint_usage.analysis.changes import is_changing
from lint_usage.analysis.facts import Copy
from lint_usage.analysis.joins import count_in, each, join, present
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.names import constant, external
from lint_usage.analysis.values import (
    RESULT,
    UNKNOWN,
    Class,
    Const,
    Function,
    Module,
    Object,
    Record,
    Text,
    Value,
    known,
    label,
)
from lint_usage.providers import caching, sinks
from lint_usage.providers.changing import clock_type
from lint_usage.providers.dialects import ROLES
from lint_usage.source.outline import Piece
from lint_usage.source.parsing import Site

_MAX_DEFERRED_DEPTH = 5
#: With these a library's model keeps whatever it is given, whichever type it declares.
_UNCHECKED_CONSTRUCTORS = ("construct", "model_construct")
#: With these a pydantic model is filled from a dict or an object.
_VALIDATORS = ("model_validate", "parse_obj")
#: Functions that call their first argument with the others.
_CALLERS = frozenset(
    {"to_thread", "partial", "submit", "run_sync", "run_in_threadpool", "retry", "call", "sync_to_async"}
)


def call(m: Machine, node: cst.Call) -> Value:
    if type(node.func) is cst.Attribute:
        owner, name = m.eval(node.func.value), node.func.attr.value
        args = evaluate_arguments(m, node)
        result = each(owner, lambda one: _call_member(m, one, name, args))
    else:
        callee = m.eval(node.func)
        args = evaluate_arguments(m, node)
        result = each(callee, lambda one: call_value(m, one, args))
    if m.calls is not None:
        m.calls.append((functions.last_name(node.func), args.site))
    return result


def _call_member(m: Machine, owner: Value, name: str, args: Arguments) -> Value:
    if isinstance(owner, Object):
        if owner.name == "super":
            return _call_inherited(m, owner, name, args)
        if owner.resolve and (found_owner := _find_owner(m, owner, name, args)) is not owner:
            return each(found_owner, lambda one: _call_member(m, one, name, args))
        if owner.cls and (found := classes.called_method(m, owner.cls.piece, name)) and not classes.is_property(found):
            return call_value(m, Function(found, receiver=owner) if found.kind == "def" else Class(found), args)
    if name in _VALIDATORS and isinstance(owner, Class) and following.carries_counts(m, args):
        fields = Arguments(args.site)
        fields.spreads.append(args.at(0))
        return _construct(m, owner, fields)
    if not _is_namespace(owner, name) and (result := methods.call_method(m, owner, name, args)) is not None:
        return result
    callee = present(access.member(m, owner, name, args.site), UNKNOWN)
    return each(callee, lambda one: call_value(m, one, args))


def _is_namespace(owner: Value, name: str) -> bool:
    """Whether a call is to a function in a module or class. A template may be imported from a file that is not here."""
    if isinstance(owner, Object) and owner.qualified:
        is_template = "." in owner.qualified and (methods.is_rendering(name) or owner.name.isupper())
        return name != "get" and not is_template
    return isinstance(owner, (Module, Class))


def _call_inherited(m: Machine, proxy: Object, name: str, args: Arguments) -> Value:
    for base in proxy.arguments:
        if isinstance(base, Class) and (found := classes.method(m, base.piece, name)) and found.kind == "def":
            return call_value(m, Function(found, receiver=m.frame.receiver), args)
    if name == "__init__" and proxy.arguments:
        requests.note_prompts(m, label(proxy.arguments[0]), args, in_project=False)
    return _call_unknown(m, Object(name, proxy), args)


def _find_owner(m: Machine, owner: Object, name: str, args: Arguments) -> Value:
    """Work out what a method's object is, if that is worth the other calls which it may mean following."""
    if owner.is_global or name in m.via_names:
        return m.force(owner)
    if name in sinks.LOGGING or (methods.is_modelled(name) and name not in ("add", "update")):
        return owner
    if any(map(_is_changing_text, args.values)):
        return m.force(owner)
    return m.force_for_counts(owner) if following.carries_counts(m, args) else owner


def _is_changing_text(value: Value) -> bool:
    return isinstance(value, Text) and value.changing


def call_value(m: Machine, callee: Value, args: Arguments) -> Value:
    callee = known(callee)
    if isinstance(callee, Object):
        if m.has_wrappers and (declared := requests.call_wrapper(m, callee.steps(), args)) is not None:
            return declared
        if callee.is_global and (forced := m.force(callee)) is not callee:
            return each(forced, lambda one: call_value(m, one, args))
        if callee.qualified and (result := library.call_library(m, callee.qualified, args)) is not None:
            return result
        return _call_unknown(m, callee, args)
    if isinstance(callee, Function):
        steps = callee.piece.qualified_name.split(".") if m.has_wrappers else None
        return (steps and requests.call_wrapper(m, steps, args)) or _call_function(m, callee, args)
    if isinstance(callee, Partial):
        return call_value(m, callee.function, args.after(callee.bound))
    return _construct(m, callee, args) if isinstance(callee, Class) else _call_unknown(m, Object(""), args)


def _call_function(m: Machine, function: Function, args: Arguments) -> Value:
    piece = function.piece
    prompts_change = requests.note_prompts(m, piece.name, args)
    if functions.is_running(m, function) or m.is_spent:
        return _result(m, Object(piece.name), args)
    if function.node:
        for frame in m.frame.chain():
            frame.uncalled.pop(function.node, None)
    elif not (prompts_change or following.matters(m, piece, args)):
        receiver = function.receiver if isinstance(function.receiver, Object) else None
        result = _result(m, Object(piece.name, receiver), args)
        return m.defer(
            result, lambda: _follow(m, function, args) if following.matters_later(m, piece, args) else UNKNOWN
        )
    return _follow(m, function, args)


def _follow(m: Machine, function: Function, args: Arguments) -> Value:
    if m.is_spent or (m.muted and m.frame.depth > _MAX_DEFERRED_DEPTH):
        return UNKNOWN
    steps = m.steps
    result = functions.run(m, function, functions.bound(m, function, args), args)
    if not m.muted and not function.node:
        m.followed.add(function.piece)
    # An abstract method or a hook: whatever overrides it gets the arguments.
    is_stub = result is UNKNOWN and m.steps - steps <= 4
    return _result(m, Object(function.piece.name), args, escapes=is_stub) if result is UNKNOWN else result


def _construct(m: Machine, cls: Class, args: Arguments) -> Value:
    name = cls.piece.name
    instance = _instance(m, Object(name), args)
    instance.cls = cls
    m.instances.append(instance)
    prompts_change = requests.note_prompts(m, name, args)

    def build() -> Value:
        initialiser = classes.method(m, cls.piece, "__init__")
        if initialiser and not args.positional and _keeps_keywords(m, initialiser):
            return instance
        if initialiser and not functions.is_running(m, function := Function(initialiser, receiver=instance)):
            _follow(m, function, args)
            return instance
        declared = classes.field_names(m, cls.piece)
        for index, (field, value) in enumerate(zip(declared, args.positional, strict=False)):
            access.store(m, instance, field, value, args.sites.get(index, args.site))
        unset = [field for field in declared if field not in instance.fields]
        if any(map(count_in, instance.fields.values())):
            m.emit(Copy(cls, instance, tuple(declared), args.site))
            _fill_labels(m, cls, instance, unset)
        _fill_from_usage(m, instance, unset, args.site)
        if finisher := classes.method(m, cls.piece, "__post_init__"):
            functions.invoke(m, Function(finisher, receiver=instance), [])
        return instance

    # Keywords are nearly always stored under their own names, which is all that most code needs to know.
    put_keywords(m, args, instance)
    wanted = any(piece is cls.piece or piece.owner is cls.piece for piece in m.via.counts)
    wanted = wanted or (any(piece.owner is cls.piece for piece in m.via.prompts) and following.passes_changes(m, args))
    wanted = wanted or (m.counting and any(map(count_in, args.values)))
    if wanted or prompts_change or following.carries_counts(m, args) or any(map(is_changing, args.positional)):
        build()
    else:
        instance.pending += (m.lazy(RESULT, lambda: build() and UNKNOWN),)
    return instance


def _fill_labels(m: Machine, cls: Class, instance: Object, unset: list[str]) -> None:
    """A flag or provider that is left at its default says what a record's counts hold."""
    for field in () if instance.rest else unset:
        default = classes.declared_value(m, cls.piece, field)
        if isinstance(default, Const) and isinstance(default.value, (bool, str)):
            m.write(instance, field, default)


def _fill_from_usage(m: Machine, instance: Object, unset: list[str], site: Site) -> None:
    """The counts of a usage that was unpacked into a record."""
    if any(isinstance(rest, Object) and usage.is_usage(rest) for rest in instance.rest):
        for field in filter(ROLES.__contains__, unset):
            m.write(instance, field, access.member(m, instance, field, site, "key"))


def _keeps_keywords(m: Machine, initialiser: Piece) -> bool:
    """Whether to take it that a constructor stores its keywords under their own names, and not run it."""
    return classes.is_long(initialiser) or (m.frame.name == "__init__" and classes.only_hands_on(m, initialiser))


def _instance(m: Machine, callee: Object, args: Arguments) -> Object:
    instance = _result(m, callee, args)
    instance.built, instance.type_name = True, callee.qualified or callee.name
    instance.arguments = tuple(args.positional)
    is_message = len(args.positional) == 2 and callee.name.endswith("Message")
    if is_message and label(args.at(0)).lower() in caching.MESSAGE_ROLES:
        instance.fields.update(role=args.at(0), content=args.at(1))
        instance.sites["content"] = args.sites.get(1, args.site)
    if not m.muted:
        m.candidates.append(("instance", instance, args.site))
    return instance


def _result(m: Machine, callee: Object, args: Arguments, escapes: bool = True) -> Object:
    """The result of a call that is not followed. Whatever went in is out of sight from here on."""
    result = Object(RESULT, callee, args.site)
    result.arguments = args.values
    if m.handling and any(isinstance(value, Object) and usage.event_of(value) for value in map(known, args.values)):
        result.stream, result.event = m.handling
    if escapes and m.counting and not m.muted:
        usage.escape(m, args.site, "logged" if _is_logging(callee) else "kept", *args.values)
    return result


def _is_logging(callee: Object) -> bool:
    on_logger = callee.parent is not None and "log" in callee.parent.name.lower()
    is_shown = callee.qualified.rpartition(".")[0] in sinks.SCREENS
    return is_shown or callee.name in sinks.LOGGING or (on_logger and callee.name in ("msg", "trace", "success"))


def _call_unknown(m: Machine, callee: Object, args: Arguments) -> Value:
    if (reply := requests.send(m, callee, args)) is not None:
        return reply
    if callee.name in _UNCHECKED_CONSTRUCTORS and callee.qualified:
        callee = external(callee.qualified.rpartition(".")[0])
    if callee.name == "parse" and not args.values and callee.parent and "parse" in callee.parent.asked:
        return callee.parent  # A reply that may still be raw is the same reply once it is parsed.
    first = known(args.at(0))
    if callee.name in _CALLERS and isinstance(first, (Function, Partial, Object)) and not _is_on_sdk(callee):
        # A partial is called here too, since its own call may be out of sight.
        result = call_value(m, first, rest := args.without_first())
        function = m.force_for_counts(first) if callee.name == "partial" else None
        return Partial(function, rest) if isinstance(function, Function) else result
    if callee.name == "run_in_executor" and len(args.positional) > 1:
        return call_value(m, args.at(1), args.without_first().without_first())
    if callee.name in ("map", "imap") and isinstance(constant(m, first), Function):
        return library.call_library(m, "map", args) or UNKNOWN
    if meant := guessing.methods_meant(m, callee, args):
        return join([_call_function(m, method, args) for method in meant])
    requests.note_prompts(m, callee.name, args, in_project=False)
    requests.note_tools(m, callee, args)
    if callee.name.lstrip("_")[:1].isupper():
        result = _instance(m, callee, args)
        result.built = not args.spreads
        put_keywords(m, args, result)
        if callee.dialect:
            # An SDK's model has its own fields, whatever was unpacked to build it.
            result.rest = ()
        return result
    result = _result(m, callee, args)
    if m.counting or "cache_control" in args.keywords:
        _note_slots(m, callee, args)
    if callee.parent and callee.parent.item_cls:
        result.item_cls = callee.parent.item_cls
    return m.defer(result, lambda: _call_when_known(m, callee, result, args)) if callee.parent else result


def _is_on_sdk(callee: Object) -> bool:
    """An agent's `run_sync` takes a prompt, and not a function."""
    return any(link.dialect for link in callee.lineage())


def _call_when_known(m: Machine, callee: Object, result: Object, args: Arguments) -> Value:
    assert callee.parent
    owner = m.force(callee.parent)
    if owner is not callee.parent:
        return each(owner, lambda one: _call_member(m, one, callee.name, args))
    if (forced := m.force(callee)) is not callee:
        return each(forced, lambda one: call_value(m, one, args) if _is_worth_calling(one) else UNKNOWN)
    result.item_cls = callee.parent.item_cls or callee.item_cls
    if callee.name in ("first", "one", "get", "one_or_none", "model_validate") and not args.positional:
        result.cls = result.item_cls
    return UNKNOWN


def _is_worth_calling(callee: Value) -> bool:
    is_clock = isinstance(callee, Object) and clock_type(callee.steps()) is not None
    return is_clock or isinstance(callee, (Function, Class))


def _note_slots(m: Machine, callee: Object, args: Arguments) -> None:
    """Keywords of an unknown function, and pairs such as `span.set_attribute("gen_ai.usage.input_tokens", n)`."""
    if _is_logging(callee):
        return
    keywords = Object(callee.name, site=args.site)
    keywords.type_name = callee.name
    put_keywords(m, args, keywords)
    if callee.name == "record" and _is_for_input_tokens(known(args.keywords.get("attributes", args.at(1)))):
        access.note_entry(m, keywords, sinks.TOKEN_HISTOGRAM, args.at(0), args.sites.get(0, args.site))
    for index, value in enumerate(args.positional[1:]):
        if count_in(value) and isinstance(key := key_of(m, args.positional[index]), str):
            keep = access.store if m.handling and callee.name.startswith("set") else access.note_entry
            keep(m, callee.parent or keywords, key, value, args.sites.get(index + 1, args.site))


def _is_for_input_tokens(attributes: Value) -> bool:
    entries = attributes.entries() if isinstance(attributes, Record) else ()
    return any(key.endswith(sinks.TOKEN_TYPE_KEYS) and label(value).lower() == "input" for key, value in entries)
