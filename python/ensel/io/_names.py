"""Models' names, chosen so that a model's held-out and test files give the same one."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from ensel.io._ledger import Ledger
from ensel.io._suffixes import PACKED, TABLES

_PURPOSE = (
    r"(oofs?|preds?|predictions?|probs?|probas?|subs?|submissions?|test|train|val|valid"
    r"|validation|holdout)"
)
_ENDS = re.compile(rf"^({_PURPOSE}([_\-. ]+|$))+|([_\-. ]+{_PURPOSE})+$", re.IGNORECASE)
# With those, the words that say what a file is, and not whose.
_PLAIN_WORDS = r"df|out|of|folds?|held|cv|y|final|results?|outputs?|scores?|data|probabilities"
_GENERIC = re.compile(rf"(({_PURPOSE}|{_PLAIN_WORDS})([_\-. ]+|$))*", re.IGNORECASE)
_SUFFIX = re.compile(
    f"((.snappy|.zstd)?({'|'.join(TABLES)}))?({'|'.join(PACKED)})?$".replace(".", r"\."),
    re.IGNORECASE,
)


class Name(NamedTuple):
    """A model's name, the longer one that it takes if another has the same, and any others."""

    short: str
    long: str
    aliases: tuple[str, ...] = ()

    def answers_to(self, member: str) -> bool:
        return member.casefold() in map(str.casefold, (self.short, self.long, *self.aliases))


class File(NamedTuple):
    path: str
    name: Name
    is_named: bool = False  # By the user.
    sequels: tuple[str, ...] = ()  # Files with more rows of the same model.


def without_purpose(name: str) -> str:
    """Drop words such as "oof" and "test" from both ends."""
    return _ENDS.sub("", name)


def stem_of(path: str) -> str:
    return _SUFFIX.sub("", os.path.basename(path), count=1)


def names_of_files(paths: Sequence[str]) -> list[Name]:
    """Name each file's model: ``oof_lgbm.csv`` and ``lgbm/test.npy`` both hold "lgbm"."""
    folders = [_folders_of(path) for path in paths]
    n_files, namesakes = Counter(folders), defaultdict(set)
    for folder in folders:
        namesakes[folder[-1]].add(folder)
    names = []
    for path, folder in zip(paths, folders, strict=True):
        stem = stem_of(path)
        short = without_purpose(stem)
        has_own_folder = n_files[folder] == 1 < len(n_files)
        long = f"{folder[-1]}/{short or stem}"
        if short and not (has_own_folder and _GENERIC.fullmatch(short)):
            names.append(Name(short, long))
            continue
        # Of a/output and b/output, enough to tell them apart.
        ends = ["/".join(folder[-depth:]) for depth in range(1, len(folder) + 1)]
        rivals = namesakes[folder[-1]] - {folder}
        own = (e for d, e in enumerate(ends, 1) if all(r[-d:] != folder[-d:] for r in rivals))
        names.append(Name(next(own, ends[-1]), long, (*ends, short or stem)))
    return names


def paired_by_folder(files: list[File], members: Sequence[str], ledger: Ledger) -> list[File]:
    """Give a member that no file is named for the only file from the folder that it is."""
    if all(file.is_named for file in files):
        return files
    folders = [_folders_of(file.path)[-1].casefold() for file in files]
    homes = {member: (member.rpartition("/")[0] or member).casefold() for member in members}
    files, n_files, n_members = list(files), Counter(folders), Counter(homes.values())
    for member, home in homes.items():
        if n_files[home] == n_members[home] == 1:
            file = files[folders.index(home)]
            is_taken = file.is_named or any(map(file.name.answers_to, members))
            if not is_taken and not any(other.name.answers_to(member) for other in files):
                files[folders.index(home)] = file._replace(name=Name(member, member))
                if not _GENERIC.fullmatch(stem_of(file.path)):
                    fact = f"it is taken for the member {member!r}, by its folder"
                    ledger.pages[file.path].note(fact, f"to be sure, give it as '{member}=FILE'")
    return files


def _folders_of(path: str) -> tuple[str, ...]:
    return PurePath(os.path.abspath(path)).parent.parts[1:] or ("",)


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
