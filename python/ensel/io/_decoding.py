"""A text file's bytes, as UTF-8."""

import codecs
import math

import charset_normalizer

from ensel.io._ledger import Page

# In order of preference: the library's own ranking can put Windows-1252 before sound UTF-8.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]


class NotTextError(ValueError):
    """The bytes are no lines of text in any encoding that is looked for."""


def as_utf8(path: str, data: bytes, encoding: str | None, page: Page) -> bytes:
    """Decode as the user says, or else as charset-normalizer finds."""
    chosen = encoding or _encoding_of(data)
    try:
        if encoding is None and chosen == "cp1252":
            _refuse_damaged_utf8(data)
            page.note("the text is read as Windows-1252, since it is not Unicode")
        return data.decode(chosen).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"{path}, row {row}: this is not {encoding or 'UTF-8'} text; repair that row, or name "
            "the file's encoding with --encoding"
        ) from None


def _encoding_of(data: bytes) -> str:
    # No text is too untidy: ids and names are not prose.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    found = {name for match in matches for name in match.could_be_from_charset}
    for name in sorted(found, key=_ENCODINGS.index):
        start = data[:100_000].decode(name, "replace")
        if "\0" not in start[:250] and ("\n" in start or not name.startswith("utf_16_")):
            return name
    raise NotTextError


def _refuse_damaged_utf8(data: bytes) -> None:
    """Raise at the stray byte, if the other letters are UTF-8 and would be garbled."""
    if not data.decode(errors="ignore").isascii():
        data.decode()
