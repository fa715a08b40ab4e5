import pytest
from playwright.sync_api import expect

from tests.scenes import srt

pytestmark = pytest.mark.browser

DOCUMENTS = "/projects/p/documents/"


@pytest.fixture
def lead_site(site):
    site.run("project", "create", "p")
    site.add_user("lea", "--project", "p", "--role", "lead")
    site.serve()
    return site


def drop(page, *paths):
    """As from a file manager, on the page's heading."""
    session = page.context.new_cdp_session(page)
    box = page.locator("h1").bounding_box()
    place = {"x": box["x"] + 5, "y": box["y"] + 5}
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver"):
        session.send("Input.dispatchDragEvent", {"type": kind, "data": data, **place})
    expect(page.get_by_text("Drop to upload")).to_be_visible()
    session.send("Input.dispatchDragEvent", {"type": "drop", "data": data, **place})
    expect(page.get_by_text("Drop to upload")).to_be_hidden()


def write(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(srt(f"我来说说{name}的事情。"), "utf-8")


def test_drops_outlast_a_lost_connection_a_sign_out_and_a_discarded_upload(lead_site, new_page, sign_in, tmp_path):
    write(
        tmp_path,
        ["访谈/甲.srt", "访谈/里/乙.srt", "访谈/.DS_Store", "访谈/照片.jpg", "丙.srt", "丁.srt", "别处/丙.srt"],
    )
    write(tmp_path, [f"许多/{number}.srt" for number in range(120)])
    with (tmp_path / "太大.txt").open("wb") as file:
        file.truncate(101 * 2**20)
    page = sign_in(new_page(), "lea", DOCUMENTS)
    status, alert, rows = (page.locator(f".dropped {part}") for part in ("[role=status]", "[role=alert]", "li"))
    drop(page, tmp_path / "访谈", tmp_path / "太大.txt")
    expect(status).to_have_text("Sent, and not imported yet")
    expect(rows).to_contain_text(["over the limit of 100 MB", "not a transcript", "Sent", "访谈/里/乙.srt"])
    expect(page.locator(".dropped")).to_contain_text("hidden and system files left out: 1")

    page.context.set_offline(True)
    drop(page, tmp_path / "丙.srt", tmp_path / "访谈")
    expect(alert).to_contain_text("The connection was lost")
    page.context.clear_cookies(name="sessionid")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(alert).to_contain_text("signed out")
    sign_in(page.context.new_page(), "lea").close()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(rows).to_have_count(5)

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").press("Enter")
    chooser.value.set_files([tmp_path / "丁.srt", tmp_path / "别处/丙.srt"])
    expect(rows.first).to_contain_text("Another file in this list has this name")
    page.get_by_role("button", name="Remove: 丁.srt").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").press("Enter")
    chooser.value.set_files(tmp_path / "许多")
    expect(page.locator(".dropped")).to_contain_text("123 of 123 files")

    lead_site.query("delete from annotation_uploadedfile returning id")  # as when an erasure discards the upload
    assert lead_site.query("delete from annotation_upload returning id")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Files ready to import: 123 of 123.")).to_be_visible(timeout=15_000)


def test_the_plain_form_works_without_scripts(lead_site, new_page, sign_in, tmp_path):
    write(tmp_path, ["甲.srt"])
    page = sign_in(new_page(java_script_enabled=False), "lea", DOCUMENTS)
    expect(page.get_by_role("button", name="Choose a folder")).to_be_hidden()
    expect(page.locator("[name=files]")).to_be_visible()
    page.set_input_files("[name=files]", tmp_path / "甲.srt")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Files ready to import: 1 of 1.")).to_be_visible()
