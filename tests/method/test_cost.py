"""Costs as people type them, and how they stand to a limit."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig.method.cost import Cost, standing


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        *((text, 12.5, None) for text in ("12.50", "12,50", "12,5", "12.500000000000002")),
        *((text, 1200, None) for text in ("1,200", "1 200", "1\u202f200", "1'200", "1200")),
        *((text, 1200.5, None) for text in ("1,200.50", "1.200,50", "1 200,50")),
        *((text, 12, "EUR") for text in ("12 EUR", "eur12", "€12", "12,- €", "12 euros")),
        *((text, 12, "USD") for text in ("US$ 12", "$12 USD")),
        ("$12", 12, "$"),
        ("$.50", 0.5, "$"),
        ("0,125", 0.125, None),
        ("0", 0, None),
    ],
)
def test_what_people_type(text, amount, currency):
    assert Cost.read(text) == Cost(amount, currency)


@pytest.mark.parametrize(
    "text",
    [
        *("1.200", "1,20,0", "12 50", "-3", "10-15", "<30", "free", "about 12", "12k", "1e3"),
        *("nan", "$12 EUR", "2 x 6", "9" * 41, "", "ca. 12"),
    ],
)
def test_what_is_in_doubt_is_refused(text):
    with pytest.raises(ValueError, match="cost"):
        Cost.read(text)


@given(st.integers(0, 10**11), st.sampled_from([None, "EUR", "$", "KR"]))
def test_a_cost_is_read_as_it_is_printed(cents, currency):
    assert Cost.read(str(cost := Cost(cents / 100, currency))) == cost


@pytest.mark.parametrize(
    ("text", "currency", "found"),
    [
        ("30", "USD", "within"),
        ("30.01", "USD", "above"),
        ("$31", "USD", "above"),
        ("$1", "EUR", "not_comparable"),
        ("1 CAD", "USD", "not_comparable"),
    ],
)
def test_against_a_limit(text, currency, found):
    assert standing(Cost.read(text), Cost(30, currency)) == found
