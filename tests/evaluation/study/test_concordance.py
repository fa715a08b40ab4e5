import csv
import io

import pytest

from evaluation.study import concordance
from tests.scenes import add_rows, release_of, words


def lefts(response):
    return [line.keyword.left for line in response.context["lines"]]


@pytest.mark.parametrize("release", ["", "v1"])
def test_hits_are_counted_sorted_and_filtered(project, finals, get, release):
    def search(**query):
        return get("concordance", **{"q": "那个", "release": release} | query)

    release_of(project)
    page = search()
    assert "5 hits 4 sentences 2 documents" in words(page) and "kept 1 deleted 4" in words(page)
    assert f'/sentences/{finals[2].pk}/"><span>甲</span> · 3<' in page.text
    went, asked, lived, ate, loved = lefts(page)
    assert (went, asked, lived, ate, loved) == ("嗯，俺去了", "", "住了", "住了那个三年，吃", "俺爱")
    assert lefts(search(sort="left")) == [asked, loved, ate, went, lived]  # ài, chī, le qù, le zhù
    assert lefts(search(sort="right")) == [went, asked, ate, lived, loved]  # běi, dì, miàn, sān, shàng
    for query, expected in [
        ({"fate": "kept"}, [asked]),
        ({"side": "written"}, [asked]),
        ({"role": "interviewer"}, [asked]),
        ({"label": "1"}, [lived, ate]),
        ({"document": finals[3].sentence.document_id}, [loved]),
        ({"age": "65–74", "gender": "male", "topic": "工作"}, [went, lived, ate]),
        ({"region": "-"}, [asked, loved]),
        ({"q": "京", "words": "1"}, []),
        ({"q": "北京", "words": "1"}, ["嗯，俺去了那个"]),
        ({"q": "俺.|x*", "regex": "1"}, ["嗯，", ""]),
        ({"q": "丙"}, []),  # not final
    ]:
        assert lefts(search(**query)) == expected, query


def test_pages_and_the_download_hold_every_hit_and_text_stays_text(project, get):
    rows = [{"document": "=1+1", "text": f"<b>{n}</b>ok啊", "ref": f"-{n} OK", "labels": []} for n in range(60)]
    add_rows(project, rows, as_final=True)
    first, second = (get("concordance", q="OK", page=number) for number in (1, 2))
    assert (len(lefts(first)), len(lefts(second))) == (50, 10) and "<b>7</b>ok" not in first.text
    download = get("concordance", q="啊", format="csv", page=2).content
    table = list(csv.DictReader(io.StringIO(download.decode("utf-8-sig"))))
    assert download.startswith(b"\xef\xbb\xbf") and len(table) == 60
    expected = {"document": "'=1+1", "sentence": "1", "left": "<b>0</b>ok", "keyword": "啊", "labels": "none"}
    assert table[0].items() >= (expected | {"population": "finals: 60 sentences in 1 document"}).items()


@pytest.mark.parametrize(
    ("limit", "query", "message"),
    [
        ("MOST_HITS", {}, "more than 2 hits"),
        ("MOST_DOWNLOADED", {"format": "csv"}, "at most 2 hits"),
        ("MOST_COMPARED", {"fate": "kept"}, "too many hits to filter"),
        ("MOST_HITS", {"q": "(", "regex": "1"}, "not a regular expression"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused_and_keeps_its_form(finals, get, monkeypatch, limit, query, message):
    monkeypatch.setattr(concordance, limit, 2)
    response = get("concordance", **{"q": "那个"} | query)
    assert response.status_code == 400 and message in words(response) and 'name="regex"' in response.text
