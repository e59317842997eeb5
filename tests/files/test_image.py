"""Whatever a camera gives becomes a bare, upright picture, without what was cropped or masked."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from biorig import BadInput
from biorig.files.formats import image as module
from biorig.files.formats.image import printable
from biorig.method.framing import Framing, parse_area
from tests.support.drawings import BLUE, RED, colours, opened, quarters, saved

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def test_a_photograph_is_turned_upright_scaled_down_and_loses_its_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Zebedee", 0x8825: {1: "N", 2: (51.0, 30.0, 0.0)}})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    told = {"exif": exif, "comment": "Zebedee", "icc_profile": profile}
    data, media_type = printable(saved(quarters((2400, 1200)), "JPEG", **told))
    image = opened(data)
    assert (media_type, image.size) == ("image/jpeg", (600, 1200))
    assert image.getpixel((10, 10)) == pytest.approx(BLUE, abs=4)
    assert b"Zebedee" not in data
    assert not {"exif", "icc_profile", "comment"} & image.info.keys()


@pytest.mark.parametrize(
    ("image", "form", "colour"),
    [
        (Image.new("RGBA", (16, 32), (*RED, 0)), "PNG", WHITE),
        (Image.new("LA", (16, 32), (0, 0)), "PNG", WHITE),
        (Image.new("I;16", (16, 32), 100 * 257), "PNG", (100, 100, 100)),
        (Image.new("I;16B", (16, 32), 0x6464), "TIFF", (100, 100, 100)),
        (Image.new("CMYK", (16, 32), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGB", (16, 32), RED).quantize(), "PNG", RED),
        (Image.new("1", (16, 32), 1), "BMP", WHITE),
        (Image.new("RGB", (16, 32), RED), "WEBP", RED),
    ],
)
def test_each_kind_of_pixel_keeps_its_colour_and_can_be_masked(image, form, colour):
    data, _ = printable(saved(image, form), Framing(masks=((0, 50, 100, 50),)))
    shown = opened(data).convert("RGB")
    assert shown.getpixel((8, 2)) == pytest.approx(colour, abs=4)
    assert shown.getpixel((8, 29)) == pytest.approx(BLACK, abs=4)


def test_a_photograph_that_came_as_png_becomes_a_jpeg():
    noise = np.random.default_rng(1).integers(256, size=(300, 300, 3), dtype=np.uint8)
    assert printable(saved(Image.fromarray(noise))).media_type == "image/jpeg"


@settings(max_examples=25)
@given(st.integers(20, 2000), st.data())
def test_nothing_under_a_mask_bears_on_the_result(width, data):
    left = data.draw(st.integers(0, width - 3))
    right = data.draw(st.integers(left + 3, width))
    framing = Framing.checked(None, [(100 * left / width, 0, 100 * (right - left) / width, 100)])
    (secret := quarters((width, 8))).paste(WHITE, (left, 0, right, 8))
    assert printable(saved(secret), framing) == printable(saved(quarters((width, 8))), framing)


@pytest.mark.parametrize("orientation", [1, 3])
def test_a_large_jpeg_is_decoded_small_and_its_mask_still_covers(orientation, monkeypatch):
    monkeypatch.setattr(module, "MAX_PIXELS", 1)
    exif, upright = Image.Exif(), Image.new("L", (801, 801))
    exif[0x0112] = orientation
    upright.paste(255, (719, 719, 779, 779))
    data = saved(upright.rotate(180 * (orientation == 3)), "JPEG", exif=exif, quality=100)
    mask = Framing.checked(None, [[100 * each / 801 for each in (719, 719, 60, 60)]])
    monkeypatch.setattr(Image.Image, "thumbnail", lambda *_: None)  # to see it as it was decoded
    shown = opened(printable(data, mask, 100).data)
    assert (shown.size, colours(shown)) == ((101, 101), {BLACK})
    assert opened(printable(data, Framing((0, 0, 10, 10)), 100).data).size == (81, 81)


def test_a_mask_is_measured_before_the_crop():
    data, _ = printable(saved(quarters()), Framing((0, 0, 100, 50), ((50, 0, 50, 50),)))
    assert (opened(data).size, colours(opened(data))) == ((80, 20), {RED, BLACK})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no JPEG, PNG"),
        (b"<svg/>", "no JPEG, PNG"),
        (saved(quarters(), "EPS"), "no JPEG, PNG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "another format as JPEG"),
        (saved(quarters(), "JPEG")[:-60], "damaged or cut short"),
        (saved(Image.new("1", (2000, 1000))), "or 1 for another format"),
        (saved(Image.new("L", (3000, 1000)), "JPEG"), "limit of 2 megapixels for a JPEG"),
    ],
    ids=range(7),
)
def test_what_is_no_whole_picture_is_refused_with_the_cause(data, cause, monkeypatch):
    monkeypatch.setattr(module, "MAX_PIXELS", 10**6)
    monkeypatch.setattr(module, "MAX_JPEG_PIXELS", 2 * 10**6)
    with pytest.raises(ValueError, match=cause):
        printable(data)


@pytest.mark.parametrize("text", ["", "1,2,3", "0,0,640,480", "-1,0,5,5", "0,0,0,5", "nan,0,5,5"])
def test_an_area_must_lie_within_the_picture(text):
    with pytest.raises(BadInput, match=r"crop: .*in per cent"):
        parse_area(text, "crop")
