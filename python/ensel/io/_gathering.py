"""One pass over the files, which keeps each model's numbers and lets its text go."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._arguments import Floats
from ensel.io._aligner import Aligner
from ensel.io._cells import holds_numbers, read_labels
from ensel.io._delimited import Dialect
from ensel.io._facts import Facts, possible_classes, spelt_as
from ensel.io._formats import read_table
from ensel.io._names import Name, distinct_names, repeated_model, without_purpose
from ensel.io._prediction_columns import Source, find_sources
from ensel.io._roles import Roles, Wishes, matches
from ensel.io._table import Places, Positions, Table, listing


class File(NamedTuple):
    path: str
    name: Name


class Model(NamedTuple):
    name: Name
    values: Floats
    places: Places


@dataclass(kw_only=True)
class Gathering:
    """The settings of one `read`, and what it has learnt so far."""

    wishes: Wishes
    labels_path: str | None
    needs_labels: bool
    needs_folds: bool
    given_classes: list[Any] | None
    members: list[str] | None
    dialect: Dialect
    facts: Facts = field(default_factory=Facts)
    aligner: Aligner = field(default_factory=Aligner)
    _labels: NDArray[Any] = field(init=False)  # In their own file's order.
    _classes: list[Any] = field(default_factory=list)
    _has_class_columns: bool = False
    _opened: dict[str, tuple[Table, Roles]] = field(default_factory=dict)
    _headers: dict[str, Roles] = field(default_factory=dict)

    def gather(self, files: list[File]) -> dict[str, Model]:
        """Return the models by name, with their rows in one order."""
        if self.labels_path is not None:  # A pattern such as *.npy takes it in too.
            labels = os.path.realpath(self.labels_path)
            files = [file for file in files if os.path.realpath(file.path) != labels] or files
        is_alone = len(files) == 1
        self._classes = self._find_classes(files)
        files = self._worth_reading(files)
        models = [model for file in files for model in self._models_in(file, is_alone)]
        self._check_wishes_were_met()
        if not models and self.members is None:
            raise ValueError(
                f"{files[0].path} has no column of predictions; name it with --prediction, or, "
                "if it has the label's name, give the labels' own file with --labels"
            )
        if self.members is not None:
            return {member: self._only(member, models) for member in self.members}
        names = distinct_names([m.name for m in models], [m.places.path for m in models])
        return dict(zip(names, models, strict=True))

    def labels_and_classes(self) -> tuple[NDArray[Any] | None, list[Any] | None]:
        y = self.facts.values_of("target")
        if y is None:
            return None, self.given_classes
        if self.given_classes is not None:
            return spelt_as(self.given_classes, self.facts["target"]), self.given_classes
        return y, self._classes if self._has_class_columns or y.dtype.kind == "O" else None

    def _open(self, path: str, keep: bool = False) -> tuple[Table, Roles]:
        opened = self._opened.pop(path, None)
        if opened is None:
            table = read_table(path, self.dialect)
            roles = self.wishes.roles_in(table)
            if path == self.labels_path and roles.target is None and len(roles.others) == 1:
                is_named_otherwise = self.wishes.target and not table.is_array
                roles = roles if is_named_otherwise else roles._replace(target=roles.others[0])
            opened = table, roles
        self._headers[path] = opened[1]
        if keep:
            self._opened[path] = opened
        return opened

    def _find_classes(self, files: list[File]) -> list[Any]:
        """Find the labels first, since their classes tell which columns belong together."""
        if not self.needs_labels:
            return self.given_classes or []
        paths = [self.labels_path] if self.labels_path else [file.path for file in files]
        for path in paths:
            table, roles = self._open(path, keep=path == paths[0])
            if roles.target is not None:
                self._opened[path] = table, roles
                self._labels = read_labels(table, roles.target)
                return self.given_classes or possible_classes(self._labels)
        wanted = f"column {listing(self.wishes.target)}" if self.wishes.target else "label column"
        nor = ", nor has any other file" if len(paths) > 1 else ""
        raise ValueError(
            f"{paths[0]} has no {wanted} among {listing(self._open(paths[0])[0].columns)}{nor}; "
            "name the column with --target, or the labels' own file with --labels"
        )

    def _worth_reading(self, files: list[File]) -> list[File]:
        """Skip other models' files, if the files' names account for every member."""
        members = self.members
        if members is None or not all(any(f.name.answers_to(m) for f in files) for m in members):
            return files
        return [
            file
            for file in files
            if any(map(file.name.answers_to, members))
            or (file.path in self._opened and self._headers[file.path].target is not None)
        ]

    def _models_in(self, file: File, is_alone: bool) -> Iterator[Model]:
        table, roles = self._open(file.path)
        self.aligner.check_ids(table, roles, self.wishes)
        sources = self._sources(table, roles, roles.others, is_alone)
        if not sources and roles.target is not None and self._is_misnamed(table, roles.target):
            sources = self._sources(table, roles, [roles.target], is_alone)
            roles = roles._replace(target=None)
        if not sources and roles.target is None:
            raise ValueError(
                f"{table.path}: none of {listing(table.columns)} holds predictions; they must be "
                "numbers, and --prediction names their column"
            )
        for part in _parts(table, roles.model):
            named = [
                (name, source)
                for source in sources
                for name in self._names(file, part.model, source, len(sources) > 1, is_alone)
            ]
            if not named and not (self.needs_labels and roles.target):
                continue
            if not self.aligner.has_started:
                self._start(part, roles)
            rows = self.aligner.rows_of(part, roles.id)
            self._learn(part, roles, rows)
            places = part.places if rows is None else part.places.take(rows)
            for name, source in named:
                values = source.read(part)
                yield Model(name, values if rows is None else values[rows], places)

    def _is_misnamed(self, table: Table, name: str) -> bool:
        """Tell whether a column with the label's name is a prediction, as in a submission."""
        if not self.needs_labels:
            return True
        if self.labels_path is None or not holds_numbers(table.columns[name]):
            return False
        return (
            self._labels.dtype.kind == "O"
            or not np.isin(read_labels(table, name), self._labels).all()
        )

    def _sources(self, table: Table, roles: Roles, free: list[str], is_alone: bool) -> list[Source]:
        sources = find_sources(
            table,
            free,
            self.wishes.prediction,
            self._classes,
            may_be_wide=is_alone and roles.model is None,
            members={member.casefold() for member in self.members or ()},
        )
        is_grouped = any(len(source.columns) > 1 for source in sources)
        self._has_class_columns |= is_grouped
        are_certain = self.given_classes or isinstance(next(iter(self._classes), 0), str)
        if len(self._classes) > 2 and sources and not is_grouped and are_certain:
            raise ValueError(
                f"{table.path}: {listing(free)} are not one probability for each of the classes "
                f"{listing(self._classes)}; name the columns for them, or check --target and "
                "--classes"
            )
        return sources

    def _names(
        self, file: File, key: str, source: Source, is_wide: bool, is_alone: bool
    ) -> list[Name]:
        """Return the model's name, unless it is not wanted."""
        column = without_purpose(source.label) or source.label
        own = ":".join(filter(None, [key, column if is_wide else ""]))
        full = f"{file.name.short}:{own}"
        if self.members is None:
            return [Name(full if key and not is_alone else own, full) if own else file.name]
        # The file may have lost the other models' columns since the selection.
        forms = [Name(own, full)] if own else [file.name, Name(column, full + column)]
        return [name for name in forms if any(map(name.answers_to, self.members))][:1]

    def _start(self, table: Table, roles: Roles) -> None:
        """Take the order of the labels' file, or of the first model if that has fewer rows."""
        if self.labels_path is None:
            self.aligner.start(table, roles.id, is_chosen=False)
            return
        labels, own = self._open(self.labels_path)
        if own.id is not None:
            self.aligner.check_ids(labels, own, self.wishes)
        have_ids = roles.id is not None and own.id is not None
        if have_ids and self.needs_labels and len(table) < len(labels):
            self.aligner.start(table, roles.id, is_chosen=False)
        else:
            self.aligner.start(labels, own.id, is_chosen=True)
        rows = self.aligner.order.rows_of(labels, own.id, may_have_more=True)
        self._learn(labels, own, rows, is_trusted=True)

    def _learn(
        self, table: Table, roles: Roles, rows: Positions | None, is_trusted: bool = False
    ) -> None:
        needs = {"target": True, "fold": self.needs_folds, "weight": True}
        for role, is_needed in needs.items():
            if self.needs_labels and is_needed and (name := getattr(roles, role)) is not None:
                self.facts.add(role, table, name, rows, is_trusted)

    def _check_wishes_were_met(self) -> None:
        names = [name for roles in self._headers.values() for name in (*roles.others, roles.target)]
        wanted = self.wishes.prediction
        if wanted and not any(name and matches(name, wanted) for name in names):
            raise ValueError(f"no file has a column {listing(wanted)}; check --prediction")
        for role in ("id", "fold", "weight", "model"):
            wanted = getattr(self.wishes, role)
            if wanted and all(getattr(roles, role) is None for roles in self._headers.values()):
                raise ValueError(
                    f"no file has a column {listing(wanted)}; check --{role}, or leave it out"
                )

    def _only(self, member: str, models: list[Model]) -> Model:
        found = [model for model in models if model.name.answers_to(member)]
        if not found:
            raise ValueError(
                f"no file holds the member {member!r}; add its file, as '{member}=FILE' if it is "
                f"named otherwise. The members are {listing(self.members or ())}"
            )
        if len(found) > 1:
            raise repeated_model(member, found[0].places.path, found[1].places.path)
        return found[0]


def _parts(table: Table, model_column: str | None) -> Iterator[Table]:
    """Yield each model's rows of a long table, in order of first appearance."""
    if model_column is None:
        yield table
        return
    keys = table.text(model_column, "fill it in, or name another column with --model")
    groups = (
        pl.DataFrame({"key": keys.str.normalize("NFC")})
        .with_row_index()
        .group_by("key", maintain_order=True)
    )
    for (key,), group in groups:
        yield replace(table.take(np.asarray(group["index"])), model=str(key))
