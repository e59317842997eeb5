"""A third party's plug-ins: an imager that shows a corpus's files live, and a fusing matcher."""

from typing import Annotated, ClassVar

from biorig.plugin import (
    WIRING,
    FilePath,
    Identity,
    Imager,
    ImagingAdapter,
    ImagingOptions,
    Matcher,
    MatcherIdentity,
    Options,
    Sample,
    Simulator,
    Template,
    Undecided,
    unbundle,
)

TRIES = 3  # at enrolling; a SUBJECT's later files are shown in its TRIALs


def number_of(role, trial, attempt):
    """Returns which of a SUBJECT's files is shown, from 0."""
    return attempt - 1 if role == "enrolment" else TRIES + trial - 1


class AlbumOptions(Options):
    folder: FilePath


class Album(Simulator):
    schema = AlbumOptions
    address_option = "port"
    address = "album"
    shown: ClassVar[list] = []

    def present(self, cue):
        place = cue.place
        name = f"{place.subject}_{number_of(place.role, place.trial, place.attempt)}.png"
        self.shown[:] = [(self.options.folder / name).read_bytes()]

    def start(self, memory): ...
    def lift(self): ...
    def play(self, subject): ...
    def stop(self): ...


class ViewerOptions(Options):
    port: Annotated[str, WIRING] = ""


class Viewer(Imager):
    schema = ViewerOptions
    media_type = "image/png"

    async def open(self):
        return Identity(simulated=True)

    async def capture(self):
        return Sample(*Album.shown, self.media_type)

    async def close(self): ...
    async def check(self): ...


class ViewingOptions(ImagingOptions):
    port: Annotated[str, WIRING]


class Viewing(ImagingAdapter):
    schema = ViewingOptions
    imager_class = Viewer


class Near(Matcher):
    """A sample is a number as text, which is also its quality. The score is 100 less the gap."""

    simulated = True  # which spares a test its process

    def open(self):
        return MatcherIdentity({}, 95)

    def template(self, sample):
        if sample.data == b"blank":
            return Undecided("blank")
        return Template(sample.data, float(sample.data))

    def compare(self, probe, references):
        return [100 - abs(float(probe) - float(each)) for each in references]


class Far(Near):
    gives_distances = True

    def open(self):
        return MatcherIdentity({}, 4)

    def compare(self, probe, references):
        return [100 - score for score in super().compare(probe, references)]


class FirstLessSecond(Near):
    """It needs both modalities, and their order matters."""

    fuses = "feature"

    def template(self, sample):
        first, second = (float(each.data) for each in unbundle(sample))
        return Template(b"%f" % (first - second / 10))
