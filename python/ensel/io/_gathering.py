"""One pass over the files, which keeps each model's numbers and lets its text go."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ensel.io._aligner import Aligner, has_row_numbers, refuse_unnamed_ids
from ensel.io._column_uses import enter_roles
from ensel.io._facts import FACTS, Facts
from ensel.io._finder import Finder
from ensel.io._hubs import check_one_quantity, joined_weeks
from ensel.io._ledger import Ledger, listing
from ensel.io._models import Model
from ensel.io._names import File, distinct_names, paired_by_folder, repeated_model
from ensel.io._places import ABSENT, Positions
from ensel.io._request import Request
from ensel.io._roles import Roles, matches
from ensel.io._several_rows import merger_for
from ensel.io._sheet import Sheet
from ensel.io._shelf import Opened, Shelf


class Gathering:
    """What the files say, in one order of rows, before any row is left out."""

    def __init__(self, files: list[File], request: Request) -> None:
        self.request, self.ledger = request, Ledger()
        self._shelf = Shelf(request, self.ledger)
        files = self._of_predictions(files)
        is_alone = len(files) == 1
        if request.members is not None:
            files = paired_by_folder(files, request.members, self.ledger)
        first = self._shelf.look_at(self._of_members(files)[0].path)
        self.level_name = first.roles.first("level")
        if self.level_name is not None:
            files = joined_weeks(files)
        self.labels = None
        if request.labels_path is not None:
            self.labels = self._shelf.labels_file(request.labels_path, first.roles)
        labelled = self._find_labels(files) if request.needs_labels else None
        self.finder = Finder(request, labelled, is_alone, first)

        self._allows_gaps = request.allows_gaps or self.level_name is not None
        may_grow = request.needs_labels or self.labels is None
        self.aligner = Aligner(allows_gaps=self._allows_gaps, may_grow=may_grow)
        self.facts = Facts(self.finder.classes, allows_gaps=self._allows_gaps)
        files = self._of_members(files, labelled)
        models = [model for file in files for model in self._models_in(file)]
        if self.labels is not None and self.aligner.has_started:
            self._look_up_labels(*self.labels)
        self._shelf.check_wishes_were_met()
        if not models and request.members is None:
            raise ValueError(
                f"{files[0].path} has no column of predictions; name it with --prediction, or, "
                "if it has the label's name, give the labels' own file with --labels"
            )
        self.models = self._by_name(models)

    def _of_predictions(self, files: list[File]) -> list[File]:
        """Set the labels' file aside if it is no model: a pattern such as *.npy takes it in too."""
        path = self.request.labels_path
        if path is None:
            return files
        is_it = [os.path.realpath(file.path) == os.path.realpath(path) for file in files]
        files = [f._replace(path=path) if same else f for f, same in zip(files, is_it, strict=True)]
        others = [file for file in files if file.path != path]
        return [
            file
            for file in files
            if file.path != path or not others or self._shelf.holds_a_model(file, others[0])
        ]

    def _find_labels(self, files: list[File]) -> Opened:
        """Find the labels first, since their classes tell which columns belong together."""
        paths = [self.labels.sheet.path] if self.labels else [file.path for file in files]
        for path in paths:
            opened = self.labels or self._shelf.look_at(path)
            if opened.roles["target"]:
                return opened
            if path != paths[0]:
                self._shelf.put_back(path)
        target, first = self.request.wishes.target, self._shelf.look_at(paths[0]).sheet
        wanted = f"column {listing(target)}" if target else "label column"
        nor = ", nor has any other file" if len(paths) > 1 else ""
        raise ValueError(
            f"{paths[0]} has no {wanted} among {listing(first.columns)}{nor}; "
            "name the column with --target, or the labels' own file with --labels"
        )

    def _of_members(self, files: list[File], labelled: Opened | None = None) -> list[File]:
        """Skip other models' files, if the files' names account for every member."""
        members = self.request.members
        if not members or not all(any(f.name.answers_to(m) for f in files) for m in members):
            return files
        needed = None if labelled is None else labelled.sheet.path
        return [f for f in files if f.path == needed or any(map(f.name.answers_to, members))]

    def _models_in(self, file: File) -> Iterator[Model]:
        sheet, roles = self._shelf.take(file)
        wishes = self.request.wishes
        self.aligner.check_ids(sheet, roles, wishes)
        refuse_unnamed_ids(sheet, roles, wishes)
        sources, roles = self.finder.sources_in(file.name, sheet, roles)
        is_wide = self.finder.is_wide(sheet, roles, sources)
        columns = [name for source in sources for name in source.columns]
        asked, used = {name.casefold() for name in wishes.prediction}, set()
        for part in _parts(sheet, roles.first("model")):
            named = [
                (name, source)
                for source in sources
                for name in self.finder.names(file.name, part.model, source, is_wide)
            ]
            if not named and not (self.request.needs_labels and roles["target"]):
                continue
            is_as_long = self.aligner.has_started and len(part) == self.aligner.order.n_rows
            merger = None if is_as_long and not roles["level"] else merger_for(part, roles, columns)
            merged, own = (part, roles) if merger is None else (merger.sheet, merger.roles)
            if not self.aligner.has_started:
                self._start(merged, own)
            rows = self.aligner.rows_of(merged, own["id"])
            self._learn(merged, own, rows)
            for name, source in named:
                values = source.read(part) if merger is None else merger.merge(source.read(part))
                has_gaps = merger is None and np.isnan(values).any()
                used.update(source.columns)
                yield Model(
                    name=name,
                    values=values,
                    places=merged.places,
                    page=sheet.page,
                    columns=source.columns,
                    is_one_of_many=is_wide and source.columns[0].casefold() not in asked,
                    levels=() if merger is None else merger.levels,
                    cells=merged.only(source.columns) if has_gaps else None,
                ).take(rows)
        sheet.page.leave_out((name for name in columns if name not in used), "not of a member")

    def _start(self, sheet: Sheet, roles: Roles) -> None:
        """Take the order of the labels' file, or of the first model if that has other rows."""
        if self.labels is None:
            self.aligner.start(sheet, roles["id"], is_chosen=False)
            return
        labels, own = self.labels
        if own["id"] or len(labels.columns) > len(own["target"]):  # Bare labels are like an array.
            self.aligner.check_ids(labels, own, self.request.wishes)
        has_fewer = len(sheet) < len(labels) and not has_row_numbers(sheet, roles)
        is_finer = len(roles["id"]) > len(own["id"]) or bool(roles["level"])
        if self.request.needs_labels and roles["id"] and own["id"] and (has_fewer or is_finer):
            self.aligner.start(sheet, roles["id"], is_chosen=False)
        else:
            labels, own = _once_for_each_id(labels, own)
            self.aligner.start(labels, own["id"], is_chosen=True)

    def _look_up_labels(self, labels: Sheet, roles: Roles) -> None:
        order = self.aligner.order
        enter_roles(labels, roles, self.request)
        labels, roles = _once_for_each_id(labels, roles)
        rows = order.rows_of(labels, roles["id"], is_lookup=True, may_lack=self._allows_gaps)
        if rows is not None:
            if self.level_name is not None:
                check_one_quantity(order.sheet.take(np.flatnonzero(rows != ABSENT)), labels)
            if n_spare := len(labels) - len(np.unique(rows[rows != ABSENT])):
                labels.page.note(f"not needed: {n_spare:,} of its {len(labels):,} rows")
        self._learn(labels, roles, rows, is_trusted=True)

    def _learn(
        self, sheet: Sheet, roles: Roles, rows: Positions | None, is_trusted: bool = False
    ) -> None:
        request, outputs = self.request, self.finder.outputs
        for role in filter(request.needs, FACTS):
            if role == "target" and outputs:
                for name in roles[role]:
                    for output, known in enumerate(outputs):
                        if matches(name, [known]):
                            self.facts.add(role, output, sheet.only([name]), rows, is_trusted)
            elif roles[role]:
                self.facts.add(role, 0, sheet.only(roles[role][:1]), rows, is_trusted)
                sheet.page.leave_out(roles[role][1:], "second labels, which the first file lacks")

    def _by_name(self, models: list[Model]) -> dict[str, Model]:
        members = self.request.members
        if members is None:
            names = distinct_names([m.name for m in models], [m.places.path for m in models])
            return dict(zip(names, models, strict=True))
        named = {member: [m for m in models if m.name.answers_to(member)] for member in members}
        if absent := [member for member, found in named.items() if not found]:
            if not self.request.allows_gaps or len(absent) == len(named):
                raise _absent_member(absent[0], members)
            self.ledger.common.note(
                f"no file holds {listing(absent)}, so the other members stand in",
                "if there is a file, add it, as NAME=FILE if it is named otherwise",
            )
        for member, found in named.items():
            if len(found) > 1:
                raise repeated_model(member, found[0].places.path, found[1].places.path)
        return {member: found[0] for member, found in named.items() if found}


def _absent_member(member: str, members: Sequence[str]) -> ValueError:
    return ValueError(
        f"no file holds the member {member!r}; add its file, as '{member}=FILE' if it is "
        f"named otherwise. The members are {listing(members)}"
    )


def _once_for_each_id(labels: Sheet, roles: Roles) -> Opened:
    """Make a long table, or one of repeats, serve as the labels' file."""
    if not roles["id"] or not (roles["model"] or roles["repeat"] or roles["level"]):
        return Opened(labels, roles)
    names = dict.fromkeys((*roles["id"], *roles["target"]))
    frame = pl.DataFrame({f"of {name}": labels.columns[name] for name in names})
    firsts = frame.select(pl.struct(pl.all()).arg_unique()).to_series().to_numpy()
    return Opened(labels.take(firsts.astype(np.intp)), roles)


def _parts(sheet: Sheet, model_column: str | None) -> Iterator[Sheet]:
    """Yield each model's rows of a long table, in order of first appearance."""
    if model_column is None:
        yield sheet
        return
    keys = sheet.text(model_column, "fill it in, or name another column with --model")
    groups = (
        pl.DataFrame({"key": keys.str.normalize("NFC")})
        .with_row_index()
        .group_by("key", maintain_order=True)
    )
    for (key,), group in groups:
        yield replace(sheet.take(np.asarray(group["index"], np.intp)), model=str(key))
