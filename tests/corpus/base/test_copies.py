from dataclasses import astuple, replace

import pytest

from corpus.base.copies import changed
from corpus.text.records import Record


def test_it_copies_as_replace_does():
    record = Record("嗯好", line=3, speaker="甲", opens_turn=True, extra={"a": 1})
    changes = {"alternatives": ("好",), "spoken_text": "好", "end_ms": 5}
    assert astuple(changed(record, **changes)) == astuple(replace(record, **changes)) != astuple(record)
    with pytest.raises(KeyError):
        changed(record, colour="red")
