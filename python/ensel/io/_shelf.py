"""Files opened as they are needed, each with its columns' roles."""

import re
from dataclasses import replace
from typing import NamedTuple

from ensel.io._aligner import looks_like_ids
from ensel.io._cells import holds_fractions, holds_numbers
from ensel.io._formats import read_sheet
from ensel.io._hubs import as_observations, quantile_rows
from ensel.io._ledger import USES, Ledger, listing
from ensel.io._names import File, stem_of
from ensel.io._request import Request
from ensel.io._roles import Roles, matches
from ensel.io._sheet import Sheet, stacked

_OF_PREDICTIONS = re.compile(
    r"(?<![a-z])(oofs?|pred(s|icted|ictions?)?|prob(s|as?)?|y_?hat)(?![a-z])|^p$", re.IGNORECASE
)


class Opened(NamedTuple):
    sheet: Sheet
    roles: Roles


class Shelf:
    """Holds on to a file only from when it is looked at until it is taken."""

    def __init__(self, request: Request, ledger: Ledger) -> None:
        self._request, self._ledger = request, ledger
        self._held: dict[str, Opened] = {}
        self._roles: list[Roles] = []

    def look_at(self, path: str) -> Opened:
        if path not in self._held:
            sheet = read_sheet(path, self._request, self._ledger.pages[path])
            self._held[path] = Opened(sheet, self._request.wishes.roles_in(sheet))
            self._roles.append(self._held[path].roles)
        return self._held[path]

    def put_back(self, path: str) -> None:
        del self._held[path]

    def take(self, file: File) -> Opened:
        """Return a file of predictions, with its sequels' rows under its own."""
        sheets = []
        for path in (*file.sequels[::-1], file.path):
            sheet, roles = self.look_at(path)
            self.put_back(path)
            sheets.append(quantile_rows(sheet, roles, self._request) if roles["level"] else sheet)
        first, *sequels = sheets[::-1]
        for sequel in sequels:
            if set(sequel.columns) != set(first.columns):
                raise ValueError(
                    f"{sequel.path} has the columns {listing(sequel.columns)}, but {first.path} "
                    f"has {listing(first.columns)}; give one model's files the same"
                )
            sequel.page.columns = first.page.columns
        return Opened(stacked([first, *sequels]) if sequels else first, roles)

    def labels_file(self, path: str, forecasts: Roles) -> Opened:
        """Take a lone unclaimed column for what the file was given for: labels, or else ids."""
        request = self._request
        sheet, roles = self.look_at(path)
        if forecasts["level"] and not sheet.is_array:
            sheet, roles = as_observations(sheet, forecasts["id"], request.wishes)
        elif not roles["target"] and any(
            matches(n, request.wishes.prediction) for n in roles.others
        ):
            roles = replace(request.wishes, prediction=()).roles_in(sheet)
        self._roles.append(roles)
        lone = roles.others if len(roles.others) == 1 else ()
        if request.needs_labels:
            if not roles["target"] and (sheet.is_array or not request.wishes.target):
                is_matrix = sheet.is_array and 1 < len(request.wishes.target) == len(roles.others)
                roles = roles.having("target", roles.others if is_matrix else lone)
            return Opened(sheet, roles)
        if not roles["id"] and not lone:
            raise ValueError(
                f"{sheet.path} has no id column among {listing(sheet.columns)}; name it with --id"
            )
        beats_index = roles["id"] == ("",) and lone and looks_like_ids(sheet.columns[lone[0]])
        return Opened(sheet, roles.having("id", lone) if beats_index or not roles["id"] else roles)

    def holds_a_model(self, file: File, other: File) -> bool:
        """Tell whether the labels' file is one of predictions too, or only fits their pattern."""
        request = self._request
        if request.members is not None:
            return any(map(file.name.answers_to, request.members))
        sheet, roles = self.look_at(file.path)
        names = {name for name in roles.others if holds_numbers(sheet.columns[name])}
        asked = [pattern for pattern in request.wishes.prediction if pattern != "*"]
        if any(_OF_PREDICTIONS.search(name) or matches(name, asked) for name in names):
            return True
        is_named_so = file.is_named or _OF_PREDICTIONS.search(stem_of(file.path)) is not None
        if not names or is_named_so or file.name.short in names:
            return bool(names)
        theirs, their_roles = self.look_at(other.path)
        own_labels, their_labels = (
            [holds_fractions(s.columns[name]) for name in r["target"]]
            for s, r in ((sheet, roles), (theirs, their_roles))
        )
        # The same columns, unless the other file has predictions under the labels' names.
        their_names = {name for name in their_roles.others if holds_numbers(theirs.columns[name])}
        if names == their_names and their_labels in ([], own_labels):
            return True
        sheet.page.note(
            "it gives only the labels, and is no model",
            "if it is one, give it as NAME=FILE; if not, give it only with --labels",
        )
        return False

    def check_wishes_were_met(self) -> None:
        """Refuse a flag that names no column, or warn if it has other names that do."""
        wishes = self._request.wishes
        columns = {name for page in self._ledger.pages.values() for name in page.columns}

        def is_found(pattern: str) -> bool:
            return any(matches(name, [pattern]) for name in columns)

        if wishes.prediction and not any(map(is_found, wishes.prediction)):
            raise ValueError(
                f"no file has a column {listing(wishes.prediction)}; check --prediction"
            )
        for role in USES:
            wanted = getattr(wishes, role)
            if wanted and role != "target" and not any(roles[role] for roles in self._roles):
                raise ValueError(
                    f"no file has a column {listing(wanted)}; check --{role}, or leave it out"
                )
        for flag in (
            ("prediction", "ignore", "id", "target") if self._request.members is None else ()
        ):
            given = getattr(wishes, flag)
            parts = [
                p.strip() for name in given for p in ([name] if is_found(name) else name.split(","))
            ]
            lost = [part for part in parts if not is_found(part)]
            if lost and (flag != "target" or lost != parts):  # An array of labels has no names.
                self._ledger.common.note(f"no file has a column {listing(lost)}", f"check --{flag}")
