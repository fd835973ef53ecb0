"""Each message of the command's own that names a remedy is met, and then followed."""

import json

import pytest

from support.prediction_files import put

FIT = "--metric log_loss --plain"
SELECT = f"select oof_a.csv oof_b.csv {FIT}"
PREDICT = "predict e.json pred_a.csv sub_b.csv"


@pytest.mark.parametrize(
    ("line", "message", "followed", "result"),
    [
        (
            f"{SELECT} --cv 3 --fold fold",
            "give only one",
            f"{SELECT} --fold fold",
            "the files' 3 folds",
        ),
        (
            f"{SELECT} --fold id --id id",
            "new folds with --cv 5",
            f"{SELECT} --cv 5",
            "5 random folds",
        ),
        (f"{SELECT} --cv 1", "0, or at least 2", f"{SELECT} --cv 2", "2 random folds"),
        (
            f"{SELECT} --cv 0 -o no/e",
            "a folder that exists",
            f"{SELECT} --cv 0 -o ./e",
            "Wrote ./e.",
        ),
        (f"{PREDICT} -o sub_b.csv", "give another name", f"{PREDICT} -o out.csv", "Wrote 120 rows"),
        (f"{PREDICT} -o out.xlsx", "must end in .csv", f"{PREDICT} -o out.csv", "Wrote 120 rows"),
        (
            f"{PREDICT} --json",
            "needs --output",
            f"{PREDICT} --output out.csv --json",
            '"rows": 120',
        ),
        (f"{PREDICT} --column id", "change --column", f"{PREDICT} --column p", "id,p\n000,"),
        (
            f"{PREDICT} --same-columns",
            "needs --ids",
            f"{PREDICT} --same-columns --ids sub_b.csv",
            "id,target\n",
        ),
        (
            "predict e.json pred_a.csv other.csv",
            "'b=FILE'",
            "predict e.json pred_a.csv b=other.csv",
            "id,prediction\n000,",
        ),
        (
            "calibrate oof_a.csv oof_b.csv",
            "as --ensemble",
            "calibrate oof_a.csv oof_b.csv --ensemble e.json",
            "Fitted platt",
        ),
        (
            "select words.csv --metric mae --cv 0",
            "check --metric",
            f"select words.csv {FIT} --cv 0",
            "class is 'yes'",
        ),
        (
            "predict m.json wide.csv",
            "check --prediction",
            "predict m.json wide.csv --prediction share",
            "1,0.6\n",
        ),
    ],
)
def test_a_remedy_works(ensel_, library, line, message, followed, result):
    put("other.csv", " / ".join(["id,p", *(f"{id},0.5" for id in library.ids)]))
    put("words.csv", "id,y,p / 1,no,0.2 / 2,yes,0.7")
    put("wide.csv", "id,pred,share / 1,60,0.6")
    ensel_(f"{SELECT} --cv 0 -o e.json")
    ensel_(f"select wide=words.csv {FIT} --cv 0 -o m.json")
    assert message in ensel_(line, code=1).err
    printed = ensel_(followed)
    assert result in (json.dumps(printed) if "--json" in followed else printed.out)
