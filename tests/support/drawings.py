"""Drawn pictures, and reading back those that a report holds."""

import re
from base64 import b64decode
from io import BytesIO

from PIL import Image

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 220, 30), (30, 30, 220), (220, 220, 30)


def quarters(size=(80, 40)):
    """Red and green above, blue and yellow below."""
    image = Image.new("RGB", (2, 2))
    image.putdata([RED, GREEN, BLUE, YELLOW])
    return image.resize(size, Image.Resampling.NEAREST)


def saved(image, form="PNG", **options):
    image.save(file := BytesIO(), form, **options)
    return file.getvalue()


def opened(data):
    return Image.open(BytesIO(data))


def colours(image):
    return {colour for _, colour in image.convert("RGB").getcolors(1 << 24)}


def in_page(files):
    """The pictures of report.html, without its plots."""
    svgs = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)', files["report.html"].decode())
    inner = (
        re.search(rb'<image [^>]*href="data:[^,]+,([^"]+)"/></svg>', b64decode(s)) for s in svgs
    )
    return [opened(b64decode(found[1])) for found in inner if found]
