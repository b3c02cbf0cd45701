"""The line that closes a run, and the table of `--statistics`."""

from collections import Counter

from lint_usage.check import Report
from lint_usage.report.text import counted, styled


def statistics(report: Report) -> list[tuple[str, str, int]]:
    """Each code with its name and how often it was found, commonest first."""
    counts = Counter(sorted((finding.code, finding.name) for finding in report.findings))
    return [(code, name, count) for (code, name), count in counts.most_common()]


def statistics_table(report: Report) -> str:
    return "".join(f"{count:>5}  {styled(code, 'fault')}  {name}\n" for code, name, count in statistics(report))


def diff_line(report: Report, fixed: int) -> str:
    """What `--diff` would do, where `report` holds what it would leave."""
    if not report.findings:
        return f"Would fix {counted(fixed, 'problem')}." if fixed else closing_line(report)
    if not fixed:
        return closing_line(report, fixed)
    return f"Would fix {counted(fixed, 'problem')} and leave {len(report.findings):,}{_fixable(report)}."


def closing_line(report: Report, fixed: int | None = None) -> str:
    """`fixed` is None when no fixes were asked for."""
    files = counted(len(report.files), "file")
    sentences = [f"Fixed {counted(fixed, 'problem')}."] if fixed else []
    if report.findings:
        found = counted(len(report.findings), "more problem" if fixed else "problem")
        sentences.append(f"Found {found} in {files}{_fixable(report)}.")
        if fixed == 0 and not any(finding.fix for finding in report.findings):
            sentences.append("There is no automatic fix for " + ("it." if len(report.findings) == 1 else "them."))
    else:
        sentences.append(f"No problems {'left' if fixed else 'found'} in {files}.")
    if report.doubtful:
        levels = sorted({finding.confidence for finding in report.doubtful})
        kind = f"{levels[0]!s}-confidence" if len(levels) == 1 else "low- and medium-confidence"
        hidden = counted(report.hidden, f"{kind} finding")
        sentences.append(f"{hidden} hidden; see --min-confidence {levels[0]!s}.")
    if report.unchanged:
        sentences.append(f"{counted(report.unchanged, 'finding')} on unchanged lines left out.")
    if report.baselined:
        sentences.append(f"The baseline holds back {counted(report.baselined, 'finding')}; see --no-baseline.")
    if report.stale:
        stale = counted(report.stale, "baseline entry is", "baseline entries are")
        sentences.append(f"{stale} stale; update it with `lint-usage baseline`.")
    return " ".join(sentences)


def _fixable(report: Report) -> str:
    safety = Counter(finding.fix.safe for finding in report.findings if finding.fix)
    parts = [f"{safety[True]} fixable with --fix"] if safety[True] else []
    if safety[False]:
        parts.append(f"{safety[False]} {'more' if parts else 'fixable'} with --fix --unsafe-fixes")
    return f" ({', '.join(parts)})" if parts else ""
