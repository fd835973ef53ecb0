"""The members' weights as bars."""

from collections.abc import Hashable, Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ensel import Ensemble
from ensel._inputs.arguments import check_count
from ensel._output.html import are_shares, heaviest_first, weight_text
from ensel.plot._axes import axes_for
from ensel.plot._rows import check_ensemble
from ensel.plot._text import name_rows

_MOST_BARS = 1000


def weights(
    ensemble: Ensemble,
    families: Iterable[Hashable] | Mapping[Hashable, Hashable] | None = None,
    *,
    max_bars: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw the weight of each member, or of each family, heaviest first, whatever its sign.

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
    is_share = are_shares(shares.values())
    colors = ["C1" if weight < 0 else "C0" for _, weight in bars[:max_bars]]
    if len(bars) > max_bars:
        rest = bars[max_bars - 1 :]
        bars[max_bars - 1 :] = [(f"{len(rest):,} more", sum(weight for _, weight in rest))]
        colors[-1] = "0.65"
    names, sizes = zip(*bars, strict=True)
    labels = [weight_text(size, is_share) for size in sizes]
    low, high = min(0, *sizes), max(0, *sizes)
    room = (0.26 if low < 0 else 0.19) * (high - low) or 1

    ax = axes_for(ax, (6.4, 0.9 + 0.27 * len(bars)))
    drawn = ax.barh(range(len(bars)), sizes, height=0.7, color=colors)
    ax.bar_label(drawn, labels, padding=3, fontsize="small", usetex=False)
    name_rows(ax, names)
    ax.set(xlim=(low - room if low < 0 else 0, high + room), xlabel="weight")
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5])
    if is_share:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        ax.axvline(0, color="0.3", linewidth=0.8)
        ax.set_xlabel(f"weight, in {ensemble.space} space")
    return ax


def family_shares(
    ensemble: Ensemble, families: Iterable[Hashable] | Mapping[Hashable, Hashable]
) -> dict[Hashable, float]:
    """Return each family's weight, heaviest first."""
    from ensel.analysis import family_weights  # It loads scikit-learn, which is slow.

    table = family_weights(ensemble, families)
    return heaviest_first(dict(zip(table.rows, table.values[:, 0].tolist(), strict=True)))
