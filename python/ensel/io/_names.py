"""Models' names, chosen so that a model's held-out and test files give the same one."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_PURPOSE = (
    r"(oofs?|preds?|predictions?|probs?|probas?|subs?|submissions?|test|train|val|valid"
    r"|validation|holdout)"
)
_ENDS = re.compile(rf"^({_PURPOSE}([_\-. ]+|$))+|([_\-. ]+{_PURPOSE})+$", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.(csv|tsv|txt|tab|dat|parquet|pq|np[yz]))?(\.gz)?$", re.IGNORECASE)


class Name(NamedTuple):
    """A model's name, and the longer one that it takes if another has the same."""

    short: str
    long: str

    def answers_to(self, member: str) -> bool:
        return member.casefold() in (self.short.casefold(), self.long.casefold())


def without_purpose(name: str) -> str:
    """Drop words such as "oof" and "test" from both ends."""
    return _ENDS.sub("", name)


def name_of_file(path: str) -> Name:
    """Name a file's model: ``oof_lgbm.csv`` and ``lgbm/test.npy`` both hold "lgbm"."""
    folder, file = os.path.split(os.path.abspath(path))
    folder, stem = os.path.basename(folder), _SUFFIX.sub("", file, count=1)
    short = without_purpose(stem)
    return Name(short, f"{folder}/{short}") if short else Name(folder, f"{folder}/{stem}")


def distinct_names(names: Sequence[Name], paths: Sequence[str]) -> list[str]:
    """Return each model's short name, or its long one where the short one is shared."""
    counts = Counter(name.short.casefold() for name in names)
    chosen = [name.short if counts[name.short.casefold()] == 1 else name.long for name in names]
    seen: dict[str, str] = {}
    for name, given, path in zip(chosen, names, paths, strict=True):
        if name.casefold() in seen:
            raise repeated_model(given.short, seen[name.casefold()], path)
        seen[name.casefold()] = path
    return chosen


def repeated_model(name: str, first_path: str, second_path: str) -> ValueError:
    if first_path == second_path:
        return ValueError(
            f"{first_path} holds the model {name!r} twice; give each file once, and choose "
            "between its columns with --prediction"
        )
    return ValueError(
        f"{first_path} and {second_path} both hold a model called {name!r}; give held-out files "
        "or test files but not both, and tell different models apart as NAME=FILE"
    )
