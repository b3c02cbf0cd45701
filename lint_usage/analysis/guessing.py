"""Which method of the project is meant by a call on an object of unknown class."""

from lint_usage.analysis import following, methods
from lint_usage.analysis.arguments import Arguments
from lint_usage.analysis.machine import Machine
from lint_usage.analysis.values import Class, Function, Object
from lint_usage.providers import apis, sinks
from lint_usage.source.leads import parameters_of
from lint_usage.source.outline import Piece


def methods_meant(m: Machine, callee: Object, args: Arguments) -> list[Function]:
    """From here on the object counts as an instance of the method's class."""
    owner = callee.parent
    if not owner or callee.qualified:
        return []
    if following.carries_counts(m, args) and (only := _only_method(m, callee.name)):
        owner.cls = owner.cls or Class(only.owner or only)
        return [Function(only, receiver=owner)]
    if owner.cls or callee.name not in m.via_names:
        return []
    # It is asked for the very method whose callers are being evaluated.
    named = sorted((one for one in m.via.pieces if one.name == callee.name and one.owner), key=lambda one: one.key)
    wanted = [one for one in named if one in m.via.counts or (_is_on_adapter(callee) and _fits(m, one, args))]
    m.chose_adapter |= bool(wanted)
    return [_on(owner if len(wanted) == 1 else Object(owner.name, owner.parent, owner.site), one) for one in wanted]


def _on(receiver: Object, method: Piece) -> Function:
    receiver.cls, receiver.is_guessed = Class(method.owner or method), True
    return Function(method, receiver=receiver)


def _only_method(m: Machine, name: str) -> Piece | None:
    """Only one class nearby has such a method."""
    is_common = methods.is_modelled(name) or name in sinks.LOGGING
    found = [] if is_common else m.project.users.methods_near(m.frame.piece.outline, name)
    return found[0] if len(found) == 1 else None


def _fits(m: Machine, method: Piece, args: Arguments) -> bool:
    """Each method of this name nearby would take the arguments for the same thing."""

    def taking(one: Piece) -> list[str]:
        return list(parameters_of(one))[1 : 1 + len(args.positional)]

    namesakes = m.project.users.methods_near(m.frame.piece.outline, method.name)
    return all(taking(one) == taking(method) for one in namesakes if one is not m.frame.piece)


def _is_on_adapter(callee: Object) -> bool:
    """Its object is named for a model or its provider, and does not come from a library."""
    is_own = not any(link.qualified or link.foreign for link in callee.lineage())
    return is_own and any(map(apis.ADAPTER.search, callee.steps()[-3:-1]))
