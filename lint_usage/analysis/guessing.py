"""Which method of the project is meant by a call on an object of unknown class."""

from lint_usage.analysis import following, methods
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import Class, Function, Object
from lint_usage.providers import apis, sinks
from lint_usage.source.outline import Piece


def methods_meant(m: Machine, callee: Object, args: Arguments) -> list[Function]:
    """Their object takes on their class."""
    owner = callee.parent
    if not owner or callee.qualified:
        return []
    if following.carries_counts(m, args) and (only := _only_method(m, callee.name)):
        owner.cls = owner.cls or Class(only.owner or only)
        return [Function(only, receiver=owner)]
    if owner.cls or callee.name not in m.via_names:
        return []
    # It is asked for the very method whose callers are being evaluated.
    pieces = m.via.pieces if _is_on_adapter(callee) else m.via.counts
    wanted = sorted((one for one in pieces if one.name == callee.name and one.owner), key=lambda one: one.key)
    m.chose_adapter |= bool(wanted)
    return [_on(owner if len(wanted) == 1 else Object(owner.name, owner.parent, owner.site), one) for one in wanted]


def _on(receiver: Object, method: Piece) -> Function:
    receiver.cls, receiver.is_guessed = Class(method.owner or method), True
    return Function(method, receiver=receiver)


def _only_method(m: Machine, name: str) -> Piece | None:
    """Only one class nearby has such a method."""
    is_common = methods.is_modelled(name) or name in sinks.LOGGING
    return None if is_common else m.project.users.only_method(m.frame.piece.outline, name)


def _is_on_adapter(callee: Object) -> bool:
    """Its object is named for a model or its provider, and does not come from a library."""
    is_own = not any(link.qualified or link.foreign for link in callee.lineage())
    return is_own and any(map(apis.ADAPTER.search, callee.steps()[-3:-1]))
