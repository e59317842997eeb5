"""A third party's matcher. An image is a number as text, and a score is 100 less the difference."""

import os
import time

from biorig.plugin import Matcher, MatcherIdentity, Options, Template, Undecided


class ToyOptions(Options):
    pause_s: float = 0


class Toy(Matcher[ToyOptions]):
    schema = ToyOptions

    def open(self):
        return MatcherIdentity({"version": os.environ.get("TOY_VERSION", "1")}, 95)

    def template(self, sample):
        image = sample.data
        time.sleep({b"hang": 3600}.get(image, self.options.pause_s))
        if image == b"crash":
            os.abort()
        is_blank = image == b"blank" or image in os.environb.get(b"TOY_FAILS_ON", b"").split()
        return Undecided("blank") if is_blank else Template(image)

    def compare(self, probe, references):
        if probe == b"13" and b"66" in references:
            os.abort()
        return [100 - abs(float(probe) - float(reference)) for reference in references]
