"""Users' names as Matplotlib text: literal, short, and in a font that has their characters."""

import functools
import unicodedata
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text

# In narrow characters. A longer name loses its middle, since names often differ at the end.
_WIDTH = 32


def write(text: Text, name: object, before: str = "", after: str = "") -> str:
    """Make ``text`` show ``name`` between two phrases of ours, and return what it shows."""
    own_font = get_font(findfont(text.get_fontproperties()))
    families = dict.fromkeys(text.get_fontfamily())
    pieces = []
    for character in str(name):
        is_drawable = character.isprintable()
        if is_drawable and not own_font.get_char_index(ord(character)):
            family = _family_with(character)
            is_drawable = family is not None
            if family is not None:
                families[family] = None
        pieces.append(character if is_drawable else character.encode("unicode_escape").decode())
    shown = before + _shortened(pieces) + after
    text.set(text=shown, fontfamily=list(families), parse_math=False, usetex=False)
    return shown


def name_rows(ax: Axes, names: Sequence[object]) -> None:
    """Put a name at each whole number of the vertical axis, the first at the top."""
    ax.set_yticks(range(len(names)))
    labels = ax.get_yticklabels()
    # The axis restores its labels' text at each drawing, so it has to be told as well.
    ax.set_yticklabels([write(label, name) for label, name in zip(labels, names, strict=True)])
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(names) - 0.4, -0.6)


def legend(ax: Axes, handles: Sequence[Artist], names: Sequence[object]) -> None:
    """Add a legend. The names go in afterwards, or those that begin with "_" could be dropped."""
    box = ax.legend(handles, ["name"] * len(names), loc="best", fontsize="small")
    for text, name in zip(box.get_texts(), names, strict=True):
        write(text, name)


@functools.lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    """Return an installed font family that has this character."""
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        is_regular = font.style == "normal" and font.weight in (400, "normal")
        # A last-resort font claims every character, and draws each as a box.
        if not is_regular or "lastresort" in font.name.lower().replace(" ", ""):
            continue
        try:
            if get_font(font.fname).get_char_index(ord(character)):
                return font.name
        except (OSError, RuntimeError):
            continue  # Matplotlib's cached list can name a font that has been removed.
    return None


def _shortened(pieces: list[str]) -> str:
    if sum(map(_width, pieces)) <= _WIDTH:
        return "".join(pieces)
    return "".join([*_first_half(pieces), "…", *reversed(_first_half(pieces[::-1]))])


def _first_half(pieces: list[str]) -> list[str]:
    half = pieces[:_WIDTH]
    while sum(map(_width, half)) >= _WIDTH // 2:
        half.pop()
    return half


def _width(piece: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in piece)
