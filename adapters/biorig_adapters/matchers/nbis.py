"""NIST's MINDTCT and BOZORTH3 for fingerprints, with NFIQ 2 as the quality."""

import math
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

from pydantic import Field

from biorig.method.profile.fields import NUMBER
from biorig.plugin import Matcher, MatcherIdentity, Options, Sample, Template, Undecided
from biorig_adapters.matchers.extras import from_extra
from biorig_adapters.pictures import pixels_of

THRESHOLD = 40  # the rule of thumb for BOZORTH3
PPI = 500  # which MINDTCT, BOZORTH3 and NFIQ 2 are made for. None of them rescales a print.
MIN_MINUTIAE = 10  # with fewer, BOZORTH3 compares nothing and gives 0, which would be a reject


class NbisOptions(Options):
    ppi: Annotated[float, Field(ge=100, le=2000), NUMBER] = PPI
    quality: bool = True  # NFIQ 2 takes several times as long as the template


class NbisMatcher(Matcher[NbisOptions]):
    schema = NbisOptions
    takes_pixels = True

    def open(self) -> MatcherIdentity:
        with from_extra("nbis"):
            import nbis

            installed = version("nbis-py")  # another distribution has the same import name

        def extractor(with_quality: bool) -> nbis.NbisExtractor:
            settings = nbis.NbisExtractorSettings(
                min_quality=0.0,
                get_center=False,
                check_fingerprint=False,
                compute_nfiq2=with_quality,
                ppi=PPI,
            )
            return nbis.new_nbis_extractor(settings)

        self._errors = nbis.NbisError
        self._plain = extractor(False)
        self._rating = extractor(True) if self.options.quality else None
        facts = {"library": f"nbis-py {installed}"}
        if self.options.ppi != PPI:
            facts["rescaled"] = f"from {self.options.ppi:g} to {PPI} ppi"
        return MatcherIdentity(facts, THRESHOLD)

    def template(self, sample: Sample) -> Template | Undecided:
        import cv2

        pixels = pixels_of(sample)
        if (scale := PPI / self.options.ppi) != 1:
            size = [math.ceil(side * scale) for side in pixels.shape[1::-1]]
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            pixels = cv2.resize(pixels, size, interpolation=how)
        try:
            return self._extract(Sample.of_pixels(pixels).data)
        except self._errors.UnexpectedError:
            return Undecided("the matcher failed on the image")

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        load = self._plain.load_iso_19794_2_2005
        minutiae = load(probe)
        return [minutiae.compare(load(reference)) for reference in references]

    def _extract(self, image: bytes) -> Template | Undecided:
        try:
            minutiae = (self._rating or self._plain).extract_minutiae(image)
            quality = minutiae.quality().score if self._rating else None
        except self._errors.Nfiq2ComputeFailed:  # asking for the quality must change no decision
            minutiae, quality = self._plain.extract_minutiae(image), None
        if len(minutiae.get()) < MIN_MINUTIAE:
            return Undecided("too few minutiae")
        return Template(minutiae.to_iso_19794_2_2005(), quality)
