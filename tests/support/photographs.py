"""A scripted TOE that gives a picture of whoever presents, with all about it in the metadata."""

from io import BytesIO

from PIL import Image, PngImagePlugin

from biorig.plugin import Sample
from biorig_adapters.scripted import ScriptedAdapter

BENCH = {"adapter": "photographs", "outcomes": "outcomes.txt"}
ADAPTERS = {"photographs": "tests.support.photographs:Photographs"}


def photograph(cue):
    """Its red tells the SUBJECT, and its green the ATTEMPT. An attack's file is of another type."""
    place, told = cue.place, f"{cue.place.test} {cue.species}"
    green = 0 if place.role == "enrolment" else place.attempt
    image, file = Image.new("RGB", (32, 24), (ord(place.subject[-1]), green, 0)), BytesIO()
    if cue.species:
        image.save(file, "TIFF", description=told)
        return Sample(file.getvalue(), "image/tiff")
    (text := PngImagePlugin.PngInfo()).add_text("Comment", told)
    image.save(file, "PNG", pnginfo=text)
    return Sample(file.getvalue(), "image/png")


def pictured(data):
    """The last letter of a photograph's SUBJECT, and its ATTEMPT, which is 0 for an enrolment."""
    red, green, _ = Image.open(BytesIO(data)).getpixel((0, 0))
    return chr(red), green


class Photographs(ScriptedAdapter):
    take = staticmethod(photograph)

    async def enrol(self, request):
        request.keep(photograph(request.cue))
        return await super().enrol(request)

    async def verify(self, request):
        request.keep(self.take(request.cue))
        return await super().verify(request)
