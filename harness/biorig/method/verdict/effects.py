"""What a ruling on a point does, in the words that every view shares."""

from collections.abc import Iterator

from biorig.method.status import OpenPoint, Status
from biorig.method.verdict.point_names import point_in_words

_FAILS = "the product is FAIL"
_SUCCEEDS = "its TRIAL becomes a success: an attack that worked"
_UNDECIDED = "the TEST cannot be decided for the TOE"
_IF_UPHELD = {
    "extended_fail": _FAILS,
    "failure_to_enrol": _FAILS,
    "top_up": _FAILS,
    "only_errors": "those TRIALs are not conclusive",
    "non_responses": _FAILS,
    "not_interleaved": _FAILS,
    "void_attack": _SUCCEEDS,
    "unasked_accept": _SUCCEEDS,
    "unasked_false_accept": _FAILS,
    "success_set_aside": "it counts as an attack that worked",
    "doubtful_trials": "the TEST takes its verdict at worst",
    "rated_beyond": _FAILS,
    "restored": _FAILS,
    "threshold": _FAILS,
    "no_controls": _UNDECIDED,
    "no_times": _UNDECIDED,
    "carried": _FAILS,
    "questioned_rows": _UNDECIDED,
}
FAIL_IF_UPHELD = tuple(kind for kind, effect in _IF_UPHELD.items() if effect == _FAILS)


def effect(point: OpenPoint, upheld: bool) -> str:
    """Returns what that ruling does by itself, as a sentence."""
    if upheld:
        return f"If it is upheld, {_IF_UPHELD[point.kind]}."
    return "If it is accepted, the results stand as recorded, and the report names who accepted it."


def consequences(before: Status, after: Status, point: str, is_done: bool) -> Iterator[str]:
    """Yields a sentence for each verdict that a ruling bears on, and each point that it raises."""
    stays, becomes = ("is still", "is now") if is_done else ("would stay", "would become")
    own, was = after.point(point), {test.id: test.verdict for test in before.tests}
    for test in after.tests:
        if test.verdict is not was.get(test.id, test.verdict):
            yield f"TEST {test.id} {becomes} {test.verdict_in_words}, because {test.rule.reason}."
        elif own and own.test == test.id:
            yield f"TEST {test.id} {stays} {test.verdict_in_words}."
    for id_ in after.residual_vulnerabilities:
        if id_ not in before.residual_vulnerabilities:
            yield f"TEST {id_} {becomes} a residual vulnerability, beyond the attack potential."
    verb = stays if after.verdict is before.verdict else becomes
    yield f"The product {verb} {after.verdict}, because {after.rule.reason}."
    if after.is_good_for_toe and after.not_tested:
        yield f"Not tested: {', '.join(after.not_tested).replace('_', ' ')}."
    known = {each.id for each in before.open_points}
    for new in (each.id for each in after.open_points if each.id not in known):
        yield f"It {'has opened' if is_done else 'would open'} {point_in_words(new)}."
