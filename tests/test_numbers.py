"""The form of a number settles a doubtful separator, and never changes a plain one."""

import numpy as np
import pytest

from inkread.core.transcript import Transcript
from inkread.recognition import beam, numbers
from inkread.recognition.conventions import Conventions
from inkread.recognition.language import LanguagePrior

CROP = np.zeros((32, 100, 3), np.uint8)


def hypotheses(*segments, page=()):
    segments = [{each: 1.0} if isinstance(each, str) else each for each in segments]
    draft = "".join(max(each, key=each.get) for each in segments)
    prior = LanguagePrior(CROP, Conventions(page), Transcript.of(draft, 1))
    return beam.averaged([beam.search(segments, prior)])


def chosen(*segments, page=()):
    return numbers.chosen(hypotheses(*segments, page=page))


def least_confidence(*segments):
    found = hypotheses(*segments)
    return numbers.doubted(Transcript.of(numbers.chosen(found), 0.99), found).confidences.min()


@pytest.mark.parametrize(
    ("segments", "wanted"),
    [
        (["69,558", {".": 0.9, ",": 0.1}, "687.59"], "69,558,687.59"),
        (["1.284", {".": 0.7, ",": 0.3}, "50"], "1.284,50"),
        (["7,051", {",": 0.8, ".": 0.2}, "30"], "7,051.30"),
        (["3.", {" ": 0.9, "": 0.1}, "8"], "3.8"),
        (["12,", {" ": 0.7, "": 0.3}, "480.00"], "12,480.00"),
    ],
)
def test_the_form_settles_doubt(segments, wanted):
    assert chosen(*segments) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "1.284,50",
        "12,34,567.00",
        "26.11.2024",
        "2024.11.26",
        "192.168.100.200",
        "120.0.6099.109",
        "v1.100.2",
        "212.555.1234",
        "1,2,3",
        "3. 25+17=",
    ],
)
def test_other_forms_stay_and_are_not_doubted(text):
    assert not numbers.is_odd(text)
    for index in (k for k, character in enumerate(text) if character in ".,"):
        other = "," if text[index] == "." else "."
        segments = text[:index], {text[index]: 0.97, other: 0.03}, text[index + 1 :]
        assert chosen(*segments) == text


def test_an_impossible_form_that_is_plainly_printed_stays_but_is_doubted():
    assert chosen("69,558.687.59") == "69,558.687.59"
    assert least_confidence("69,558.687.59") == numbers.DOUBTFUL


def test_a_close_call_is_doubted():
    assert least_confidence("43", {",": 0.7, ".": 0.3}, "120") == numbers.DOUBTFUL
    assert least_confidence("43", {",": 0.97, ".": 0.03}, "120") > 0.9


def test_the_other_numbers_of_a_page_break_a_tie():
    page = ["39,775", "12,004", "5,120", "88,610"]
    assert chosen("43", {".": 0.6, ",": 0.4}, "120") == "43.120"
    assert chosen("43", {".": 0.6, ",": 0.4}, "120", page=page) == "43,120"
    assert chosen("1", {".": 0.95, ",": 0.05}, "236", page=page * 9) == "1.236"
