"""Which edit belongs to which rule."""

from collections.abc import Callable

from lint_usage.analysis.evaluator import Evaluation
from lint_usage.finding import Confidence, Fix
from lint_usage.fixes.edits import (
    add_counts,
    cache_entries,
    default_zero,
    drop_terms,
    merge_events,
    rename_field,
    request_usage,
    sort_items,
    sort_keys,
    split_block,
)
from lint_usage.fixes.edits.code import NoFix, code_at
from lint_usage.rules.problem import Problem

_BUILDERS: dict[str, Callable[[Problem, Evaluation], Fix]] = {
    "LU101": add_counts.cache,
    "LU102": add_counts.cache,
    "LU103": drop_terms.added_twice,
    "LU105": cache_entries.build,
    "LU106": rename_field.build,
    "LU107": default_zero.build,
    "LU108": add_counts.thinking,
    "LU111": drop_terms.subtracted,
    "LU201": merge_events.overwrite,
    "LU202": merge_events.running_sum,
    "LU204": request_usage.build,
    "LU301": split_block.build,
    "LU302": split_block.build,
    "LU303": sort_keys.build,
    "LU304": sort_items.build,
    "LU305": split_block.build,
}


def propose(code: str, problem: Problem, ev: Evaluation) -> Fix | None:
    if code not in _BUILDERS:
        return None
    try:
        fix = _BUILDERS[code](problem, ev)
        is_echoed = code_at(problem.site).is_echoed(problem.site.node)
    except NoFix:
        return None
    is_sure = problem.confidence is Confidence.HIGH
    return fix._replace(safe=fix.safe and is_sure and not is_echoed) if fix.edits else None
