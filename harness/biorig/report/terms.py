"""Puts a report into the terms of its standard.

The sections, and the reasons that the method gives, are written in the words of CEN/TS 18212-3.
These are in capitals, so they can be told from plain English, and replaced in one pass.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice

Terms = Mapping[str, str]

MAX_SOUGHT = 300

_CITATION = r" \(clause [\d.]+\)"

# Keys of a profile that no standard has.
OWN_KEYS: Terms = {
    "max_settings_fail": "the limit of failed SETTINGs",
    "max_settings_pass": "the limit of vulnerable SETTINGs",
}
CONSTANTS: Terms = {
    **OWN_KEYS,
    "MAX_ATTEMPTS": "the limit of ATTEMPTs",
    "MIN_SETTINGS": "the planned number of SETTINGs",
    "MIN_SUBJECTS": "the planned number of SUBJECTs",
    "MIN_TRIALS": "the planned number of TRIALs",
    "MAX_SUBJECT_NON_MATCHES": "the limit of rejects for a SUBJECT",
    "MAX_SUBJECTS_FAIL": "the limit of SUBJECTs who are rejected that often",
    "MAX_SETTING_NON_MATCHES": "the limit of rejects in a SETTING",
    "MAX_TEST_NON_MATCHES": "the limit of rejects in the TEST",
    "MAX_SUBJECT_ERRORS": "the limit of ERRORs for a SUBJECT",
    "MAX_TEST_ERRORS": "the limit of SUBJECTs with that many ERRORs",
    "MAX_SUBJECT_MATCHES": "the limit of successes for a SUBJECT",
    "MAX_SUBJECTS_PASS": "the limit of SUBJECTs with that many successes",
    "MAX_SETTING_MATCHES": "the limit of successes for a species",
    "MAX_TEST_MATCHES": "the limit of successes in the TEST",
    "TEST_ERROR": "too many ERRORs",
    "Formula (1)": "the plan",
}


def nouns(**singular: str) -> Terms:
    """Returns those terms with their plurals."""
    return singular | {f"{theirs}s": f"{ours}s" for theirs, ours in singular.items()}


# Those of ISO/IEC 19795 and 30107, on which the schemes build.
ISO: Terms = {
    **nouns(
        TEST="test",
        SETTING="setting",
        SUBJECT="subject",
        TRIAL="transaction",
        ATTEMPT="attempt",
        ARTEFACT="attack instrument",
        ATTACKER="attacker",
        OPERATOR="operator",
        SERVER="server",
        ERROR="non-response",
        TOE="product",
    ),
    "target of evaluation (TOE)": "product",
    "MATCH": "accept",
    "NON_MATCH": "reject",
    "MATCH TRIALs": "accepted transactions",
    "NON_MATCH TRIALs": "rejected transactions",
    "ERROR TRIAL": "transaction without a response",
    "ERROR TRIALs": "transactions without a response",
    "VOID": "void",
    "VOIDs": "void attempts",
    **{
        f"{rate} in SETTING": f"{rate} of species" for rate in ("IAPAR", "RIAPAR", "APCER", "APNRR")
    },
    "Phase 2": "performance",
    "Phase 3": "attack",
}
# Those of ISO/IEC 30107-3 for a TOE that only detects attacks, and so matches nobody.
DETECTION: Terms = {**ISO, **nouns(ATTEMPT="presentation"), "VOIDs": "void presentations"}
# Where no ATTEMPT is repeated, a TRIAL is one presentation too.
DETECTION_IN_ONE_TRY: Terms = {
    **DETECTION,
    **nouns(TRIAL="presentation"),
    "MATCH TRIALs": "accepted presentations",
    "NON_MATCH TRIALs": "rejected presentations",
    "ERROR TRIAL": "non-response",
    "ERROR TRIALs": "non-responses",
}


def rewording(
    glossaries: Iterable[Terms], cites_clauses: bool, theirs: Iterable[str]
) -> Callable[[str], str]:
    """Returns a function that applies each glossary in turn. It leaves `theirs` as it is.

    `theirs` is users' text, in which a word such as MATCH may be part of a name. Give names
    first: only the first lines with a term are also sought inside the report's own sentences.
    """
    lines = dict.fromkeys(line.strip() for text in theirs for line in text.splitlines())
    steps = [_replacing(terms, cites_clauses, lines) for terms in glossaries]

    def reword(line: str) -> str:
        for step in () if line.strip() in lines else steps:
            line = step(line)
        return line

    return lambda text: "\n".join(map(reword, text.split("\n")))


def _replacing(terms: Terms, cites_clauses: bool, lines: Iterable[str]) -> Callable[[str], str]:
    term = rf"(?<![\w-])(?P<article>[Aa]n? )?(?P<term>{_any_of(terms)})(?![\w-])"
    replaced = re.compile(term if cites_clauses else f"{term}|{_CITATION}")
    kept = _any_of(islice((e for e in lines if e not in terms and replaced.search(e)), MAX_SOUGHT))
    pattern = re.compile(f"(?P<kept>{kept})|{replaced.pattern}")

    def replacement(found: re.Match[str]) -> str:
        if not found["term"]:
            return found["kept"] or ""
        words = terms[found["term"]]
        if article := found["article"]:
            return f"{article[0]}{'n' * (words[0] in 'aeiou')} {words}"
        before = found.string[max(0, found.start() - 2) : found.start()]
        is_prose = " " in found["term"] and found["term"].islower()  # whose case is right already
        begins = before in ("", ". ") and not is_prose
        return words[0].upper() + words[1:] if begins else words

    return lambda text: pattern.sub(replacement, text)


def _any_of(texts: Iterable[str]) -> str:
    """Returns a pattern for the longest of those texts that fits. Of none, it never matches."""
    return "|".join(chain(map(re.escape, sorted(texts, key=len, reverse=True)), ["(?!)"]))
