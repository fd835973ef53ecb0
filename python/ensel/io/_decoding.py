"""A text file's bytes, as UTF-8."""

import codecs
import math

import charset_normalizer

from ensel.io._ledger import Page

# In order of preference, since bytes that are sound Unicode are that by no accident.
_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]


class NotTextError(ValueError):
    """The bytes are no lines of text in any encoding that is looked for."""


def as_utf8(path: str, data: bytes, encoding: str | None, page: Page) -> bytes:
    """Decode as the user says, or else as charset-normalizer finds."""
    chosen = encoding or _encoding_of(data)
    if encoding is None and chosen == "cp1252":
        page.note("the text is read as Windows-1252, since it is not Unicode")
        # Its other letters would be garbled, if it is UTF-8 but for a stray byte.
        chosen = chosen if data.decode(errors="ignore").isascii() else "utf_8"
    try:
        return data.decode(chosen).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"{path}, row {row}: this is not {encoding or 'UTF-8'} text; repair that row, or name "
            "the file's encoding with --encoding"
        ) from None


def _encoding_of(data: bytes) -> str:
    promised = _WIDE if b"\0" in data[:1000] else _NARROW
    # No text is too untidy: ids and names are not prose.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=promised, threshold=math.inf, preemptive_behaviour=False
    )
    fitting = [
        name
        for match in matches
        for name in match.could_be_from_charset
        if name in _NARROW or "\n" in data.decode(name, "replace").partition("\0")[0]
    ]
    if not fitting:
        raise NotTextError
    return min(fitting, key=promised.index)
