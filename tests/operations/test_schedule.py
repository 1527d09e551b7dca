from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netmc_studio.errors import InputError
from netmc_studio.operations.schedule import Schedule, parse_schedule


@pytest.mark.parametrize(
    ("text", "betas", "biases"),
    [
        ("-", [1], [0]),
        ("0:+4", [0, 0.25, 0.5, 0.75, 1], [0] * 5),
        ("/16@20:2 /4@10", [1 / 16, 1 / 8, 1 / 4, 1], [20, 15, 10, 0]),
        ("0.001@-6:3", [0.001, 0.01, 0.1, 1], [-6, -4, -2, 0]),
        ("0 0.5 0.25", [0, 0.5, 0.25, 1], [0] * 4),
    ],
)
def test_series_expand(text, betas, biases):
    schedule = parse_schedule(text)
    assert schedule.betas == pytest.approx(betas)
    assert schedule.biases == pytest.approx(biases)


def test_a_long_schedule_keeps_its_short_text():
    schedule = parse_schedule(" 1e-8:49  1e-6:450 0.05:500")
    assert len(schedule) == 1000
    assert str(schedule) == "1e-8:49 1e-6:450 0.05:500"


def test_new_biases_reach_the_text():
    schedule = replace(parse_schedule("0:+2"), biases=(5.0, 3.0, 1.0))
    assert str(schedule) == "0@4 0.5@2"


@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.floats(-1e9, 1e9))))
def test_any_schedule_goes_to_text_and_back(levels):
    schedule = Schedule(*zip(*levels, (1.0, 0.0), strict=True))
    assert parse_schedule(str(schedule)) == schedule


NUMBERS = st.sampled_from(["0", "0.1", ".9", "1", "3", "-2", "1e308", "5e-324", "nan", ""])
TERMS = st.tuples(
    st.sampled_from(["", "/"]),
    NUMBERS,
    st.just("") | NUMBERS.map("@{}".format),
    st.just("") | NUMBERS.map(":{}".format) | NUMBERS.map(":+{}".format),
).map("".join)


@settings(max_examples=600)
@given(st.lists(TERMS | st.text("019./@:+-e", max_size=8) | st.text(max_size=4), max_size=3))
def test_any_text_is_a_usable_schedule_or_is_refused(words):
    try:
        schedule = parse_schedule(" ".join(words))
    except InputError:
        return
    assert all(0 <= beta < 1 for beta in schedule.betas[:-1])
    assert (schedule.betas[-1], schedule.biases[-1]) == (1, 0)
    assert parse_schedule(str(replace(schedule))) == schedule


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("1", "below 1"),
        ("/0.5", "above 1"),
        ("0:10", "geometric"),
        ("0.2:2.5", "whole number"),
        ("0.2:0", "at least 1"),
        ("0.2@x", "bias must be a number"),
        ("0.2:3@1", "write beta"),
        ("0.2:1000000000", "at most"),
    ],
)
def test_errors_point_at_the_word(word, message):
    text = f"0.1 {word} 0.9"
    with pytest.raises(InputError, match=message) as caught:
        parse_schedule(text)
    assert text[slice(*caught.value.span)] == word
