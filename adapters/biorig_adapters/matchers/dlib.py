"""dlib for faces: the HOG detector, five landmarks, and a ResNet's 128 numbers."""

from importlib.metadata import distribution

from biorig.plugin import EmbeddingMatcher, MatcherIdentity, Options, Sample, Template, Undecided
from biorig_adapters.matchers.extras import from_extra
from biorig_adapters.pictures import pixels_of

THRESHOLD = 0.6  # the distance that the network was trained for
UPSAMPLINGS = 1  # so that a face of 40 pixels is found


class DlibMatcher(EmbeddingMatcher[Options]):
    metric = "euclidean"
    takes_pixels = True

    def open(self) -> MatcherIdentity:
        with from_extra("dlib"):
            import dlib

            # Not imported: that needs pkg_resources, which setuptools no longer has.
            models = distribution("face-recognition-models")

        def model(name: str) -> str:
            return str(models.locate_file(f"face_recognition_models/models/{name}.dat"))

        self._detect = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(model("shape_predictor_5_face_landmarks"))
        self._net = dlib.face_recognition_model_v1(model("dlib_face_recognition_resnet_model_v1"))
        facts = {"library": f"dlib {dlib.__version__}", "models": models.version}
        return MatcherIdentity(facts, THRESHOLD)

    def template(self, sample: Sample) -> Template | Undecided:
        import cv2

        pixels = cv2.cvtColor(pixels_of(sample, colour=True), cv2.COLOR_BGR2RGB)
        if not (faces := self._detect(pixels, UPSAMPLINGS)):
            return Undecided("no face found")
        nearest = max(faces, key=lambda face: face.area())  # not a tester in the background
        numbers = self._net.compute_face_descriptor(pixels, self._landmarks(pixels, nearest))
        return self.template_of_vector(list(numbers))
