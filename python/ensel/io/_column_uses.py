"""Every column of a sheet entered in the ledger: with its use, or why it has none."""

from collections.abc import Sequence
from typing import Any

from ensel.io._cells import first_values, holds_fractions, holds_numbers
from ensel.io._column_groups import Source
from ensel.io._ledger import PREDICTIONS, USES
from ensel.io._prediction_columns import HARD_LABEL, holds_classes
from ensel.io._request import Request
from ensel.io._roles import Roles, matches
from ensel.io._sheet import Sheet

_DATE = r"^\d{4}-\d\d-\d\d|^\d\d?[/.]\d\d?[/.]\d{4}"
_SAVE_AS_NUMBERS = "if it is a model, save it as plain numbers; if not, name it with --ignore"
_CHOOSE = "name every model with --prediction, or the other columns with --ignore"


def enter_roles(sheet: Sheet, roles: Roles, request: Request) -> None:
    """Enter the columns that have a role. The others are left out, for now."""
    fresh = [name for name in sheet.columns if name not in sheet.page.columns]
    sheet.page.leave_out(fresh, "not needed")
    sheet.page.leave_out(
        (n for n in fresh if matches(n, request.wishes.ignore)), "named by --ignore"
    )
    for role, use in reversed(USES.items()):
        names = [name for name in roles[role] if name in fresh]
        if not request.needs(role):
            sheet.page.leave_out(names, f"{use} that are not needed")
        else:
            sheet.page.use(names, use)


def enter_models(
    sheet: Sheet,
    roles: Roles,
    sources: Sequence[Source],
    request: Request,
    *,
    classes: Sequence[Any],
    is_open: bool,
) -> None:
    """Enter a file of predictions.

    If it is open which columns were meant as models, any that may have been gets a warning.
    """
    enter_roles(sheet, roles, request)
    used = [name for source in sources for name in source.columns]
    sheet.page.use(used, PREDICTIONS)
    is_chosen = any(matches(name, request.wishes.prediction) for name in used)
    is_sought = is_open and request.members is None
    for name in set(roles.others).difference(used):
        if is_chosen:
            sheet.page.leave_out([name], "not named by --prediction")
        else:
            reason, remedy = _why_no_model(sheet, name, classes)
            sheet.page.pass_over([name], reason, remedy if is_sought else None)


def _why_no_model(sheet: Sheet, name: str, classes: Sequence[Any]) -> tuple[str, str | None]:
    """Return the reason, and a remedy unless the column is plainly something else."""
    column = sheet.columns[name]
    if name in sheet.unreadable:
        return "of a type that cannot be read", _SAVE_AS_NUMBERS
    if HARD_LABEL.fullmatch(name):
        return "predicted classes", None
    cells = first_values(column)
    if cells.is_empty():
        return "empty", "fill it in, or name it with --ignore"
    if holds_numbers(column):
        return "not named like the predictions", _CHOOSE if holds_fractions(column) else None
    if cells.str.to_lowercase().is_in(["true", "false"]).all():
        return "only True and False", _CHOOSE
    if holds_classes(sheet, name, classes):
        return "classes without probabilities", _SAVE_AS_NUMBERS
    if cells.str.contains(_DATE).all():
        return "dates", None
    if cells.str.contains(r"\d|^#").any():
        return "not plain numbers", _SAVE_AS_NUMBERS
    return "text", None
