"""Accounts, projects, their settings, the guideline and the glossary."""

from benchmarks.client import PASSWORD, Client
from benchmarks.features.bench import Bench
from benchmarks.features.endpoint import MODEL
from benchmarks.features.feature import Area, Way

AREA = Area("Settings")
ENTRIES = "corpus_glossaryentry"

for title, path, shows in (
    ("General", "settings/", 'value="rename"'),
    ("People", "members/", "sample-a0"),
    ("Process", "members/process/", 'name="overlap"'),
    ("Entry test", "members/entry-test/", 'name="pass_mark"'),
    ("Speech recognisers", "documents/recordings/recognisers/", "recogniser"),
    ("Budget", "drafting/limits/", 'name="budget"'),
    ("Guideline", "guideline/", "Guideline"),
    ("Shortcuts", "/accounts/shortcuts/", "Ctrl"),
    ("API tokens", "/accounts/tokens/", "benchmark"),
    ("the API's reference", "/api/", "uploads/"),
    ("the API's schema", "/api/schema/", "operationId"),
):
    AREA.page(title, path, shows, flat=True)
AREA.page("Labels", "guideline/labels/", 'name="code"')

AREA.form("invite", "members/invite/", {"role": "reviewer"}, "corpus_link", flat=True)
AREA.form(
    "the process", "members/process/", {"blind": "5", "drafts": "on"}, "annotation_reviewsettings where blind = 5"
)
AREA.command("the budget", "budget p", "budget: none")
AREA.form("a new guideline", "guideline/edit/", {"text": "保留原意。"}, "corpus_guideline", flat=True)
AREA.form("a new label", "guideline/labels/", {"action": "save", "code": "9", "name_zh": "其他"}, "corpus_label")
AREA.form("a new project", "/new-project/", {"name": "by-page", "scheme": "coas2w"}, "corpus_project", flat=True)
AREA.api("the list of projects", "/api/projects/", '"p"', flat=True)
AREA.command("the list of projects", "project list", "p\n", flat=True)
AREA.command("a new user", "user add sample-e --project p", "/accounts/link/", flat=True)


@AREA.add("a new budget", Way.PAGE, "POST drafting/limits/", flat=True)
def budget(bench: Bench) -> None:
    with bench.adding("llm_jobs_llmsettings where budget > 0", 1), bench.timed():
        bench.post("drafting/limits/", {"budget": "100"})
    bench.post("drafting/limits/", {"budget": ""})  # or an endpoint without prices would be refused


@AREA.add("a new project", Way.API, "POST /api/projects/", flat=True)
def new_project(bench: Bench) -> None:
    with bench.adding("corpus_project", 1), bench.timed():
        bench.new_project()


@AREA.add("archive the project", Way.API, "PATCH ", flat=True)
def archive(bench: Bench) -> None:
    with bench.adding("corpus_project where archived_at is not null", 1), bench.timed():
        bench.api("PATCH", "", json={"archived": True})
    bench.api("PATCH", "", json={"archived": False})


@AREA.add("sign in", Way.PAGE, "POST /accounts/login/", flat=True)
def sign_in(bench: Bench) -> None:
    visitor = Client(bench.site.url)
    bench.watch(visitor)
    visitor.call("GET", "/accounts/login/")
    with bench.timed():
        visitor.post_form("/accounts/login/", {"username": "sample-a0", "password": PASSWORD})
    assert "sessionid" in visitor.http.cookies


@AREA.add("connect a model", Way.PAGE, "POST /models/drafters/connect/", flat=True)
def connect(bench: Bench) -> None:
    bench.post("/accounts/confirm/", {"password": PASSWORD})
    with bench.adding("llm_jobs_nameddrafter", 1), bench.timed():
        choosing = bench.post("/models/drafters/connect/", {"provider": "other", "base_url": bench.model.url})
        bench.post(choosing.url.removeprefix(bench.site.url), {"name": "connected", "model": MODEL})


AREA.page("Models", "/models/", "connected", flat=True, needs=connect)


def terms(bench: Bench, suffix: str) -> list[dict[str, str]]:
    words = dict.fromkeys(text[:3] for text in bench.texts.spoken(bench.size) if text[:3].isalpha())
    return [{"spoken": word + suffix, "written": word} for word in list(words)[: bench.size // 100]]


@AREA.add("add to the glossary, an entry for 100 sentences", Way.PAGE, "POST guideline/glossary/")
def add_terms(bench: Bench) -> None:
    lines = [f"{term['spoken']}\t{term['written']}" for term in terms(bench, "啊")]
    with bench.adding(ENTRIES, len(lines)), bench.timed():
        bench.post("guideline/glossary/", {"action": "add", "text": "\n".join(lines)})


@AREA.add("add to the glossary, an entry for 100 sentences", Way.API, "POST glossary/")
def add_terms_by_api(bench: Bench) -> None:
    entries = terms(bench, "呢")
    with bench.adding(ENTRIES, len(entries)), bench.timed():
        bench.api("POST", "glossary/", json={"entries": entries})


AREA.page("Glossary", "guideline/glossary/", 'name="entry"', needs=add_terms)
AREA.page("download of the glossary", "guideline/glossary/glossary.csv", "啊", needs=add_terms)
AREA.api("Glossary", "glossary/", "啊", needs=add_terms)


@AREA.add("remove from the glossary", Way.API, "DELETE glossary/{entry}/", flat=True, needs=add_terms)
def remove_term(bench: Bench) -> None:
    entry = bench.newest(ENTRIES)
    with bench.adding(ENTRIES, -1), bench.timed():
        bench.api("DELETE", f"glossary/{entry}/")


AREA.figures("offers for the glossary", "guideline/glossary/offers/", "Offers from reviews")
AREA.api("offers for the glossary", "glossary-offers/", "[")


@AREA.add("dismiss an offer", Way.API, "POST glossary-offers/", flat=True)
def dismiss_offer(bench: Bench) -> None:
    with bench.adding("corpus_dismissedoffer", 1), bench.timed():
        bench.api("POST", "glossary-offers/", json={"spoken": "咱们", "written": "我们"})
