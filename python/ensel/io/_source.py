"""From paths to sources: each file's format, its bytes, and the name of its model.

Names are chosen so that a model's held-out and test files give the same one.
"""

import bz2
import codecs
import contextlib
import enum
import gzip
import io
import lzma
import math
import os
import re
import sys
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

import charset_normalizer
import polars as pl

from ensel._output.diagnostics import File, InputError, Remedy
from ensel.io._log import ReadLog, listing, refusal
from ensel.io._options import WHEN, ReadOptions, stem_of_name

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Format(enum.Enum):
    """Each with the endings of its files' names. Any other ending is read as text."""

    TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
    PARQUET = (".parquet", ".pq")
    ARROW = (".feather", ".ftr", ".arrow", ".arrows", ".ipc")
    JSON_LINES = (".jsonl", ".ndjson")
    WORKBOOK = (".xlsx", ".xlsm")
    ARRAYS = (".npy", ".npz")


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
    ".zip": lambda file: zipfile.ZipFile(file).open(_only_member(file)),  # noqa: SIM115
}
_UNSUPPORTED = (
    *(".json", ".xml", ".html", ".yaml", ".yml", ".arff", ".xls", ".xlsb", ".ods", ".pdf"),
    *(".pkl", ".pickle", ".joblib", ".pt", ".h5", ".hdf5", ".mat", ".rds", ".rda", ".rdata"),
    *(".dta", ".sav", ".orc", ".avro", ".db", ".sqlite", ".tar", ".tgz", ".7z", ".rar", ".lz4"),
)
GIVE_A_TABLE = (
    "give CSV or TSV, Parquet, Feather or Arrow, JSON Lines (.jsonl), .xlsx, .npy or .npz, with "
    "that suffix, and compressed only as .gz, .bz2, .xz, .zst or .zip"
)
_CODECS = "snappy|gzip|gz|brotli|zstd|lz4|lzo|bz2"  # Those that a hub's Parquet files may name.
_TABLE = "|".join(re.escape(ending) for kind in Format for ending in kind.value)
_SUFFIX = re.compile(rf"((\.({_CODECS}))?({_TABLE}))?(\.(gz|gzip|bz2|xz|zst|zip))?$", re.I)

_HELD_OUT = "oofs?|val|valid|validation|holdout"
_PURPOSE = rf"({_HELD_OUT}|preds?|predictions?|probs?|probas?|subs?|submissions?|test|train)"
_ENDS = re.compile(rf"^({_PURPOSE}([_\-. ]+|$))+|([_\-. ]+{_PURPOSE})+$", re.I)
# With those, the words that say what a file is, and not whose.
_PLAIN_WORDS = r"df|out|of|folds?|held|cv|y|final|results?|outputs?|scores?|data|probabilities"
_GENERIC = re.compile(rf"(({_PURPOSE}|{_PLAIN_WORDS})([_\-. ]+|$))*", re.I)
_IS_HELD_OUT = re.compile(rf"(?<![a-z])({_HELD_OUT}|cv|backtests?)(?![a-z])", re.I)
_IS_OF_TEST = re.compile(r"(?<![a-z])(test|answers?|solutions?)(?![a-z])", re.I)
_HAS_PURPOSE = re.compile(rf"(?<![a-z])({_PURPOSE}|{WHEN})(?![a-z])", re.I)
# A hub's files are named ROUND-TEAM-MODEL. A round is a date, or letters, digits and underscores.
_ROUND = re.compile(r"(\d{4}-\d\d-\d\d|\w+(?=-[\w+]+-[\w+]+$))-(.+)")

_DAMAGE = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, zstd.ZstdError)
_OUT_OF_REACH = (RuntimeError, pl.exceptions.PanicException)  # A password, or a rare type.
# Latin-1 decodes any bytes, and so gives back those of a code page that is none of these.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class Name(NamedTuple):
    """A model's name, the longer one that it takes if another has the same, and any others."""

    short: str
    long: str
    aliases: tuple[str, ...] = ()

    def spellings(self) -> set[str]:
        return set(map(str.casefold, (self.short, self.long, *self.aliases)))

    def stems(self) -> set[str]:
        return set(map(stem_of_name, (self.short, self.long, *self.aliases)))

    def is_member(self, options: ReadOptions) -> bool:
        return not options.member_stems.isdisjoint(self.stems())


@dataclass(frozen=True)
class Source:
    path: str
    name: Name
    is_named: bool = False  # By the user.
    format: Format = Format.TEXT
    packing: str = ""
    data: bytes | None = None  # Of a pipe, which can be read only once.

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield the bytes, unpacked. Whatever they make a library raise becomes a refusal."""
        # Polars would take a name as a pattern or an address.
        with open(self.path, "rb") if self.data is None else io.BytesIO(self.data) as file:
            try:
                yield _UNPACKERS[self.packing](file) if self.packing else file
            except (*_DAMAGE, pl.exceptions.PolarsError, *_OUT_OF_REACH) as error:
                cause = str(error).partition("\n")[0]
                fault = f" is damaged, or not what its suffix says ({cause})"
                if isinstance(error, _OUT_OF_REACH):
                    fix = "save it as CSV, or its odd columns with .astype(str)"
                    fault = f" cannot be read ({cause}); {fix}"
                raise InputError(File(self.path), fault) from None


def identified(source: Source) -> Source:
    """Find the format and the compression by the suffix."""
    if not os.path.isfile(source.path):
        source = replace(source, data=Path(source.path).read_bytes())
    name, packing = os.path.splitext(source.path.lower())
    if packing not in _UNPACKERS:
        name, packing = name + packing, ""
    else:
        with source.open() as file:
            if file.read(4) == b"PAR1":  # pandas' manual has "df.parquet.gzip", for the codec.
                name, packing = Format.PARQUET.value[0], ""
            elif packing == ".zip":
                name = _only_member(file).lower()
    if name.endswith(_UNSUPPORTED):
        fault = f": the format {os.path.splitext(name)[1]} is unsupported"
        raise refusal(File(source.path), fault, fix=GIVE_A_TABLE)
    kind = next((kind for kind in Format if name.endswith(kind.value)), Format.TEXT)
    return replace(source, format=kind, packing=packing)


def _only_member(file: IO[bytes]) -> str:
    names = zipfile.ZipFile(file).namelist()
    names = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise refusal(File(file.name), f" must hold one file: [{listing(names)}]", fix="unpack it")
    return names[0]


def as_utf8(path: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text, and the encoding that it was in."""
    if encoding is None:
        # Ids are not prose. Judged by how tidy they look, sound UTF-8 can lose to a code page, so
        # the library is given next to nothing to judge, and goes by what decodes.
        (best, *_) = charset_normalizer.from_bytes(
            data, 1, 1, math.inf, _ENCODINGS, preemptive_behaviour=False
        )
        return str(best).encode(), codecs.lookup(best.encoding).name
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), codecs.lookup(encoding).name
    except UnicodeError as error:
        place = File(path, data.count(b"\n", 0, getattr(error, "start", 0)) + 1)
        fix = "repair that row, or name the encoding with {encoding}"
        raise refusal(place, f": this is not {encoding} text", fix=fix) from None


def with_line_feeds(text: bytes) -> bytes:
    return text if text.find(b"\n", 0, -1) >= 0 else text.replace(b"\r", b"\n")


def find_sources(
    given: Sequence[tuple[str | None, str]], options: ReadOptions, log: ReadLog
) -> list[Source]:
    """Return the files, with each folder's in its place, and their models' names."""
    pairs = [
        (name, found)
        for name, path in given
        for found in (_files_in(path, options, log) if os.path.isdir(path) else [path])
    ]
    paths = [path for _, path in pairs]
    sources = [
        Source(path, found) if name is None else Source(path, Name(name, name), is_named=True)
        for (name, path), found in zip(pairs, _names_of_files(paths), strict=True)
    ]
    return _paired_by_folder(sources, options, log)


def _files_in(folder: str, options: ReadOptions, log: ReadLog) -> list[str]:
    """Return the tables at any depth: the held-out ones or the others, if there are both."""
    root = Path(folder, "model-output") if Path(folder, "model-output").is_dir() else Path(folder)
    inside = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    found = [
        path
        for path in inside
        if stem_of(path.name) != path.name
        and path.suffix != ".txt"
        and not any(part.startswith((".", "~$", "__")) for part in path.parts)
    ]
    if not found:
        raise refusal(File(folder), " holds no file of predictions", fix=GIVE_A_TABLE)
    labels = stem_of(options.labels_path or "")
    are_tested = _IS_OF_TEST.search(labels) and not _IS_HELD_OUT.search(labels)
    is_held_out = options.needs_labels and not are_tested
    kept = [path for path in found if bool(_IS_HELD_OUT.search(str(path))) == is_held_out]
    rounds = [(round_and_model(path.name) or ("",))[0] for path in found]
    if not kept or root.name == "model-output" or all(re.search(r"\d", own) for own in rounds):
        kept = found  # A hub's team may well call its model "cv".
    if rest := sorted(map(str, set(found) - set(kept))):
        are_tests = not is_held_out or all(map(_HAS_PURPOSE.search, rest))
        kind = "not named as held-out" if is_held_out else "named as held-out"
        fix = "" if are_tests else "to read any of them, give the files themselves"
        log.common.note(fact := f"{folder}: left out, as {kind}: {listing(rest)}", fix)
        if options.needs_labels and not fix:
            log.choices.append(fact)
    return [str(root / path) for path in kept]


def without_purpose(name: str) -> str:
    """Drop words such as "oof" and "test" from both ends."""
    return _ENDS.sub("", name)


def stem_of(path: str) -> str:
    return _SUFFIX.sub("", os.path.basename(path), count=1)


def round_and_model(path: str) -> tuple[str, str] | None:
    """Split a file's name as a forecast hub does."""
    found = _ROUND.fullmatch(stem_of(path))
    return None if found is None else (found[1], found[2])


def _names_of_files(paths: Sequence[str]) -> list[Name]:
    """Name each file's model: ``oof_lgbm.csv`` and ``lgbm/test.npy`` both hold "lgbm"."""
    folders = [folders_of(path) for path in paths]
    n_files, namesakes = Counter(folders), defaultdict(set)
    for folder in folders:
        namesakes[folder[-1]].add(folder)
    names = []
    for path, folder in zip(paths, folders, strict=True):
        stem = stem_of(path)
        short = without_purpose(stem)
        has_own_folder = n_files[folder] == 1 < len(n_files)
        long = f"{folder[-1]}/{short or stem}"
        if short and not (has_own_folder and _GENERIC.fullmatch(short)):
            names.append(Name(short, long, (round_and_model(path) or ())[1:]))
            continue
        # Of a/output and b/output, enough to tell them apart.
        ends = ["/".join(folder[-depth:]) for depth in range(1, len(folder) + 1)]
        rivals = namesakes[folder[-1]] - {folder}
        own = (e for d, e in enumerate(ends, 1) if all(r[-d:] != folder[-d:] for r in rivals))
        names.append(Name(next(own, ends[-1]), long, (*ends, short or stem)))
    return names


def _paired_by_folder(sources: list[Source], options: ReadOptions, log: ReadLog) -> list[Source]:
    """Give a member that no file is named for the only file from the folder that it is."""
    folders = [folders_of(source.path)[-1].casefold() for source in sources]
    homes = {own: (own.rpartition("/")[0] or own).casefold() for own in options.members or ()}
    n_files, n_members = Counter(folders), Counter(homes.values())
    found = {stem for source in sources for stem in source.name.stems()}
    for member, home in homes.items():
        if n_files[home] == n_members[home] == 1 and stem_of_name(member) not in found:
            source = sources[at := folders.index(home)]
            if not (source.is_named or source.name.is_member(options)):
                sources[at] = replace(source, name=Name(member, member))
                fact = f"it is taken for the member {member!r}, by its folder"
                fix = "" if _GENERIC.fullmatch(stem_of(source.path)) else "to be sure, say {own}"
                log.files[source.path].note(fact, fix, own=Remedy("files", {member: "FILE"}))
    return sources


def folders_of(path: str) -> tuple[str, ...]:
    return PurePath(os.path.abspath(path)).parent.parts[1:] or ("",)
