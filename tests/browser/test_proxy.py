import http.client
import shutil
import ssl
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from benchmarks.servers import wait_until
from tests.scenes import interview, jsonl
from tests.sites import PASSWORD

pytestmark = pytest.mark.browser


class Forwarding(BaseHTTPRequestHandler):
    """As nginx does by default: it names the server behind it as the host, and adds no header."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.behind)) as connection:
            connection.request(self.command, self.path, body, headers)
            answer = connection.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward


@pytest.fixture
def proxy(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_one_setting_serves_behind_https_and_a_wrong_one_is_named(site, proxy, new_page):
    site.run("project", "create", "p")
    site.load("p", "a.jsonl", jsonl(interview("a", 2)))
    site.add_user("rui", "--project", "p")
    address, page = f"https://127.0.0.1:{proxy.server_port}", new_page(ignore_https_errors=True)

    def sign_in_with(setting):
        site.env["CHENGWEN_URL"] = setting
        site.serve()
        proxy.behind = int((site.home / "address").read_text().rpartition(":")[2])
        page.goto(f"{address}/projects/p/review/")
        page.fill("[name=username]", "rui")
        page.fill("[name=password]", PASSWORD)
        page.keyboard.press("Enter")

    sign_in_with("https://127.0.0.1")
    expect(page.locator("main")).to_contain_text(f"came from {address},")
    expect(page.locator("main")).to_contain_text("CHENGWEN_URL")
    sign_in_with(address)
    expect(page.locator("[name=written_text]")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("Control+Enter")
    assert wait_until(lambda: site.dump("p")[0]["final"])["author"] == "rui"
    assert {cookie["secure"] for cookie in page.context.cookies()} == {True}
