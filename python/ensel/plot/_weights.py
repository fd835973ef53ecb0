"""The members' weights as bars."""

from collections.abc import Hashable, Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ensel import Ensemble
from ensel._inputs.arguments import check_count
from ensel._output.html import heaviest_first, percent
from ensel.plot._axes import axes_for
from ensel.plot._rows import check_ensemble
from ensel.plot._text import write

_MOST_BARS = 1000


def weights(
    ensemble: Ensemble,
    families: Iterable[Hashable] | Mapping[Hashable, Hashable] | None = None,
    *,
    max_bars: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw the weight of each member, or of each family, heaviest first.

    Parameters
    ----------
    ensemble : Ensemble
    families : sequence or dict, optional
        The family of every model given to the selection, in order or by the model's name.
    max_bars : int, default 15
        If there would be more bars, the last one gathers the lightest.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ensel
    >>> ensemble = ensel.select({"low": [0, 1], "high": [2, 3], "far": [9, 9]}, [1, 2], "rmse")
    >>> ax = weights(ensemble, ["tree", "tree", "net"])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['tree', 'net']
    """
    check_ensemble(ensemble)
    max_bars = check_count("max_bars", max_bars, 2, _MOST_BARS)
    shares = ensemble.members if families is None else family_shares(ensemble, families)
    bars = list(heaviest_first(shares).items())
    colors = ["C0"] * min(len(bars), max_bars)
    if len(bars) > max_bars:
        rest = bars[max_bars - 1 :]
        bars[max_bars - 1 :] = [(f"{len(rest):,} more", sum(weight for _, weight in rest))]
        colors[-1] = "0.65"
    names, sizes = zip(*bars, strict=True)

    ax = axes_for(ax, (6.4, 0.9 + 0.27 * len(bars)))
    drawn = ax.barh(range(len(bars)), sizes, height=0.7, color=colors)
    ax.bar_label(drawn, list(map(percent, sizes)), padding=3, fontsize="small", usetex=False)
    ax.set_yticks(range(len(bars)))
    labels = ax.get_yticklabels()
    # The axis restores its labels' text at each drawing, so it has to be told as well.
    ax.set_yticklabels([write(label, name) for label, name in zip(labels, names, strict=True)])
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, 1.19 * max(sizes)), ylim=(len(bars) - 0.4, -0.6), xlabel="weight")
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def family_shares(
    ensemble: Ensemble, families: Iterable[Hashable] | Mapping[Hashable, Hashable]
) -> dict[Hashable, float]:
    """Return each family's weight, heaviest first."""
    from ensel.analysis import family_weights  # It loads scikit-learn, which is slow.

    table = family_weights(ensemble, families)
    return dict(zip(table.rows, table.values[:, 0].tolist(), strict=True))
