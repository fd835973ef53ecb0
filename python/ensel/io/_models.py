"""From a typed table to its models: which columns make each, and what became of the rest.

Names choose the columns. Values only check the choice, as when probabilities must sum to 1.
"""

import enum
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._inputs.intervals import LEVEL_PLACES, interval_level
from ensel._output.warnings import warn
from ensel.io._cells import (
    BAD_CELL,
    CURRENCY,
    MISSING,
    NUMBERS,
    SAMPLE_ROWS,
    Kind,
    column_kind,
    holds_fractions,
    holds_numbers,
    is_missing,
    kind_of,
    label_key,
    read_labels,
    read_numbers,
    some_values,
)
from ensel.io._layout import AUTOGLUON, NIXTLA, PLAIN, PYCARET, Layout, Plan
from ensel.io._log import PREDICTIONS, USES, advice, listing, refusal
from ensel.io._options import Role, key_of, matches, stem_of_name
from ensel.io._source import Format, without_purpose
from ensel.io._table import TypedTable, first_true

_HARD_LABEL = re.compile(r"\.?pred(icted|iction)?[_ .](class|label)", re.I)
_HINT = re.compile(r"pred|oof|prob|score|logit|confidence|^y_?hat$|^p$", re.I)
_OF_SCORES = re.compile(r"logit|decision|margin|log_?prob", re.I)
_PLAIN = re.compile(r"\.?(y_|oof_)?(pred(iction|icted)?|oof|prob(a|ability)?)s?", re.I)
_SPREAD = re.compile(r"[_ .](std|sd|var|variance|err|error|lower|upper)$", re.I)
_TIMES = {"date", "day", "week", "month", "year", "time", "timestamp"}  # As whole numbers.
_JOINERS = str.maketrans(" .-", "___")
_MAX_CLASSES = 1000
_SUM_TOLERANCE = 0.03  # Probabilities may have been rounded to two places.
_ROUNDING = 1e-3
# Models of one quantity rise together. Two classes' scores are opposed, and many are unrelated.
_WEAK_CORRELATION = 0.2


class Form(enum.Enum):
    """What a model's columns hold."""

    VALUES = enum.auto()  # One, or one for each target or quantile.
    CLASSES = enum.auto()  # A probability for each.
    SCORES = enum.auto()  # A logit, or the like, for each.
    NEGATIVE = enum.auto()  # The probability of the first of two classes.
    CONFIDENCE = enum.auto()  # The predicted class of two, and then its probability.
    VOTES = enum.auto()  # The predicted class alone.


class ModelColumns(NamedTuple):
    label: str
    columns: Sequence[str]
    form: Form = Form.VALUES
    levels: Sequence[float] = ()

    def read(self, table: TypedTable, classes: Sequence[Any]) -> Floats:
        """Return the predictions. Of two classes, only the positive one's."""
        form, first, last = self.form, self.columns[0], self.columns[-1]
        if form is Form.VALUES and first == last and not self.levels:
            return read_numbers(table, first)
        if form is Form.VOTES:
            index = _class_indices(table, first, classes)
            votes = np.equal.outer(index, range(len(classes))) + 0 * index[:, None]  # Gaps stay.
            return index if len(classes) == 2 else votes
        if form is Form.CONFIDENCE:
            index, score = _class_indices(table, first, classes), read_numbers(table, last)
            return index * score + (1 - index) * (1 - score)
        columns = [read_numbers(table, name) for name in self.columns]
        if form is Form.VALUES or len(classes) > 2:
            return np.column_stack(columns)
        if form is Form.CLASSES:
            return columns[1]
        return (columns[1] if form is Form.SCORES else 1) - columns[0]


class Task(NamedTuple):
    """What the models predict, as far as the labels and the options tell."""

    classes: Sequence[Any]  # Empty if the labels look like measurements.
    outputs: Sequence[str]
    labels: TypedTable | None = None  # The first column of them, wherever it was found.
    known: NDArray[Any] | None = None  # Its values, without gaps.


class Choice(NamedTuple):
    layout: Layout  # Without labels, if the predictions have their name.
    models: list[ModelColumns]
    is_wide: bool  # Whether the models are named by their columns.


def task_of(table: TypedTable | None, plan: Plan) -> Task:
    """Find the classes first, since they tell which columns belong together."""
    options, classes = plan.options, plan.options.classes or []
    if table is None or plan.labelled is None:
        return Task(classes, options.outputs)
    targets = plan.labelled[Role.TARGET]
    outputs, known = targets if len(targets) > 1 else (), _known_labels(table, targets[0])
    is_measured = plan.first[Role.LEVEL] or options.quantiles or options.columns[Role.EVENT]
    are_few = known.dtype == object or (known.dtype.kind != "f" and len(known) <= _MAX_CLASSES)
    if are_few and not (classes or is_measured or outputs):
        classes = sorted(known.tolist())
        real = [label for label in classes if str(label).lower() not in MISSING]
        if 1 < len(real) < len(classes) and not any(_named_for(plan.first.head.names, classes)):
            classes = real  # "NA" is a class only if it has a column.
    return Task(classes, outputs, table.only(targets[:1]), known)


def _known_labels(table: TypedTable, name: str) -> NDArray[Any]:
    """Return a column's labels. Among words, "NA" is not yet taken for a gap."""
    cells = table[name]
    if cells.dtype.is_float() and holds_fractions(cells):
        return cells.to_numpy()
    distinct = table.only([name]).take(cells.arg_unique().to_numpy().astype(np.intp))
    if (is_gap := is_missing(distinct[name])).all():
        raise distinct.bad_cell(name, is_gap, "so is the rest: check {target}", "a label")
    labels = read_labels(distinct.where(~is_gap), name)
    if labels.dtype == object:
        return distinct[name].drop_nulls().cast(pl.String).to_numpy()
    return np.unique(labels)


class _Search:
    """One table's search for its models."""

    def __init__(self, table: TypedTable, layout: Layout, task: Task, plan: Plan) -> None:
        self.table, self.layout, self.task, self.plan = table, layout, task, plan
        self.options, self.classes = plan.options, task.classes
        self.wanted, self.is_nixtla = plan.options.names("prediction"), layout.convention is NIXTLA
        members = plan.options.member_stems  # The only one may be named for its file.
        is_alone = plan.is_alone and not (members and members <= layout.head.source.name.stems())
        self.may_be_wide = (is_alone or self.is_nixtla) and not layout[Role.MODEL]
        self.are_words = any(isinstance(label, str) for label in task.classes[:1])
        are_certain = self.are_words or self.options.classes is not None
        self.needs_columns = (  # As opposed to one value on the classes' scale.
            len(task.classes) > 2 and are_certain and not self.options.are_classes_ordered
        )

    def chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if matches(name, self.wanted)] if self.wanted else []

    def models_among(self, free: Sequence[str]) -> list[ModelColumns]:
        bands, options = _bands(free, self.layout, self.wanted), self.options
        levels = [] if self.layout[Role.LEVEL] or bands else options.quantiles
        if len(outputs := self.task.outputs or levels) > 1:
            return self._of_outputs(free, outputs)
        if not bands:
            return self._of_one_output(free, self.chosen(free))
        # One of each model's columns stands for it while the models are chosen.
        points = {m if m in free else own.get(0.5, own[min(own)]): m for m, own in bands.items()}
        banded = {name for own in bands.values() for name in own.values()}
        self.table.log.leave_out(banded | set(points), "quantiles that are not needed")
        names = [name for name in free if name in points or name not in banded]
        chosen = [name for name in names if self.chosen([name, points.get(name, name)])]
        wanted = {round(level, LEVEL_PLACES) for level in options.quantiles}
        models = []
        for name in (model.columns[0] for model in self._of_one_output(names, chosen)):
            own = bands.get(label := points.get(name, name), {})
            point = {} if name in banded else {0.5: name}  # It serves as a median too.
            if not (wanted or options.takes_all_quantiles) or (not own and wanted <= {0.5}):
                models += [ModelColumns(label, [(own | point)[0.5]])] if 0.5 in own | point else []
            elif own and (found := sorted(q for q in point | own if q in wanted or not wanted)):
                models.append(ModelColumns(label, [(point | own)[q] for q in found], levels=found))
        return models

    def _of_one_output(self, free: Sequence[str], chosen: list[str]) -> list[ModelColumns]:
        point = self.layout.convention.point
        names = chosen or self._candidates(free, self.may_be_wide)
        groups = self._class_groups(names)
        grouped = {name for group in groups for name in group.columns}
        alone = [self._alone(name) for name in names if name not in grouped]
        for group in groups:
            _check_no_class_is_left(self.table, group, alone)
        is_unnamed = len(groups) == 1 and not without_purpose(groups[0].label)
        if groups and (point or (not chosen and (is_unnamed or not self.may_be_wide))):
            return groups
        if has_columns := bool(groups) and len(self.classes) > 2:  # Then one column is votes.
            alone = [
                model._replace(form=Form.VOTES)
                for model in alone
                if self._holds_classes(model.label, self.classes)
                and (chosen or not _repeats_another(model.label, grouped))
            ]
        place = {name: i for i, name in enumerate(names)}
        models = sorted(groups + alone, key=lambda model: place[model.columns[0]])
        if point and not chosen:
            usual = [name for key in point.split() for name in free if key_of(name) == key]
            models = list(map(self._alone, usual[:1])) or models
        elif len(models) > 1 and not chosen and not has_columns:
            models = self._likeliest(models, names)
        if len(models) == 1 and models[0].form is Form.VALUES and self.classes:
            models = [self._for_classes(models[0])]
        if self.needs_columns and any(model.form is Form.VALUES for model in models):
            raise refusal(
                self.table.file,
                f": {listing(free)} are not one probability for each of the classes "
                f"{listing(self.classes)}{self._rarest_label()}",
                fix="name the columns for them, or check {target} and {classes}",
            )
        return models

    def _of_outputs(self, free: Sequence[str], outputs: Sequence[Any]) -> list[ModelColumns]:
        """Return the models that have a column for each of several targets, or quantile levels."""
        chosen = [name for pattern in self.wanted for name in free if matches(name, [pattern])]
        names = list(dict.fromkeys(chosen)) or self._candidates(free, may_be_wide=True)
        if groups := next(filter(None, _named_for(names, outputs)), None):
            # Beside any others, columns with just the targets' names are the truth.
            return [group for group in groups if group.label] or groups
        if names and not len(names) == len(self.wanted) == len(chosen) == len(outputs):
            raise refusal(
                self.table.file,
                f": {listing(names)} are not one prediction for each of {listing(outputs)}, named "
                f"as 'pred_{outputs[0]}'",
                fix="name them so, or list them in order with {prediction}",
            )
        return [ModelColumns("", names)] if names else []

    def _candidates(self, free: Sequence[str], may_be_wide: bool) -> list[str]:
        """Return the columns of numbers or votes. If one is sought, a price comes last."""
        columns = self.table.columns
        odd = [name for name in free if not holds_numbers(columns[name])]
        votes = set(filter(self._holds_votes, odd))
        odd = [name for name in odd if name not in votes and not _is_spoilt(columns[name], name)]
        is_open = may_be_wide or len(odd) + len(votes) == len(free)
        unfit = {
            name
            for name in odd
            if not (is_open or _is_named_as_prediction(name))
            or column_kind(columns[name]) is not Kind.DRESSED
            or (len(self.classes) == 2 and some_values(columns[name]).str.contains(CURRENCY).any())
        }
        names = [name for name in free if name not in unfit]
        numbers = [name for name in names if name not in votes]

        def is_unlikely(name: str) -> bool:
            if name not in votes:
                return name.lower() in _TIMES and not holds_fractions(columns[name])
            if _PLAIN.fullmatch(name):
                return any(map(_is_named_as_prediction, numbers))
            return not may_be_wide or _repeats_another(name, numbers)

        return (
            [n for n in names if not (is_unlikely(n) or _HARD_LABEL.fullmatch(n))]
            or numbers
            or names
        )

    def _alone(self, name: str) -> ModelColumns:
        return ModelColumns(name, (name,), Form.VOTES if self._holds_votes(name) else Form.VALUES)

    def _holds_votes(self, name: str) -> bool:
        """Tell whether a column holds predicted classes that could not serve as scores."""
        if not (self.are_words or self.needs_columns):
            return False
        may_be = self.table.columns[name].dtype == pl.String or not self.are_words
        return may_be and self._holds_classes(name, self.classes)

    def _holds_classes(self, name: str, classes: Sequence[Any]) -> bool:
        found = set(map(label_key, some_values(self.table.columns[name]).unique()))
        return bool(found) and found <= set(map(label_key, classes))

    def _class_groups(self, names: Sequence[str]) -> list[ModelColumns]:
        """Find the sets of columns that are named or numbered for the classes, and hold them."""
        n_classes = len(self.classes)
        # Words for three classes are proof enough, and one-against-the-rest need not sum to 1.
        is_telling = n_classes > 2 and not any(label_key(c).isdigit() for c in self.classes)
        # A bare array is one model if it is one of several, or if its classes were given.
        are_one = self.layout.head.is_array and len(names) == n_classes
        are_one &= not self.may_be_wide or self.options.classes is not None
        members = self.options.member_stems
        for groups in _named_for(names, self.classes) if 2 <= n_classes <= len(names) else ():
            forms = _class_forms(self.table, groups, members, are_one) if groups else []
            found = [
                group._replace(form=form or Form.CLASSES)
                for group, form in zip(groups, forms, strict=True)
                if form or is_telling
            ]
            if found:
                return found
            is_telling = False
        return []

    def _likeliest(self, models: list[ModelColumns], names: Sequence[str]) -> list[ModelColumns]:
        """Keep all in a wide table; else the one named as a prediction, or for its file."""
        members = set(map(str.casefold, self.options.members or ()))
        if members and any(without_purpose(m.label).casefold() in members for m in models):
            return models
        hinted = [model for model in models if _is_named_as_prediction(model.label)]
        if len(hinted) == 1 and (not self.may_be_wide or _PLAIN.fullmatch(hinted[0].label)):
            if not self._holds_classes(hinted[0].columns[0], self.classes):
                return hinted
        elif self.may_be_wide and not self.options.columns["prediction"]:
            return models
        elif not hinted and not self.wanted:
            file = self.layout.head.source.name.short
            own = [m for m in models if re.match(rf"{re.escape(file)}(?![a-z])", m.label, re.I)]
            if len(own) == 1 and holds_fractions(self.table[own[0].columns[0]]):
                return own
        raise refusal(
            self.table.file,
            f": any of {listing(names)} could be the prediction",
            fix="name it with {prediction} (a pattern such as '*' takes each as a model), or, if "
            "they are the probabilities of classes, give those in order with {classes}",
        )

    def _for_classes(self, model: ModelColumns) -> ModelColumns:
        """Tell what a file's one column says of the classes."""
        table, classes, name = self.table, self.classes, model.label
        start = r"\.?pred|prob|proba|p" if self.are_words else "prob|proba"
        named = re.fullmatch(rf"(?:{start}|probability)[_ .(]+(.+)", name, re.I)
        if len(classes) == 2 and named and _spelt(named[1]) in _spellings(classes[0]):
            return model._replace(form=Form.NEGATIVE)  # But "pred_0" may just be the first model.
        for hard in self.layout.free(table.columns):
            is_named = _HARD_LABEL.fullmatch(hard) or _PLAIN.fullmatch(hard) or hard == "Label"
            if hard == name or not is_named or not self._holds_classes(hard, classes):
                continue
            score, index = model.read(table, classes), _class_indices(table, hard, classes)
            if (score < 1 / len(classes) - _ROUNDING).any() or (score > 1).any():
                continue
            if len(classes) > 2:
                fix = "save every class's, as with PyCaret's raw_score=True"
                raise refusal(table.file, f": {name!r} is only the predicted class's", fix=fix)
            # The positive class's probability would be highest where that class is predicted.
            is_mixed = score[index == 0].max(initial=0) > score[index == 1].min(initial=1)
            if is_mixed or self.layout.convention is PYCARET:
                table.log.note(f"{name!r} is read as the probability of the class in {hard!r}")
                return ModelColumns(name, [hard, name], Form.CONFIDENCE)
        return model

    def is_misnamed(self, name: str) -> bool:
        """Tell whether a column with the labels' name holds numbers that are not labels."""
        known, given = self.task.known, self.plan.labels
        if not holds_numbers(self.table[name]):
            return False
        if known is None:
            return not self._holds_classes(name, self.classes or (0, 1))
        if given is None or self.layout.head is given.head:
            return False
        found = _known_labels(self.table, name)
        if object in (known.dtype, found.dtype):
            return True
        some = found[:: len(found) // SAMPLE_ROWS + 1]  # They may have been saved as float32.
        is_known = np.isin(some.astype(np.float32), known.astype(np.float32))
        # A few measurements may differ, as slips.
        return bool(is_known.mean() <= 0.5 if known.dtype.kind == "f" else not is_known.all())

    def predicts_under(self, label: str, free: Sequence[str]) -> bool:
        """Tell whether the label's own name is on the predictions, whatever else the file has."""
        given, is_test = self.plan.labels, not self.options.needs_labels
        if is_test and self.task.outputs:
            return True
        if (is_test or given) and label.casefold() in map(str.casefold, self.wanted):
            return not self.chosen(free) or self.is_misnamed(label)
        if is_test or given is None or self.chosen(free):
            return False
        # What the labels' file has too is a feature or another label, and not this one's model.
        rest = [name for name in free if holds_numbers(self.table.columns[name])]
        is_plain = all(n in given.head.names and not _is_named_as_prediction(n) for n in rest)
        return bool(rest) and is_plain and self.is_misnamed(label)

    def question(self, model: ModelColumns, label: str) -> None:
        """Speak up if a column was taken only for want of another, since the label's would do."""
        name = model.label
        if len(model.columns) > 1 or self.chosen([name]) or self.layout.convention.point:
            return
        known = [self.layout.head.source.name.short, *(self.options.members or ()), "value"]
        is_known = name.casefold() in map(str.casefold, known)
        is_named = is_known or _is_named_as_prediction(name) or self.is_nixtla
        if (is_named and not self.classes) or not self.is_misnamed(label):
            return
        doubt = f"{name!r} or {label!r} could be the prediction"
        is_open = self.options.needs_labels and not is_named
        if is_open or not holds_fractions(self.table[model.columns[0]]):
            raise refusal(self.table.file, f": {doubt}", fix="name it with {prediction}")
        if not is_named:
            self.table.log.note(doubt, "the first is taken, unless {prediction} says otherwise")

    def _rarest_label(self) -> str:
        """Point to where a slip in the labels would be."""
        if self.task.labels is None or self.options.classes is not None:
            return ""
        (cells,) = self.task.labels.columns.values()
        counts = cells.drop_nulls().alias("label").value_counts().sort("count", "label").rows()
        spellings = Counter(label_key(label) for label, _ in counts)
        label, count = next((c for c in counts if spellings[label_key(c[0])] > 1), counts[0])
        place = self.task.labels.locations[first_true(cells == label)]
        return f" (the label {label!r} is in {count:,} of {len(cells):,} rows, first in {place})"

    def why_no_model(self, name: str) -> tuple[str, str]:
        """Return the reason, and a fix unless the column is plainly something else."""
        save = "if it is a model, save it as plain numbers; if not, name it with {ignore}"
        choose = "name every model with {prediction}, or the other columns with {ignore}"
        if name in self.table.unreadable:
            return "of a type that cannot be read", save
        kind = kind_of(cells := some_values(self.table[name]))
        if _HARD_LABEL.fullmatch(name) or (self.are_words and self._holds_votes(name)):
            return "predicted classes", "" if _HINT.search(name) else choose
        if kind is Kind.EMPTY:
            return "empty", "fill it in, or name it with {ignore}"
        if kind in NUMBERS:
            return "not named like the predictions", choose if kind is Kind.FRACTIONS else ""
        if cells.str.to_lowercase().is_in(["true", "false"]).all():
            return "only True and False", choose
        is_numeric = cells.str.contains(r"\d").any() or cells.str.starts_with("#").all()
        if is_numeric and kind is not Kind.DATES:
            return "not plain numbers", save
        return kind.name.lower(), ""


def choose_models(table: TypedTable, layout: Layout, task: Task, plan: Plan) -> Choice:
    """Find a table's models. In a submission, the prediction has the label's name."""
    search, labels, options = _Search(table, layout, task, plan), layout[Role.TARGET], plan.options
    free, unlabelled = layout.free(table.columns), layout.having(Role.TARGET, ())
    log_roles(table, layout, plan)
    _refuse_unnamed_ids(table, layout, plan)
    if is_under_label := bool(labels) and search.predicts_under(labels[0], free):
        free, layout = [*labels, *free], unlabelled
        models = search.models_among(free if task.outputs else search.chosen(free) or labels)
    elif len(models := search.models_among(free)) == 1 and labels:
        search.question(models[0], labels[0])
    elif labels and not models and (not options.needs_labels or search.is_misnamed(labels[0])):
        models, layout = search.models_among(labels), unlabelled
    if not models and not layout[Role.TARGET]:
        fix = "they must be numbers, and {prediction} names their column"
        raise refusal(table.file, f": none of {listing(table.columns)} holds predictions", fix=fix)
    if not models and not plan.is_alone:
        fix = "name a column with {prediction}, or give the labels' own file with {labels}"
        warn(table.file, f" holds no model, only the labels {listing(labels)}; ", *advice(fix))

    used = [name for model in models for name in model.columns]
    table.log.use(used, PREDICTIONS)
    rest = set(free).difference(used)
    if rest and (bands := _bands(free, layout, search.wanted)):
        rest = rest.difference(bands, *(own.values() for own in bands.values()))
    if search.chosen(used):
        table.log.leave_out(rest, "not among the chosen predictions")
    elif rest:
        # Where it is open which columns were meant as models, any that may have been is warned of.
        is_evident = all(len(m.columns) > 1 or _is_named_as_prediction(m.label) for m in models)
        is_open = search.may_be_wide or not (models and is_evident)
        is_open &= not (is_under_label or layout.convention.point or options.members)
        for name in rest:
            reason, fix = search.why_no_model(name)
            table.log.pass_over([name], reason, fix if is_open else "")

    # A model that was picked from a wide table, or is all that one holds, keeps its column's name.
    is_wide = len(models) > 1
    if len(models) == 1 and search.may_be_wide and without_purpose(label := models[0].label):
        is_picked = bool(options.columns["prediction"]) and options.members is None
        has_rival = any(holds_numbers(table.columns[name]) for name in rest)
        is_wide = search.is_nixtla or (is_picked and has_rival)
        is_wide &= not matches(label, [*options.columns[Role.TARGET], "yhat", "y_hat", "forecast"])
    return Choice(layout, models, is_wide)


def log_roles(table: TypedTable, layout: Layout, plan: Plan) -> None:
    """Enter the columns that have a role. The others are left out, for now."""
    fresh = dict.fromkeys(name for name in table.columns if name not in table.log.columns)
    ignored = (name for name in layout.unused if matches(name, plan.options.names("ignore")))
    table.log.leave_out(fresh, "not needed")
    table.log.leave_out(ignored, "asked")
    for role, use in reversed(USES.items()):
        names = [name for name in layout[role] if name in fresh]
        if plan.options.needs(role):
            table.log.use(names, use)
        else:
            table.log.leave_out(names, f"{use} that are not needed")


def _refuse_unnamed_ids(table: TypedTable, layout: Layout, plan: Plan) -> None:
    """Refuse to take for a model what may be an id under an unusual name."""
    head, is_known = layout.head, any(layout[Role.ID]) or layout.convention is not PLAIN
    if head.is_array or is_known or plan.options.columns[Role.ID] or len(table) < 3:
        return
    for name in layout.free(table.columns):
        column, is_text = table.columns[name], head.source.format is Format.TEXT
        if name in plan.options.names("prediction") or (column.dtype.is_float() and not is_text):
            continue
        cells = head.sample()[name] if is_text else some_values(column)
        fraction = r"(\W?|[\w.]+\(\[?)\d*[.,]\d|\W?\d+[eE]-\d"
        if not any(re.match(fraction, cell) for cell in cells) and column.is_unique().all():
            fix = "say so with {id}, or name it with {prediction} or {ignore}"
            raise refusal(table.file, f": column {name!r} looks like an id", fix=fix)


def _is_named_as_prediction(name: str) -> bool:
    return bool(_HINT.search(name)) and not (_HARD_LABEL.fullmatch(name) or _SPREAD.search(name))


def _repeats_another(votes: str, others: Collection[str]) -> bool:
    """Tell whether predicted classes go with another column, as "rf_pred" does with "rf_prob"."""
    start = "" if _PLAIN.fullmatch(votes) else without_purpose(votes)
    return any(name.startswith(start) for name in others)


def _is_spoilt(column: pl.Series, name: str) -> bool:
    """Tell whether a column without numbers should have them, so that it is not passed over."""
    is_hinted_and_empty = column[0] is None and _HINT.search(name) is not None
    return is_hinted_and_empty or str(column[0]).lower() == "nan" or bool(_PLAIN.fullmatch(name))


def _bands(
    names: Sequence[str], layout: Layout, asked: Sequence[str]
) -> dict[str, dict[float, str]]:
    """Return each model's columns of quantiles, by level. One that was named outright is none."""
    bands: dict[str, dict[float, str]] = defaultdict(dict)
    known = {name.lower(): name for name in names}
    for name in (name for name in names if not name.isalnum()):
        found = interval_level(name)
        if layout.convention is AUTOGLUON and re.fullmatch(r"0\.\d+", name):
            found = ("mean", round(float(name), LEVEL_PLACES))
        if found is not None and name not in asked:
            bands[known.get(found[0].lower(), found[0])][found[1]] = name
    # Elsewhere than in a table of forecasts, "stack-median" may be just a model's name.
    is_plain = layout.convention is PLAIN
    return {model: own for model, own in bands.items() if not is_plain or set(own) != {0.5}}


def _class_indices(table: TypedTable, name: str, classes: Sequence[Any]) -> Floats:
    """Return the place of each predicted class among the classes, or NaN if there is none."""
    cells, index = table[name].cast(pl.String), {label_key(c): i for i, c in enumerate(classes)}
    known = {c: index[label_key(c)] for c in cells.unique().drop_nulls() if label_key(c) in index}
    indices = cells.replace_strict(known, default=None, return_dtype=pl.Float64)
    if (is_bad := indices.is_null() & ~is_missing(cells)).any():
        raise table.bad_cell(name, is_bad, BAD_CELL, "a class")
    return indices.to_numpy()


def _spelt(name: Any) -> str:
    """Spell a class as tools do in a column's name, where "very low" may be "very_low"."""
    return unicodedata.normalize("NFC", str(name)).lower().rstrip(")]").translate(_JOINERS)


def _spellings(label: Any) -> set[str]:
    key = label_key(label)
    others = {"0": ["false"], "1": ["true"]}.get(key, [])
    if re.fullmatch(r"-?\d+", key):
        others += [f"{key}.0", key.zfill(2), key.zfill(3)]
    elif isinstance(label, float):
        others += [f"{label:.2f}", f"{label:.3f}"]
    return {_spelt(text) for text in (label, key, *others) if label_key(text) == key}


def _named_for(names: Sequence[str], labels: Sequence[Any]) -> Iterator[list[ModelColumns]]:
    """Yield the sets of columns that are named for these labels, and then those numbered so."""
    spellings = [labels, range(len(labels)), range(1, len(labels) + 1)]
    if isinstance(labels[0], float):
        spellings.insert(1, [f"{100 * level:g}" for level in labels])
    spelt = {name: _spelt(name) for name in names}
    return (_named_groups(spelt, endings) for endings in dict.fromkeys(map(tuple, spellings)))


def columns_for(names: Sequence[str], labels: Sequence[Any]) -> Sequence[str] | None:
    """Return these columns in the order of the labels that they are named or numbered for."""
    groups = (group for own in _named_for(names, labels) for group in own)
    return next((group.columns for group in groups if len(group.columns) == len(names)), None)


def _named_groups(names: dict[str, str], endings: Sequence[Any]) -> list[ModelColumns]:
    """Return the sets of columns whose names differ just by these endings, or beginnings."""
    index = {text: i for i, ending in enumerate(endings) for text in _spellings(ending) if text}
    lengths, affixes = sorted(set(map(len, index))), tuple(index)
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name, spelt in names.items():
        for length in lengths if spelt.endswith(affixes) or spelt.startswith(affixes) else ():
            if (i := index.get(spelt[-length:])) is not None:
                groups[spelt[:-length], ""].setdefault(i, name)
            if len(spelt) > length and (i := index.get(spelt[:length])) is not None:
                groups["", spelt[length:]].setdefault(i, name)
    found: dict[frozenset[str], ModelColumns] = {}
    for (start, end), group in groups.items():
        if len(group) == len(endings) == len(set(group.values())):
            columns = [group[i] for i in range(len(endings))]
            shared = columns[0].rstrip(")]")[-len(end) :] if end else columns[0][: len(start)]
            found.setdefault(frozenset(columns), ModelColumns(shared.strip("_-.:= ()[]"), columns))
    return list(found.values())


def _some_rows(table: TypedTable, names: Sequence[str]) -> Floats:
    """Return a row of numbers for each column, with 0 for gaps."""
    step = len(table) // SAMPLE_ROWS + 1
    values = np.array([read_numbers(table, name)[::step] for name in names])
    return np.where(np.isfinite(values), values, 0)


def _class_forms(
    table: TypedTable, groups: list[ModelColumns], members: set[str], are_one: bool
) -> list[Form | None]:
    """Tell whether each set of columns holds the classes' probabilities, scores or neither.

    Columns that ``are_one`` model need not show that by how they go together.
    """
    n_classes = len(groups[0].columns)
    values = _some_rows(table, [name for group in groups for name in group.columns])
    values = values.reshape(len(groups), n_classes, -1)
    totals = values.sum(axis=1)
    fits = (np.abs(totals - 1) <= _SUM_TOLERANCE).sum(axis=1)
    sum_to_one = fits > 0.9 * np.count_nonzero(totals, axis=1)
    correlation = (totals.var(axis=1) / values.var(axis=2).sum(axis=1) - 1) / (n_classes - 1)
    are_scores = correlation < (-_WEAK_CORRELATION if n_classes == 2 else _WEAK_CORRELATION)
    are_scores |= are_one
    if members:  # A few test rows need not show it again.
        stems = ({stem_of_name(without_purpose(name)) for name in own.columns} for own in groups)
        are_scores = np.array(list(map(members.isdisjoint, stems)))
    are_scores &= values.min(axis=(1, 2)) < 0
    return [
        Form.CLASSES if is_one else Form.SCORES if seems or _OF_SCORES.search(own.label) else None
        for own, is_one, seems in zip(groups, sum_to_one, are_scores, strict=True)
    ]


def _check_no_class_is_left(
    table: TypedTable, group: ModelColumns, others: Sequence[ModelColumns]
) -> None:
    """Refuse class columns that need another to sum to 1: that of a class which no label has."""
    totals = _some_rows(table, group.columns).sum(axis=0)
    missing = np.where(totals == 0, 0, 1 - totals)
    for name in [own.label for own in others] if (mean := missing.mean()) > _ROUNDING else ():
        if (
            holds_numbers(table[name])
            and abs(missing - _some_rows(table, [name])).mean() < mean / 4
        ):
            fix = "give all the classes with {classes}, or leave the column out with {ignore}"
            fact = f": {name!r} seems to be for a class that no label has"
            raise refusal(table.file, fact, fix=fix)
