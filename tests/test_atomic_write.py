import os

import pytest

from ensel._output.atomic_write import atomic_write


def write(path, data):
    with atomic_write(path) as file:
        file.write(b"new ")
        file.write(data)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(TypeError):
        write(tmp_path / "file", "not bytes")
    assert ((tmp_path / "file").read_text(), os.listdir(tmp_path)) == ("old", ["file"])


def test_links_and_permissions_are_kept(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write(link, b"text")
    assert link.is_symlink()
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new text", 0o600)


def test_errors_name_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing/file'"):
        write(tmp_path / "missing" / "file", b"")
    with pytest.raises(ValueError, match="is not a regular file"):
        write(tmp_path, b"")
