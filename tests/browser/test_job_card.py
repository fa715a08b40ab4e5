from playwright.sync_api import expect

from tests.scenes import interview, jsonl
from tests.scripted_llm import ScriptedLLM, failure


def test_the_card_tells_an_endpoint_that_fails_from_a_server_that_is_gone(site, new_page, sign_in):
    with ScriptedLLM(lambda question: failure(429, "Too many requests", Retry_After="300")) as llm:
        site.env["CHENGWEN_LLM_BASE_URL"] = llm.url
        site.run("project", "create", "p")
        site.load("p", "a.jsonl", jsonl(interview("a", 2, drafted=False)))
        site.add_user("lea", "--project", "p", "--role", "lead")
        site.serve()
        page = sign_in(new_page(), "lea", "/projects/p/drafting/")
        page.get_by_role("button", name="Start drafting").click()
        next_try, unreachable = page.get_by_text("Next try in"), page.get_by_text("The server is not answering")
        expect(next_try).to_be_visible(timeout=15_000)
        expect(unreachable).to_be_hidden()
        page.context.set_offline(True)
        expect(unreachable).to_be_visible(timeout=15_000)
        expect(next_try).to_be_hidden()
        page.context.set_offline(False)
        expect(next_try).to_be_visible(timeout=15_000)
        expect(unreachable).to_be_hidden()
        cookies, signed_out = page.context.cookies(), page.get_by_text("you have been signed out")
        page.context.clear_cookies()
        expect(signed_out).to_be_visible(timeout=15_000)
        expect(unreachable).to_be_hidden()
        page.context.add_cookies(cookies)
        expect(next_try).to_be_visible(timeout=15_000)
        expect(signed_out).to_be_hidden()
