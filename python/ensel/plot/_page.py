"""The report's frame: a page that needs no other file, with pictures and scores inside it."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ensel._output.html import as_text, table

# Narrow, so that the lettering is still readable when a phone shrinks the picture.
_INCHES = 4.8
_DOTS_AN_INCH = 200

_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Ensemble report</title>
<style>
body { max-width: 44rem; margin: 0 auto; padding: 1rem; color: #1b1f23; background: #fff;
  font: 1rem/1.45 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0.5rem 0; font-size: 1.7rem; }
h2 { margin: 2rem 0 0.2rem; font-size: 1.2rem; }
h2, .source { break-after: avoid; }
p { margin: 0.5rem 0; }
.source { padding-left: 0.6rem; border-left: 4px solid #009e73; font-size: 0.9rem; }
.source.flatters { border-color: #e69f00; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0; border-bottom: 1px solid #d8dde2; vertical-align: top; }
th + th, td + td { width: 1%; padding-left: 1rem; }
small { color: #4a545e; }
figure { margin: 0.5rem 0; }
figcaption, footer { color: #4a545e; font-size: 0.9rem; }
footer { margin-top: 2rem; }
img { display: block; width: 32rem; max-width: 100%; margin: 0 auto; }
tr, figure { break-inside: avoid; }
@media (max-width: 36rem) {
  table { font-size: 0.8rem; }
  th + th, td + td { padding-left: 0.5rem; }
  th { white-space: normal !important; }
}
@media print { body { max-width: none; padding: 0; font-size: 10pt; } img { width: 10cm; } }
</style>
</head>
<body>
<h1>Ensemble report</h1>
"""


def page(parts: Iterable[str]) -> bytes:
    """Return the whole file, given the markup of its parts."""
    return f"{_HEAD}{''.join(parts)}</body>\n</html>\n".encode()


def picture(draw: Callable[[Axes], object], height: float, description: str, caption: str) -> str:
    """Return the markup of a plot, whose height is a share of its width."""
    figure = Figure((_INCHES, _INCHES * height), layout="constrained")
    draw(figure.add_subplot())
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=_DOTS_AN_INCH, metadata={"Software": None})
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return (
        f'<figure><img alt="{as_text(description)}" src="{source}">\n'
        f"<figcaption>{as_text(caption)}</figcaption></figure>\n"
    )


def score_table(scores: Mapping[str, float]) -> str:
    """Return the markup of a score for each label."""
    rows = zip(map(as_text, scores), aligned(scores.values()), strict=True)
    return table(["predictor", "score"], rows)


def aligned(scores: Iterable[float]) -> list[str]:
    """Format scores to six figures, with trailing zeros so that their digits line up."""
    return [f"{score:#.6g}".removesuffix(".") for score in scores]
