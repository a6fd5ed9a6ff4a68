"""The fixture is a small detector that release 0.1 built. The expected values are its answers."""

import pickle
from pathlib import Path

import pytest

from jaxlang import JaxlangError, LanguageDetector

DETECTOR = LanguageDetector.load(Path(__file__).parents[1] / "fixtures/detector_format_1")
ANSWERS = {
    "the": ("en", 0.99305326),
    "und nicht": ("de", 0.99999997),
    "koji nije": ("sh", 0.99997923),
    "что это": ("ru", 0.99999854),
    "και": ("el", 1.0),
    "我们": ("zh", 0.99999879),
    "ねこ": ("ja", 1.0),
    "国": ("zh", 0.89090319),
    "Hausgeschichten": ("de", 0.99990921),
    "щоденниками": ("ru", 0.99987661),
}


def test_it_answers_as_it_did():
    *ranked, nothing = pickle.loads(pickle.dumps(DETECTOR)).rank([*ANSWERS, "42"], top_k=1)
    assert [best for (best,) in ranked] == [(a, pytest.approx(p)) for a, p in ANSWERS.values()]
    assert nothing == []
    assert DETECTOR.spans("und das ist nicht: what would they") == [(0, 17, "de"), (19, 34, "en")]


def test_it_takes_its_own_codes_and_the_new_ones():
    assert DETECTOR.detect("koji", ["sh", "en"]) == DETECTOR.detect("koji", ["hr", "eng"]) == "sh"


def test_its_network_refuses_to_hang_after_a_fork(monkeypatch):
    monkeypatch.setattr("jaxlang.detector.forks._first_user", lambda: -1)
    assert DETECTOR.detect("the") == "en"
    with pytest.raises(JaxlangError, match="after a fork"):
        DETECTOR.detect("Hausgeschichten")
