"""The finder, over a copy of what Linux shows of cameras."""

import os

from biorig.plugin import Options
from biorig_adapters.finders import CameraFinder


def test_cameras_and_what_is_in_the_way(tmp_path, monkeypatch):
    for folder in "dev/v4l/by-id", "proc/41/fd", "proc/42":
        (tmp_path / folder).mkdir(parents=True)
    for number, index in {0: 0, 1: 1, 2: 0, 4: 0, 10: 0}.items():
        node = tmp_path / f"sys/class/video4linux/video{number}"
        node.mkdir(parents=True)
        (node / "name").write_text(f"Cam\x1b{number}\n")
        (node / "index").write_text(f"{index}\n")
        if number != 10:
            os.mkfifo(tmp_path / f"dev/video{number}")  # opening it would block
    (tmp_path / "dev/v4l/by-id/usb-Cam").symlink_to("../../video0")
    (tmp_path / "proc/41/fd/7").symlink_to(tmp_path / "dev/video2")
    (tmp_path / "proc/41/comm").write_text("cheese\n")
    monkeypatch.setattr(CameraFinder, "root", tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "video4")  # even as root

    free, busy, barred, absent = CameraFinder(Options()).find()
    assert free.address == str(tmp_path / "dev/v4l/by-id/usb-Cam")
    assert (free.description, free.problem) == ("Cam 0", None)
    assert "cheese (process 41)" in busy.problem
    assert barred.problem.startswith("no permission; ")
    assert "--device" in absent.problem
