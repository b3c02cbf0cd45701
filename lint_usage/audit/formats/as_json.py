"""`--output-format json`: one object, with nothing cut short but the list of unusable log lines."""

from typing import Any

from lint_usage.audit.assessment import Assessed, Audit
from lint_usage.audit.inventory import Inventory
from lint_usage.audit.pricing import Cost
from lint_usage.audit.sections import verdict
from lint_usage.audit.traffic import Traffic, Volume
from lint_usage.report.as_json import dumps, place, record


def render(audit: Audit) -> str:
    report = {
        "verdict": verdict.headline(audit),
        "summary": list(verdict.summary(audit)),
        "findings": list(map(_finding, audit.findings)),
        "inventory": _inventory(audit.inventory),
        "traffic": audit.traffic and _traffic(audit, audit.traffic),
    }
    return dumps(report)


def _finding(one: Assessed) -> dict[str, Any]:
    impact = one.impact and one.impact._asdict()
    return {**record(one.finding), "consequence": one.consequence.value, "latent": one.latent, "impact": impact}


def _inventory(seen: Inventory) -> dict[str, Any]:
    return {
        "files": seen.files,
        "skipped": [{"message": finding.message, **place(finding.span)} for finding in seen.skipped],
        "requests": [{"provider": one.provider, "caching": one.caching, **place(one.span)} for one in seen.requests],
        "stream_handlers": [{"provider": one.provider, **place(one.span)} for one in seen.streams],
        "reads_understood": [{"provider": one.provider, **place(one.span)} for one in seen.understood],
        "reads_not_understood": [place(one.span) for one in seen.not_understood],
    }


def _traffic(audit: Audit, traffic: Traffic) -> dict[str, Any]:
    lines = traffic.lines
    causes = [{"code": finding.code, **place(finding.span)} for finding in audit.prefix_findings]
    return {
        "logs": traffic.paths,
        **_volume(traffic.volume),
        "lines": {
            "repeated": traffic.repeats,
            "without_usage": lines.without_usage,
            "blank": lines.blank,
            "unusable": lines.unusable,
        },
        "unusable": [{"line": f"{line.path}:{line.row}", "message": line.cause} for line in lines.named],
        "by_model": [{"model": name or None, **_volume(one)} for name, one in traffic.by_model.items()],
        "period": traffic.unit if any(traffic.by_period) else None,
        "by_period": [{"period": name or None, **_volume(one)} for name, one in traffic.by_period.items()],
        "symptoms": [
            {
                "name": symptom.kind.value,
                "model": symptom.model or None,
                "message": symptom.message,
                "findings": causes if symptom.is_lost_cache else [],
            }
            for symptom in audit.symptoms
        ],
        "cost": audit.cost and _cost(audit.cost),
    }


def _volume(volume: Volume) -> dict[str, Any]:
    return {"requests": volume.requests, "tokens": {**volume.tokens.split, "total": volume.tokens.total}}


def _cost(cost: Cost) -> dict[str, Any]:
    return {
        "lines": {name: line._asdict() for name, line in cost.lines.items()},
        "total": cost.total,
        "dashboard": cost.dashboard,
        "missing_rates": cost.missing,
    }
