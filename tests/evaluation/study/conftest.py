import pytest

from annotation.documents import metadata
from tests.scenes import add_rows, interview

PAIRS = [
    ("甲", "train", "subject", "嗯，俺去了那个北京。", "我去了北京。", [3, 4]),
    ("甲", "train", "interviewer", "那个地方好吗？", "那个地方好吗？", []),
    ("甲", "train", "subject", "住了那个三年，吃那个面。", "他住了三年，吃面。", [1, 4]),
    ("乙", "test", "subject", "俺爱那个上海。", "我爱上海。", None),
]


@pytest.fixture
def finals(project):
    """Four finals in two documents, and a third document without any. Returns the finals' states."""
    rows = [dict(zip(("document", "split", "role", "text", "ref", "labels"), pair, strict=True)) for pair in PAIRS]
    states = add_rows(project, rows, as_final=True)
    add_rows(project, interview("丙", 5))
    details = "document,age,gender,region,topics,duration\n甲,74,男,北方,家庭、工作,90\n丙,90,女,,,"
    metadata.load(project, "details.csv", details.encode())
    return states


@pytest.fixture
def get(lead, signed_in):
    client = signed_in(lead)
    paths = {"statistics": "documents/statistics"}
    return lambda name, /, **query: client.get(f"/projects/talks/{paths.get(name, f'corpus/{name}')}/", query)


@pytest.fixture
def large(monkeypatch, settings):
    """Every population counts as large, and a job waits until the test runs it."""
    for population in ("current_finals.CurrentFinals", "released_finals.ReleasedFinals"):
        monkeypatch.setattr(f"evaluation.study.{population}.size", 10**6)
    settings.JOB_DISPATCHER = "builtins.int"
