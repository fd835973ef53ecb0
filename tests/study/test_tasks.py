"""Reading the four tasks. OpenML is only ever a mock."""

from unittest import mock

import pandas as pd
import pytest
from sklearn.datasets import fetch_openml

from ensel.study._tasks import TASKS, load_task


@pytest.mark.parametrize(
    ("name", "data_id", "classes", "labels"),
    [
        ("adult", 1590, [">50K", "<=50K"], [1, 0]),
        ("covtype", 1596, ["1", "2", "7"], [0, 1, 0]),
        ("letter_o", 6, ["A", "O", "Q"], [0, 1, 0]),
        ("letter_am", 6, ["A", "M", "N", "Z"], [1, 1, 0, 0]),
    ],
)
def test_openml_and_a_folder_give_the_same_task(tmp_path, name, data_id, classes, labels):
    X = pd.DataFrame({"row": range(len(classes))})
    fetch = mock.create_autospec(
        fetch_openml, return_value=(X, pd.Series(classes, dtype="category"))
    )
    with mock.patch("ensel.study._tasks.fetch_openml", fetch):
        fetched, y = load_task(TASKS[name], None, 100, 0)
    fetch.assert_called_once_with(data_id=data_id, as_frame=True, return_X_y=True)
    assert y.tolist() == [labels[row] for row in fetched["row"]]

    X.assign(target=classes).to_csv(tmp_path / f"{TASKS[name].data_set}.csv.gz", index=False)
    read, same_y = load_task(TASKS[name], tmp_path, 100, 0)
    assert read.equals(fetched)
    assert same_y.tolist() == y.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "letter.csv is not a readable CSV file"),
        ("x,class\n1,O\n2,A\n", "no column named target"),
        ("x,target\n1,O\n2,\n", "empty cells"),
        ("x,target\n1,14\n2,0\n", r"must hold O and another class; it starts with \[14, 0\]"),
    ],
)
def test_a_file_that_does_not_hold_the_task_is_refused(tmp_path, text, message):
    (tmp_path / "letter.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_task(TASKS["letter_o"], tmp_path, 100, 0)


@pytest.mark.parametrize(
    ("name", "positives"),
    [("adult", 11_687), ("covtype", 24_380), ("letter_o", 753), ("letter_am", 9_940)],
)
def test_the_public_tasks_have_their_known_positives(shared, name, positives):
    assert load_task(TASKS[name], shared / "data", 10**6, 0)[1].sum() == positives
