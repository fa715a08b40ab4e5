import resource
from pathlib import Path

import pycrfsuite
import pytest

from corpus.base.errors import Refusal
from evaluation.training import crf

CASES = [([[f"feature{n}", f"parity{n % 2}"]], [str(n % 2)]) for n in range(500)]


def test_crfsuite_is_given_no_chinese_path_which_it_could_not_open_on_windows(tmp_path, monkeypatch):
    given, before = [], Path.cwd()

    def train(trainer, name):
        given.append(name)
        pycrfsuite.Trainer.train(trainer, name)

    monkeypatch.setattr(crf._Trainer, "train", train)
    (folder := tmp_path / "王芳").mkdir()
    crf.fit(folder / "a.crf", CASES, {})
    assert [name.isascii() for name in given] == [True] and Path.cwd() == before
    assert crf.Model(folder / "a.crf").probability_of_yes(["parity1"]) > 0.9


def test_a_model_that_is_cut_short_is_refused_and_is_no_checkpoint(tmp_path):
    crf.fit(whole := tmp_path / "whole.crf", CASES, {})
    size, limits = whole.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, 100, size // 2, size - 3000, size - 1):
        with pytest.raises(Refusal, match="could not be saved"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                crf.fit(tmp_path / "cut.crf", CASES, {})
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert not (tmp_path / "cut.crf").exists()
