"""Tables in HTML, for notebooks and for the report. Users' names stay text."""

import html
from collections.abc import Hashable, Iterable, Mapping, Sequence

_MEMBERS_IN_A_NOTEBOOK = 20

# Styles are inline because a style sheet would reach the rest of a notebook.
_NAME = "text-align:left;overflow-wrap:anywhere"
_NUMBER = "text-align:right;white-space:nowrap"
_BAR = "height:3px;margin-top:2px;background:#0072b2;print-color-adjust:exact"


def as_text(value: object) -> str:
    """Return markup that shows ``value`` as it is, even if UTF-8 cannot hold it."""
    return html.escape(str(value).encode(errors="backslashreplace").decode())


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    """Return a table whose rows are a name and then numbers. Every argument is markup."""

    def row(tag: str, cells: Sequence[str]) -> str:
        name, *numbers = cells
        rest = "".join(f'<{tag} style="{_NUMBER}">{number}</{tag}>' for number in numbers)
        return f'<tr><{tag} style="{_NAME}">{name}</{tag}>{rest}</tr>\n'

    title = f'<caption style="{_NAME}">{caption}</caption>' if caption else ""
    body = "".join(row("td", cells) for cells in rows)
    # The classes keep a notebook from reading $...$ in a name as mathematics.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore">{title}\n'
        f"<thead>{row('th', headings)}</thead>\n<tbody>{body}</tbody></table>\n"
    )


def heaviest_first(weights: Mapping[Hashable, float]) -> dict[Hashable, float]:
    """Sort by falling weight; equal weights keep their order."""
    return dict(sorted(weights.items(), key=lambda entry: -entry[1]))


def percent(weight: float) -> str:
    """Format a weight so that one above zero never reads as zero."""
    return "<0.1%" if 0 < weight < 0.0005 else f"{weight:.1%}"


def weight_rows(weights: Mapping[Hashable, float]) -> list[list[str]]:
    """Return a row for each name, in order, with a bar under it for its weight."""
    heaviest = max(weights.values())
    return [
        [
            f'<bdi>{as_text(name)}</bdi><div style="{_BAR};width:{weight / heaviest:.1%}"></div>',
            as_text(percent(weight)),
        ]
        for name, weight in weights.items()
    ]


def notebook_table(members: Mapping[Hashable, float], caption: str) -> str:
    """Return the heaviest members as a table, with one row for all the others."""
    members = heaviest_first(members)
    rows = weight_rows(members)
    if len(rows) > _MEMBERS_IN_A_NOTEBOOK:
        rest = list(members.values())[_MEMBERS_IN_A_NOTEBOOK - 1 :]
        rows[-len(rest) :] = [[f"<em>{len(rest):,} more</em>", as_text(percent(sum(rest)))]]
    return table(["member", "weight"], rows, as_text(caption))
