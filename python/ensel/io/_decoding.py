"""A text file's bytes, as UTF-8."""

import codecs
import math

import charset_normalizer

from ensel.io._ledger import Page


class NotTextError(ValueError):
    """The bytes are no text in any encoding that is looked for."""


def as_utf8(path: str, data: bytes, encoding: str | None, page: Page) -> bytes:
    """Decode as the user says, or else as charset-normalizer finds."""
    utf8 = _as_named(path, data, encoding) if encoding else _as_found(data, page)
    return utf8.removeprefix(codecs.BOM_UTF8)


def _as_named(path: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"{path}, row {row}: this is not {encoding} text; repair that row, or name the "
            "file's encoding with --encoding"
        ) from None


def _as_found(data: bytes, page: Page) -> bytes:
    # Ids and names are not prose. Judged by how tidy they look, sound UTF-8 can lose to
    # Windows-1252, so the library is given next to nothing to judge, and goes by what decodes.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match)[:250]:  # A binary format may decode too.
        raise NotTextError
    if match.encoding == "cp1252":
        page.note(
            "the text is not sound Unicode, so it is read as Windows-1252",
            "confirm that with --encoding cp1252, or name another; --encoding utf-8 finds a "
            "damaged row",
        )
    return str(match).encode()
