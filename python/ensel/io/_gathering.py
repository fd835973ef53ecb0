"""One pass over the files, which keeps each model's numbers and lets its text go."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._output.warnings import warn
from ensel.io._aligner import Aligner, has_row_numbers, looks_like_ids, refuse_unnamed_ids
from ensel.io._cells import read_labels
from ensel.io._delimited import Dialect
from ensel.io._facts import Facts, possible_classes, spelt_as
from ensel.io._finder import Finder
from ensel.io._formats import read_table
from ensel.io._names import Name, distinct_names, repeated_model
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
    _finder: Finder = field(init=False)
    _opened: dict[str, tuple[Table, Roles]] = field(default_factory=dict)
    _headers: dict[str, Roles] = field(default_factory=dict)
    _column_names: set[str] = field(default_factory=set)

    def gather(self, files: list[File]) -> dict[str, Model]:
        """Return the models by name, with their rows in one order."""
        if self.labels_path is not None:  # A pattern such as *.npy takes it in too.
            labels = os.path.realpath(self.labels_path)
            files = [file for file in files if os.path.realpath(file.path) != labels] or files
        y = self._find_labels(files) if self.needs_labels else None
        self._finder = Finder(
            wishes=self.wishes,
            members=self.members,
            is_alone=len(files) == 1,
            needs_labels=self.needs_labels,
            known_labels=y if self.labels_path else None,
            classes=self.given_classes or ([] if y is None else possible_classes(y)),
            classes_were_given=bool(self.given_classes),
        )
        files = self._worth_reading(files)
        models = [model for file in files for model in self._models_in(file)]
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
        are_classes = self._finder.has_class_columns or y.dtype.kind == "O"
        return y, self._finder.classes if are_classes else None

    def _open(self, path: str, keep: bool = False) -> tuple[Table, Roles]:
        opened = self._opened.pop(path, None)
        if opened is None:
            table = read_table(path, self.dialect)
            roles = self.wishes.roles_in(table)
            if path == self.labels_path:
                roles = self._as_labels_file(table, roles)
            opened = table, roles
            self._column_names.update(table.columns)
        self._headers[path] = opened[1]
        if keep:
            self._opened[path] = opened
        return opened

    def _as_labels_file(self, table: Table, roles: Roles) -> Roles:
        """Take a lone unclaimed column for what the file was given for: labels, or else ids."""
        lone = roles.others[0] if len(roles.others) == 1 else None
        if self.needs_labels:
            is_named_otherwise = self.wishes.target and not table.is_array
            return roles if roles.target or is_named_otherwise else roles._replace(target=lone)
        if roles.id is None and lone is None:
            raise ValueError(
                f"{table.path} has no id column among {listing(table.columns)}; name it with --id"
            )
        beats_index = roles.id == "" and lone and looks_like_ids(table.columns[lone])
        return roles._replace(id=lone) if roles.id is None or beats_index else roles

    def _find_labels(self, files: list[File]) -> NDArray[Any]:
        """Find the labels first, since their classes tell which columns belong together."""
        paths = [self.labels_path] if self.labels_path else [file.path for file in files]
        for path in paths:
            table, roles = self._open(path, keep=path == paths[0])
            if roles.target is not None:
                self._opened[path] = table, roles
                return read_labels(table, roles.target)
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

    def _models_in(self, file: File) -> Iterator[Model]:
        table, roles = self._open(file.path)
        self.aligner.check_ids(table, roles, self.wishes)
        refuse_unnamed_ids(table, roles, self.wishes)
        sources, roles = self._finder.sources_in(file.name, table, roles)
        is_wide = self._finder.is_wide(table, roles, sources)
        for part in _parts(table, roles.model):
            named = [
                (name, source)
                for source in sources
                for name in self._finder.names(file.name, part.model, source, is_wide)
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

    def _start(self, table: Table, roles: Roles) -> None:
        """Take the order of the labels' file, or of the first model if that has fewer rows."""
        if self.labels_path is None:
            self.aligner.start(table, roles.id, is_chosen=False)
            return
        labels, own = self._open(self.labels_path)
        if own.id is not None or len(labels.columns) > 1:  # Bare labels are like an array.
            self.aligner.check_ids(labels, own, self.wishes)
        have_ids = roles.id is not None and own.id is not None
        has_fewer = self.needs_labels and len(table) < len(labels)
        if have_ids and has_fewer and not has_row_numbers(table, roles):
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
        for flag in ("prediction", "ignore") if self.members is None else ():
            for pattern in getattr(self.wishes, flag):
                if not any(matches(name, [pattern]) for name in self._column_names):
                    warn(f"no file has a column {pattern!r}; check --{flag}")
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
