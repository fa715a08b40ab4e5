"""Model-written interviews with invented speakers, and ways to withhold them."""

import json
import zipfile

from annotation.documents import metadata
from annotation.reviewing import exclusions
from corpus.models import Document
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers import FORMATS
from tests.scenes import load, release_of, states

HOME, API = "/projects/talks", "/api/projects/talks"
SECRET = "我弟弟在劳改农场待过七年"
MINE = [
    "嗯我十六岁就跟着父亲下了煤窑。",
    f"那时候家里出了事，{SECRET}。",
    "后来矿上给分了一间小平房。",
    "冬天水缸里头都能结上冰。",
]
FERRY = [
    "我在渡口撑了大半辈子的船。",
    "发大水的年头一天要跑二十几趟。",
    "桥修好以后就没人坐船了。",
    "现在每天还要去江边转一转。",
]
SCHOOL = ["村里的小学只有我一个老师。", "三个年级挤在一间教室里上课。", "粉笔用完了就拿石灰块写字。"]


def table(texts, document=None, first_id=1, rewrites=None, **columns):
    """A CSV file. Each further column has a value for each row."""
    columns = ({"文档": [document] * len(texts)} if document else {}) | {"口语": texts} | columns
    columns |= {"编号": range(first_id, first_id + len(texts))} if first_id else {}
    columns |= {"书面语": rewrites or [text.removeprefix("嗯") for text in texts]}
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]).encode()


def add(project, name, texts, as_final=True, **options):
    (report,) = load(project, {f"{name}.csv": table(texts, **{"document": name} | options)}, as_final=as_final)
    assert report.status == "new", report.message
    return report


def document(name):
    return Document.objects.get(name=name)


def set_consent(name, consent="withdrawn"):
    return metadata.describe(document(name), {"consent": consent})


def state_with(project, text):
    return next(state for state in states(project) if text in state.sentence.spoken_text)


def mark_sensitive(project, user, text=SECRET):
    state = state_with(project, text)
    exclusions.exclude(project, user, state.pk, "sensitive")
    return state


def hidden(project):
    return [s.sentence.spoken_text for s in states(project) if s.exclusion and s.exclusion.reason == "sensitive"]


def text_of(release):
    parts = []
    for path in (release.folder / file["name"] for file in release.files):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts += (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        else:
            parts.append(path.read_bytes())
    return b"".join(parts).decode()


def released(project):
    """All the text of a new release in every format."""
    return text_of(release_of(project, options=ReleaseOptions(list(FORMATS))))


def sent(llm, start=0):
    return json.dumps([request["body"] for request in llm.requests[start:]], ensure_ascii=False)
