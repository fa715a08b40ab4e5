"""yt-dlp against pages on loopback."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpus.text.characters import content
from tests.films import TEXTS
from tests.scenes import srt

PAGE = '<!doctype html><meta charset="utf-8"><title>{0}</title><meta property="og:title" content="{0}">{1}'


@pytest.fixture
def web(tmp_path, film, site):
    (folder := tmp_path / "web").mkdir()
    shutil.copy(film, folder / "film.mp4")
    site.env["NO_PROXY"] = site.env["no_proxy"] = "127.0.0.1"
    site.run("project", "create", "p")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_published_subtitles_are_preferred_to_the_picture(site, web):
    folder, url = web
    (folder / "zh.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:03.000\n这是发布的字幕\n", "utf-8")
    (folder / "en.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:03.000\nPublished words\n", "utf-8")
    tracks = "".join(f'<track kind="subtitles" srclang="{name}" src="{name[:2]}.vtt">' for name in ("en", "zh-Hans"))
    (folder / "a.html").write_text(PAGE.format("样例 1/2", f'<video src="film.mp4">{tracks}</video>'), "utf-8")
    site.run("import", "p", f"{url}/a.html")
    assert [row["spoken_text"] for row in site.dump("p")] == ["这是发布的字幕。"]
    ((name, source, stored),) = site.query("select name, source, media from corpus_document")
    assert name.startswith("样例 1／2") and source == f"{url}/a.html"
    assert (site.home / "media" / stored).read_bytes() == (folder / "film.mp4").read_bytes()


def test_without_them_the_picture_is_read_and_a_bad_address_gets_one_line(site, web):
    folder, url = web
    facts = {
        "@context": "https://schema.org",
        "@type": "VideoObject",
        "name": "样例访谈",
        "contentUrl": f"{url}/film.mp4",
    }
    facts["author"] = {"@type": "Person", "name": "样例频道"}
    script = f'<script type="application/ld+json">{json.dumps(facts)}</script>'
    (folder / "b.html").write_text(PAGE.format("样例访谈", script), "utf-8")
    failed = site.run("import", "p", f"{url}/missing.html", f"{url}/b.html", ok=False)
    note, error = failed.stderr.splitlines()
    assert "names no speakers" in note and "missing.html: yt-dlp could not fetch it" in error
    assert content("".join(row["spoken_text"] for row in site.dump("p"))) == "".join(TEXTS)
    assert site.query("select name, uploader, source from corpus_document") == [
        ("样例访谈", "样例频道", f"{url}/b.html")
    ]
    assert "Already there" in site.run("import", "p", folder / "film.mp4").stderr
    site.load("p", "film.srt", srt("另一段话").encode())
    assert site.run("attach", "p", folder / "film.mp4").stdout == "film.mp4: attached to film\n"
