"""From all the files' heads to one plan: a role for each column, and how the files go together.

Flags and names decide what a column is. Nothing here reads a file.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ensel.io._cells import Kind, marks_shown
from ensel.io._log import ReadLog, listing, refusal
from ensel.io._options import TIME_ROLES, ReadOptions, Role, key_of, matches
from ensel.io._probe import Head
from ensel.io._source import Name, folders_of, round_and_model, stem_of, without_purpose


class Convention(NamedTuple):
    """How one tool lays out its predictions. Names are in lower case."""

    marks: str  # The columns by which its tables are known.
    roles: Mapping[str, str] = {}
    point: str = ""  # The column of predictions, unless each class or quantile has its own.
    unused: str = ""  # A pattern for columns that are no models.


_PARAMETERS = r".*-(loc|scale|df|total_count|logits|log_mu|probs)(-\d+)?"  # Of a distribution.
_NIXTLA = {"series": "unique_id", "due": "ds", "issued": "cutoff"}
_CARET = {"id": "rowindex", "target": "obs", "fold": "resample"}
_MLR3 = {"fold": "iteration", "model": "learner_id"}
PLAIN = Convention("")
NIXTLA = Convention("unique_id ds", _NIXTLA, unused=_PARAMETERS)  # Each other column is a model.
CARET = Convention("rowindex obs pred", _CARET, "pred", "weights")  # Each other is a setting.
AUTOGLUON = Convention("item_id timestamp mean", {"series": "item_id", "due": "timestamp"}, "mean")
PYCARET = Convention("prediction_label", point="prediction_score prediction_label")
_CONVENTIONS = (
    NIXTLA,
    AUTOGLUON,
    Convention("ds cutoff yhat", {"due": "ds", "issued": "cutoff"}, "yhat"),  # Prophet
    Convention(".row id2", {"id": ".row", "repeat": "id", "fold": "id2"}),  # tidymodels
    Convention(".row", {"id": ".row", "fold": "id"}),
    CARET,
    Convention("row_ids truth response", _MLR3, "response", "se|weights"),
    Convention("row_id truth response", _MLR3, "response", "se|weights"),
    PYCARET,
)
_USUAL = {
    Role.ID: ["id", "row_id", "row", "row_ids", "sample_id", "index", "idx"],  # The first found.
    Role.TARGET: ["target", "label", "y", "y_true", "truth", "actual", "class", "outcome"],
    Role.FOLD: ["fold", "kfold", "cv_fold", "fold_id"],
    Role.MODEL: ["model", "model_name", "model_id", ".config"],
    Role.LEVEL: ["output_type_id", "quantile", "quantile_level"],
    Role.REPEAT: ["repeat", "repeats", "rep", "repetition", "resample", "seed", "run", "iteration"],
    # These two are looked for only in tables with a row for each quantile.
    Role.ISSUED: ["reference_date", "origin_date", "forecast_date"],
    Role.DUE: ["target_end_date", "target_date"],
}
_OBSERVED = ["observed", "observation", "oracle_value", *_USUAL[Role.TARGET]]
OUTPUT_TYPE, AS_OF, ROUND_ID, HORIZON = "output_type", "as_of", "round_id", "horizon"
_SEVERAL = (Role.ID, Role.TARGET, Role.MODEL, Role.SERIES)  # The roles that take several columns.
_SHARING = (Role.ID, *TIME_ROLES, Role.GROUP, Role.FOLD)  # Rows are often grouped by an id.
_FORECAST = re.compile(r"value|forecast|y_?hat|.*pred.*", re.I)
_SPARE_INDEX = r"|Unnamed: 0\.\d+|level_0|__index_level_\d+__"  # As pandas leaves.
_ID_ENDING = re.compile(r".*([_ .](?i:id)|[a-z]I[dD])")
_OF_PREDICTIONS = re.compile(
    r"(?<![a-z])(oofs?|pred(s|icted|ictions?)?|prob(s|as?)?|y_?hat)(?![a-z])|^p$", re.I
)


@dataclass(frozen=True, eq=False)
class Layout:
    """The roles of one table's columns."""

    head: Head
    roles: Mapping[Role, tuple[str, ...]]
    unused: frozenset[str]
    convention: Convention
    round_id: str | None = None  # If only the file's name tells its rows from another round's.

    def __getitem__(self, roles: Role | tuple[Role, ...]) -> tuple[str, ...]:
        roles = roles if isinstance(roles, tuple) else (roles,)
        return tuple(name for role in roles for name in self.roles.get(role, ()))

    def having(self, role: Role, names: Iterable[str]) -> Self:
        return replace(self, roles={**self.roles, role: tuple(names)})

    def free(self, names: Iterable[str] | None = None) -> list[str]:
        """Return the columns that may hold predictions."""
        taken = self.unused.union(*self.roles.values())
        return [name for name in (self.head.names if names is None else names) if name not in taken]

    def numbers(self) -> list[str]:
        """Return the columns of a text file that are to be parsed as numbers."""
        text = self.unused.union(self[Role.ID, Role.MODEL, Role.GROUP])
        return [n for n in self.head.names if n not in text and self.head.holds_numbers(n)]

    def decimal_marks(self) -> frozenset[str]:
        head, sample = self.head, self.head.sample()
        numbers = "\n".join("\n".join(sample[name]) for name in self.numbers())
        return marks_shown(numbers, head.header.separator if head.header else None)

    @property
    def has_due(self) -> bool:
        """Whether a column says when each forecast is due, or else its issue and horizon do."""
        return bool(self[Role.DUE] or (self[Role.ISSUED] and HORIZON in self[Role.ID]))


class ModelFile(NamedTuple):
    """One file of predictions, or a hub's several rounds of one model."""

    name: Name
    layouts: list[Layout]


class Plan(NamedTuple):
    files: list[ModelFile]
    first: Layout  # Of those.
    labels: Layout | None  # The file that was given for its labels or ids.
    labelled: Layout | None  # That, or else the first file that has labels.
    is_alone: bool  # Whether only one file of predictions was given.
    marks: Mapping[str, frozenset[str]]  # The decimal marks in the files of each separator.
    options: ReadOptions
    log: ReadLog


def decide(
    heads: list[list[Head]], labels: list[Head], n_given: int, options: ReadOptions, log: ReadLog
) -> Plan:
    """Plan the reading. Each file has one head, or one for each table of a workbook."""
    layouts = [layout for own in heads for layout in _tables_of(own, options, may_be_several=True)]
    n_unread, given = n_given - len(heads), None
    if labels:
        path = os.path.realpath(labels[0].source.path)
        others = [own for own in layouts if os.path.realpath(own.head.source.path) != path]
        (first, *_) = others or layouts
        given = _labels_layout(_tables_of(labels, options, may_be_several=False)[0], first, options)
        layouts = [o for o in layouts if not others or o in others or _is_model(o, first, options)]
    every = [*layouts, *filter(None, [given])]
    _check_names_exist(every, options)
    labelled = _first_labelled([given] if given else layouts, options)
    marks: dict[str, frozenset[str]] = defaultdict(frozenset)
    for layout in every:
        if layout.head.header is not None:
            marks[layout.head.header.separator] |= layout.decimal_marks()

    files = _joined_rounds(layouts)
    first = files[0].layouts[0]
    are_bare_labels = given is not None and not (given[Role.ID] or given.free())  # Like an array.
    compared = [*(file.layouts[0] for file in files), None if are_bare_labels else given]
    _check_ids_are_alike([own for own in compared if own and not own.head.is_array], options)
    is_timed = first.has_due and (first[Role.ISSUED] or not options.needs_labels)
    if options.needs_forecasts and not is_timed:
        fault = (
            f" has no {'issue' if first.has_due else 'due'} date among {listing(first.head.names)}"
        )
        fix = (
            "give the forecasts with a column of when each was made ('cutoff', or name it with "
            "{issued}) and one of when it is for ({due}); outcomes in another file go with {labels}"
        )
        raise refusal(first.head.file, fault, fix=fix)
    if options.takes_forecasts and is_timed:
        options = replace(options, allows_gaps=True, keeps_unlabelled=True)
    return Plan(files, first, given, labelled, len(layouts) + n_unread == 1, marks, options, log)


class _Claims:
    """A table's columns, as they are given out to roles."""

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self.head, self.options, ignore = head, options, options.names("ignore")
        self.ignored = {name for name in head.names if matches(name, ignore)} if ignore else set()
        self.asked = set(map(key_of, options.columns["prediction"]))
        self.roles: dict[Role, tuple[str, ...]] = {}
        self.by_key: dict[str, list[str]] = defaultdict(list)
        for name in head.names:
            if name not in self.ignored:
                self.by_key[key_of(name)].append(name)

    def free(self, keys: Iterable[str], sharing: Collection[Role] = ()) -> list[str]:
        taken = {name for role, own in self.roles.items() if role not in sharing for name in own}
        return [name for key in keys for name in self.by_key.get(key, ()) if name not in taken]

    def claim(self, role: Role, found: Sequence[str]) -> None:
        if len(found) > 1:
            doubt = f": any of {listing(found)} could be the {role} column"
            fix = "leave the others out with {ignore}, or name it with {" + role + "}"
            raise refusal(self.head.file, doubt, fix=fix)
        if found and found[0] not in self.roles.get(role, ()):
            self.roles[role] = (*self.roles.get(role, ()), found[0])

    def guess(self, role: Role, keys: Iterable[str] | None = None) -> None:
        """Claim a column by these names or the usual ones, unless a flag speaks for the role."""
        if role not in self.roles and not self.options.columns[role]:
            keys = [k for k in (_USUAL[role] if keys is None else keys) if k not in self.asked]
            found = self.free(keys, (Role.ID, Role.GROUP, Role.FOLD) if role in TIME_ROLES else ())
            for names in [[name] for name in found] if role is Role.MODEL else [found]:
                self.claim(role, names)

    def follow_flags(self) -> None:
        for role in Role:
            for given in self.options.names(role):
                is_one = key_of(given) in self.by_key
                for name in [given] if is_one else map(str.strip, given.split(",")):
                    has = self.roles.get(role)
                    if not has or (role in _SEVERAL and "" not in (name, *has)):
                        found = self.free([key_of(name)], _SHARING if role in _SHARING else ())
                        self.claim(role, [name] if name in found else found)

    def guess_for_quantiles(self) -> list[str]:
        """Give out the roles where each quantile has a row, and return the spare columns."""
        head, roles = self.head, self.roles
        if [name.casefold() for name in roles.get(Role.TARGET, ())] == ["value"]:
            del roles[Role.TARGET]  # The observations' file uses that name too.
        # A hub's "target" says what is forecast.
        self.guess(Role.TARGET, map(key_of, filter(head.holds_numbers, self.free(_OBSERVED))))
        self.guess(Role.FOLD)
        self.guess(Role.MODEL)
        rest = self.free(self.by_key, [*TIME_ROLES, Role.GROUP, Role.FOLD])
        numeric = [n for n in rest if head.holds_numbers(n) or head.kind(n) is Kind.EMPTY]
        values = (
            [name for name in rest if matches(name, self.options.names("prediction"))]
            or list(filter(_FORECAST.fullmatch, numeric))
            or [name for name in rest if head.kind(name) is Kind.FRACTIONS]
        )
        # Whatever has no other part tells the forecasts apart.
        roles.setdefault(Role.ID, tuple(n for n in rest if n and n not in (*values, OUTPUT_TYPE)))
        for role in (Role.ISSUED, Role.DUE):
            self.guess(role, [k for k in _USUAL[role] if k in map(key_of, roles[Role.ID])][:1])
        return [name for name in self.free(self.by_key) if name not in values]

    def guess_for_samples(self) -> None:
        head = self.head
        for role in (Role.TARGET, Role.FOLD, Role.MODEL):
            self.guess(role)
        if not self.roles.keys() & {Role.ID, *TIME_ROLES} and not self.options.columns[Role.ID]:
            usual = next((k for k in _USUAL[Role.ID] if k not in self.asked and self.free([k])), "")
            found = self.free([usual])
            if usual in ("", "index", "idx"):  # reset_index() leaves one beside the real ids.
                endings = (k for k in self.by_key if k.endswith("id") and k not in self.asked)
                own = sorted(filter(_ID_ENDING.fullmatch, self.free(endings)))
                is_better = not usual or (len(own) == 1 and _has_no_repeat(head, own[0]))
                found = own if own and is_better else found
            self.claim(Role.ID, found)
        repeats = [n for n in self.free(_USUAL[Role.REPEAT]) if head.kind(n) is not Kind.FRACTIONS]
        self.guess(Role.REPEAT, map(key_of, repeats[:1] if Role.ID in self.roles else ()))


def layout_of(head: Head, options: ReadOptions, *, may_be_long: bool = True) -> Layout:
    """Give out the names that were asked for, then a tool's own, and then the usual ones."""
    claims = _Claims(head, options)
    keys, roles, unused = claims.by_key.keys(), claims.roles, claims.ignored
    claims.follow_flags()
    convention = next(c for c in (*_CONVENTIONS, PLAIN) if keys >= set(c.marks.split()))
    for role, key in convention.roles.items():
        claims.guess(Role(role), [key])
    levels = [name for name in claims.free(_USUAL[Role.LEVEL]) if _holds_levels(head, name)]
    claims.guess(Role.LEVEL, map(key_of, levels))
    if may_be_long and Role.LEVEL in roles:
        unused.update(claims.guess_for_quantiles())
    else:
        claims.guess_for_samples()

    times = {name for role in TIME_ROLES for name in roles.get(role, ())}
    ids = roles.get(Role.ID, ())
    roles[Role.ID] = (*ids, *sorted(times.difference(ids), key=head.names.index))
    if head.is_array and Role.TARGET not in roles:  # A matrix of labels, as y_0, y_1 and so on.
        stems = "|".join(map(re.escape, options.names(Role.TARGET) or _USUAL[Role.TARGET]))
        roles[Role.TARGET] = tuple(claims.free(k for k in keys if re.match(rf"({stems})_\d+$", k)))
    # A usual name keeps its meaning when a flag picks another column for that part.
    spare = "|".join([*_USUAL[Role.ID], *_USUAL[Role.FOLD], _SPARE_INDEX, convention.unused])
    found = map(key_of, filter(re.compile(spare, re.I).fullmatch, head.names))
    unused.update(claims.free(set(found) - claims.asked))
    return Layout(head, roles, frozenset(unused), convention)


def _has_no_repeat(head: Head, name: str) -> bool:
    return len(set(cells := head.sample()[name])) == len(cells)


def _holds_levels(head: Head, name: str) -> bool:
    """Tell whether a column holds quantile levels, and not a model that is called "quantile"."""
    if OUTPUT_TYPE in head.names:
        return True
    cells = [cell for cell in head.sample()[name] if re.search(r"\d", cell)]
    are_round = all(re.fullmatch(r"0?[.,](\d{1,3}(0*|0{4}\d*|9{4}\d*))", cell) for cell in cells)
    has_forecast = any(map(_FORECAST.fullmatch, head.names))
    return bool(cells) and are_round and (has_forecast or len(set(cells)) <= len(cells) // 2)


def _tables_of(heads: Sequence[Head], options: ReadOptions, may_be_several: bool) -> list[Layout]:
    """Take a workbook's one table, or several as models if they are of the same rows."""
    if len(layouts := [layout_of(head, options) for head in heads]) == 1:
        return layouts
    numeric = [own for own in layouts if any(map(own.head.holds_numbers, own.head.names))]
    tables = [own for own in numeric if own[Role.ID, Role.TARGET]] or numeric or layouts[:1]
    if rest := [own.head.sheet for own in layouts if own not in tables]:
        heads[0].log.note(f"left out, as no table of predictions: the sheet {listing(rest)}")
    if len(tables) == 1:
        return tables
    shapes = {(len(own.head.cells[0]), own[Role.ID] or own[Role.TARGET]) for own in tables}
    if len(shapes) > 1 or not may_be_several or not shapes.pop()[1]:
        doubt = f"{heads[0].source.path}: any of the sheets {listing(o.head.sheet for o in tables)}"
        raise refusal(doubt, " could be the table", fix="choose with {sheet}")
    return [replace(own, head=_named_by_sheet(own.head)) for own in tables]


def _named_by_sheet(head: Head) -> Head:
    short = without_purpose(head.sheet) or head.sheet
    name = Name(short, f"{head.source.name.short}:{short}")
    return replace(head, source=replace(head.source, name=name))


def _labels_layout(layout: Layout, first: Layout, options: ReadOptions) -> Layout:
    """Take a lone unclaimed column for what the file was given for: labels, or else ids."""
    head, columns = layout.head, dict(options.columns)
    if (first[Role.LEVEL] or first.has_due) and not head.is_array:
        # Observations have some of the forecasts' ids, and the date under any usual name.
        known = {key_of(name): name for name in head.names}
        dates = [*first[Role.DUE], "date", *_USUAL[Role.DUE]] if first.has_due else []
        dates = [name for name in dates if key_of(name) in known][:1]
        usual = [key for key in (*_OBSERVED, "value") if head.holds_numbers(known.get(key, "?"))]
        columns |= {
            Role.ID: [*(options.names(Role.ID) or first[Role.ID]), *dates],
            Role.DUE: dates,
            Role.TARGET: options.names(Role.TARGET) or usual[:1],
            "prediction": (),
        }
        layout = layout_of(head, replace(options, columns=columns), may_be_long=False)
        if not layout[Role.ID]:
            fault = f" has none of the forecasts' id columns {listing(first[Role.ID])}"
            raise refusal(head.file, fault, fix="add them")
    elif not layout[Role.TARGET] and options.needs_labels:
        # The other files' predictions, or their own labels, may have the labels' name.
        for argument in ("prediction", "ignore"):
            again = layout_of(head, replace(options, columns=columns | {argument: ()}))
            layout = again if again[Role.TARGET] else layout
    free, ids = layout.free(), layout[Role.ID]
    if options.needs_labels:
        is_open = head.is_array or (len(free) == 1 and not options.columns[Role.TARGET])
        return layout.having(Role.TARGET, free) if is_open and not layout[Role.TARGET] else layout
    if not ids and len(free) != 1:
        fault = f" has no id column among {listing(head.names)}"
        raise refusal(head.file, fault, fix="name it with {id}")
    if ids == ("",) and len(free) == 1 and head.kind(free[0]) is not Kind.FRACTIONS:
        ids = () if _has_no_repeat(head, free[0]) else ids
    return layout.having(Role.ID, ids or free)


def _is_model(layout: Layout, other: Layout, options: ReadOptions) -> bool:
    """Tell whether the labels' file is one of predictions too, or only fits their pattern."""
    head, source = layout.head, layout.head.source
    if options.members is not None:
        return source.name.is_member(options)
    names = set(filter(head.holds_numbers, layout.free()))
    asked = [pattern for pattern in options.names("prediction") if pattern != "*"]
    is_named_so = source.is_named or _OF_PREDICTIONS.search(stem_of(source.path))
    has_prediction = any(_OF_PREDICTIONS.search(name) or matches(name, asked) for name in names)
    if not names or is_named_so or has_prediction or source.name.short in names:
        return bool(names)
    # The same columns, unless the other file has predictions under the labels' names.
    ours, theirs = ([own.head.kind(name) for name in own[Role.TARGET]] for own in (layout, other))
    if names == set(filter(other.head.holds_numbers, other.free())) and theirs in ([], ours):
        return True
    fix = "if it is one, give it as {named}; if not, give it only with {labels}"
    head.log.note("it gives only the labels, and is no model", fix)
    return False


def _first_labelled(layouts: Sequence[Layout], options: ReadOptions) -> Layout | None:
    found = next((layout for layout in layouts if layout[Role.TARGET]), None)
    if found is not None or not options.needs_labels:
        return found if options.needs_labels else None
    head, target = layouts[0].head, options.columns[Role.TARGET]
    wanted = f"column {listing(target)}" if target else "label column"
    nor = ", nor has any other file" if len(layouts) > 1 else ""
    fix = "name the column with {target}, or the labels' own file with {labels}"
    raise refusal(head.file, f" has no {wanted} among {listing(head.names)}{nor}", fix=fix)


def _check_names_exist(layouts: Sequence[Layout], options: ReadOptions) -> None:
    for role in Role:
        wanted = options.columns[role]
        if wanted and role is not Role.TARGET and not any(layout[role] for layout in layouts):
            fix = "check {" + role + "}, or leave it out"
            raise refusal(f"no file has a column {listing(wanted)}", fix=fix)
    sheets = {layout.head.sheet.casefold() for layout in layouts}
    if lost := [name for name in options.columns["sheet"] if name.casefold() not in sheets]:
        raise refusal(f"no workbook has a table {listing(lost)} in view", fix="check {sheet}")


def _check_ids_are_alike(tables: Sequence[Layout], options: ReadOptions) -> None:
    """Refuse to go by position, or by a mere row number, where there may be an id."""
    named = next((own for own in tables if any(own[Role.ID])), None)
    bare, asked = [own for own in tables if not own[Role.ID]], options.columns[Role.ID]
    wanted = f"like {named[Role.ID][0]!r} of {named.head.file}" if named else listing(asked)
    for layout in tables:
        head, ids = layout.head, layout[Role.ID]
        if wanted and not (any(ids) or (ids and options.names(Role.ID))):
            raise refusal(
                head.file,
                f" has no id column {wanted}, only {listing(head.names)}",
                fix="add one, or give each name that it has with {id} ({index} for an unnamed "
                "first column)",
            )
        index = list(head.sample()[""]) if bare and not wanted and ids else []
        if not all(map(str.isdecimal, index)) or index != sorted(index, key=int):
            raise refusal(
                bare[0].head.file,
                f" has no ids, and {head.file} has an index that may put its rows in another order",
                fix="name both with {id} (the index as {index}), or go by position with {ignore=}",
            )


def _joined_rounds(layouts: Sequence[Layout]) -> list[ModelFile]:
    """Make one of the files that are named as ``2025-01-04-team-model.csv`` for each model."""
    splits = [
        own[Role.LEVEL] and not own.head.source.is_named and round_and_model(own.head.source.path)
        for own in layouts
    ]
    rounds, models = (Counter(split[i] for split in splits if split) for i in (0, 1))
    joined: dict[str | Layout, ModelFile] = {}
    for layout, split in zip(layouts, splits, strict=True):
        source, (round_id, model) = layout.head.source, split or ("", "")
        # "team-a-v1" and "crew-a-v1" are two models, and "round1-team-a" is a round of one.
        is_numbered = re.search(r"\d", round_id) and max(rounds[round_id], models[model]) > 1
        is_dated = "-" in round_id
        if not (split and (is_dated or is_numbered or model == folders_of(source.path)[-1])):
            joined[layout] = ModelFile(source.name, [layout])
            continue
        if not is_dated and not layout[Role.ISSUED] and ROUND_ID not in layout.head.names:
            ids = (ROUND_ID, *layout[Role.ID])
            layout = replace(layout.having(Role.ID, ids), round_id=round_id)
        name = Name(model, model, (source.name.short,))
        joined.setdefault(model, ModelFile(name, [])).layouts.append(layout)
    return list(joined.values())
