import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import ensel
from ensel._ensemble import saving

SAVED = Path(__file__).with_name("version_1.json")
TEXT = SAVED.read_text()
P = np.linspace(0, 1, 20).reshape(5, 4)


def load(data, folder):
    path = folder / "saved.json"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return ensel.load(path)


def edited(**fields):
    return json.dumps(json.loads(TEXT) | {"checksum": None} | fields)


DAMAGED = {
    "empty": ("", "not valid JSON"),
    "cut short": (TEXT[:-40], "not valid JSON"),
    "a pickle": (pickle.dumps({}), "not valid JSON"),
    "other JSON": ("[1, 2]", "not written by Ensemble.save"),
    "a changed digit": (TEXT.replace('"counts": [1', '"counts": [4', 1), "checksum"),
    "a repeated key": (TEXT.replace("{", '{"score": 1,', 1), "repeats a key"),
    "newer": (edited(version=99, future=[]), "version 99, .* upgrade ensel"),
    "no version": (edited(version="1"), "version must be a whole number"),
    "very deep": ("[" * 200_000, "nested"),
    "deep": (edited(settings={"a": json.loads("[" * 40 + "]" * 40)}), "nested"),
    "an unknown field": (edited(scores=1), "unknown field 'scores'"),
    "no parts": (edited(parts=[]), "parts must be a list of at least one part"),
    "a pick too high": (edited(order=[4], trajectory=[1]), r"order\[0\] must be .* from 0 to 3"),
    "no trajectory": (edited(order=[0]), "trajectory must be a list"),
    "NaN": (edited(threshold=np.nan), "not valid JSON"),
    "a lossy type": (edited(classes={"dtype": "bool", "labels": [0, 2]}), "values of type bool"),
    "a wrong option": (edited(metric={"name": "f1", "options": {"eps": 1}}), "metric is not"),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_the_error_names_the_file_and_the_fault(fault, tmp_path):
    data, message = DAMAGED[fault]
    with pytest.raises(ValueError, match=rf"cannot load '.*saved\.json': .*{message}"):
        load(data, tmp_path)


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    ensemble = ensel.load(SAVED)
    monkeypatch.setattr(saving, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="it is over 1,000 bytes"):
        ensel.load(SAVED)
    with pytest.raises(ValueError, match="over the limit of 1,000"):
        ensemble.save(tmp_path / "saved.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_change_the_spelling_of_the_file(encoding, tmp_path):
    text = json.dumps(json.loads(TEXT), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert (load(text.encode(encoding), tmp_path).predict(P) == ensel.load(SAVED).predict(P)).all()


def places(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 7))
    for key in list(keys):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_any_changed_field_is_refused_at_once_or_leaves_a_working_ensemble(tmp_path):
    contents = json.loads(edited())
    refusals, n_loaded = [], 0
    for parent, key in places(contents):
        if parent is contents and key in ("format", "version", "checksum"):
            continue
        kept = parent[key]
        for value in (None, True, -1, 0, 3, 1e300, 10**400, "curve", [], [[]], {}):
            parent[key] = copy.deepcopy(value)
            try:
                ensemble = load(json.dumps(contents), tmp_path)
            except ValueError as error:
                refusals.append(str(error))
                continue
            predicted = ensemble.predict(P.swapaxes(1, ensemble._origin.layout.model_axis))
            assert ((predicted >= 0) & (predicted <= 1)).all()
            n_loaded += repr(ensemble).startswith("<Ensemble")
        parent[key] = kept
    assert 0 < n_loaded < len(refusals)
    assert all(": it is damaged: " in message for message in refusals)
