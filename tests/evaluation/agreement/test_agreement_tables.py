import html
import re

from tests.scenes import add_rows


def test_each_table_can_be_copied_and_keeps_its_links_and_shades(project, lead, signed_in):
    rows = [
        {"document": "甲", "id": n, "text": f"嗯第{n}句。", "ref": f"第{n}句。", "labels": [code], "annotator": name}
        for n, codes in enumerate([(4, 4), (1, 1), (4, 4), (1, 3)])
        for name, code in zip(("a_1", "b"), codes, strict=True)
    ]
    add_rows(project, rows)
    client = signed_in(lead)
    page = client.get("/projects/talks/agreement/").text
    copies = [html.unescape(text) for text in re.findall('data-copy="([^"]*)"', page)]
    assert len(copies) == 3 * (page.count("<table") + 1)  # the main figures too
    assert any(r"| Identical labels | 75% \[" in text and "(n=4) |" in text for text in copies)
    assert any(r"a\_1 &  & 0.63" in text for text in copies) and not any("href" in text for text in copies)
    pair = re.search(r'<td class="heat-4"><a href="([^"]*)"', page)
    assert "4 sentences" in client.get(html.unescape(pair[1])).text
