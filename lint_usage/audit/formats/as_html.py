"""`--output-format html`: one file with no script, which asks nothing of the network."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from lint_usage.audit.assessment import Audit
from lint_usage.audit.document import Block, Bullets, Chart, Entry, Heading, Paragraph, Table, marked_up
from lint_usage.audit.sections import TITLE, document
from lint_usage.report.text import printable

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
{body}
<footer>Made by lint-usage from the source code and any logs named above. None of the code was run.</footer>
</main>
</body>
</html>
"""


def render(audit: Audit) -> str:
    style = files("lint_usage.audit.formats").joinpath("report.css").read_text(encoding="utf-8")
    return _PAGE.format(title=TITLE, style=style, body="\n".join(map(_element, document(audit))))


def _element(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{_inline(text)}</h{level}>"
        case Paragraph(text, is_headline):
            return f'<p class="headline">{_inline(text)}</p>' if is_headline else f"<p>{_inline(text)}</p>"
        case Bullets(items):
            return f"<ul>{_each('li', ('<br>'.join(map(_inline, item)) for item in items))}</ul>"
        case Table(head, rows):
            body = _each("tr", (_each("td", map(_text, row)) for row in rows))
            return f'<div class="table"><table><tr>{_each("th", map(_text, head))}</tr>{body}</table></div>'
        case Chart():
            return _chart(block)
        case Entry():
            return _entry(block)


def _chart(chart: Chart) -> str:
    longest = max(sum(numbers) for _, numbers in chart.bars) or 1
    legend = "".join(f'<span><i class="kind{index}"></i>{name}</span>' for index, name in enumerate(chart.series))
    rows = []
    for label, numbers in chart.bars:
        parts = "".join(
            f'<i class="kind{index}" style="width:{number / longest:.2%}" title="{name}: {number:,}"></i>'
            for index, (name, number) in enumerate(zip(chart.series, numbers, strict=True))
            if number
        )
        rows.append(f'<span>{_text(label)}</span><span class="bar">{parts}</span><span>{sum(numbers):,}</span>')
    return (
        f'<figure><figcaption><b>{chart.title}</b>{legend}</figcaption><div class="bars">{"".join(rows)}</div></figure>'
    )


def _entry(entry: Entry) -> str:
    code = "".join(
        f'<span class="{"faulty" if line.is_faulty else "context"}"><i>{line.row}</i>{_text(line.text)}\n</span>'
        for line in entry.code
    )
    details = "".join(f"<dt>{label}</dt><dd>{_inline(text)}</dd>" for label, text in entry.details)
    return (
        f'<article class="{entry.confidence}"><h4>{_inline(entry.title)}</h4>'
        f'<p class="place"><code>{_text(entry.place)}</code> {entry.confidence} confidence</p>'
        f"<pre>{code}</pre><dl>{details}</dl></article>"
    )


def _each(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)


def _text(text: str) -> str:
    return escape(printable(text))


def _inline(text: str) -> str:
    return marked_up(text, escape, lambda code: f"<code>{escape(code)}</code>")
