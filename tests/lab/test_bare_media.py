"""What an OPERATOR is shown of a sample has its content, and nothing else of its file."""

from io import BytesIO

import cv2
import pytest
from PIL import Image

from biorig.lab.read.bare_media import bare
from biorig.plugin import Sample
from tests.support.recordings import sound, video


def test_a_picture_is_turned_upright_and_loses_its_exif():
    exif = Image.Exif()
    exif.update({0x010E: "replayed", 0x0112: 6})  # a description, and a quarter turn
    Image.new("RGB", (4_000, 100)).save(file := BytesIO(), "JPEG", exif=exif)
    shown = bare(Sample(file.getvalue(), "image/jpeg"))
    image = Image.open(BytesIO(shown.data))
    assert (shown.media_type, image.size, image.info) == ("image/png", (50, 2_000), {})


def test_a_video_keeps_its_pace_and_loses_its_metadata(tmp_path):
    shown = bare(video(tmp_path))
    assert (shown.media_type, b"replayed" in shown.data) == ("video/webm", False)
    (file := tmp_path / "shown.webm").write_bytes(shown.data)
    player, levels = cv2.VideoCapture(str(file)), []
    while (read := player.read())[0]:
        levels.append(read[1].mean())
    assert len(levels) / player.get(cv2.CAP_PROP_FPS) == pytest.approx(1, abs=0.1)
    assert (levels[0], levels[-1]) == pytest.approx((0, 180), abs=8)


def test_a_sound_loses_its_metadata():
    shown = bare(sound())
    assert shown.data.endswith(bytes(range(200)) * 8)
    assert b"replayed" not in shown.data


@pytest.mark.parametrize("media_type", ["image/png", "image/svg+xml", "video/mp4", "audio/wav"])
@pytest.mark.parametrize("data", [b"<svg/>", b"\0\0\0\x08ftyp", b"RIFF", b"\x89PNG\r\n\x1a\n"])
def test_what_cannot_be_decoded_is_not_passed_on(media_type, data):
    assert bare(Sample(data, media_type)) is None
