"""Whether a corpus may stand for the target population (6.2)."""

from fractions import Fraction

from harness.method.events import Algorithm
from harness.method.technology.definition import Synthetic

ALGORITHMS = 5  # (6.2.2)
MUST_AGREE = 4


def agrees(algorithm: Algorithm, band: Synthetic) -> bool:
    """In both rates. The band's ends are included, and around a real rate of 0 it holds just 0."""
    low, high = Fraction(str(band.at_least)), Fraction(str(band.at_most))
    pairs = (
        (algorithm.real_fnmr, algorithm.synthetic_fnmr),
        (algorithm.real_fta, algorithm.synthetic_fta),
    )
    return all(
        real[1] > 0
        and made[1] > 0
        and low * Fraction(*real) <= Fraction(*made) <= high * Fraction(*real)
        for real, made in pairs
    )
