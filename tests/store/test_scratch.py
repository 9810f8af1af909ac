import os
import tempfile
import time

from twin.jobs.children import Child
from twin.store.scratch import PREFIX, scratch_folder


def use_scratch(send, temporary):
    tempfile.tempdir = temporary
    with scratch_folder() as folder:
        (folder / "network.xml").touch()
        send(folder)
        time.sleep(600)


def test_a_killed_process_leaves_its_folder_only_until_the_next_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "floortwin-notes").mkdir()
    (tmp_path / f"{PREFIX}old.lock").touch()
    os.utime(tmp_path / f"{PREFIX}old.lock", (0, 0))
    with Child(use_scratch, str(tmp_path)) as child:
        theirs = child.receive(90)
        with scratch_folder():
            assert (theirs / "network.xml").exists()
    assert theirs.exists()
    with scratch_folder():
        assert not theirs.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["floortwin-notes"]
