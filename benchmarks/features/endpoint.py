"""A language model and a speech recogniser on loopback, which answer at once and correctly in form."""

import json
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

MODEL = "instant"


def answer_to(question: dict[str, Any]) -> dict[str, Any]:
    if "sentence" in question:
        return {"written_text": question["sentence"], "error_type": [], "translation": "It is a sentence."}
    if "topics" in question:
        return {"topics": question["topics"][:1]}
    sentences = [{"speaker": "受访者", "text": f"{line}。"} for line in question["lines"]]
    return {"sentences": sentences, "summary": "受访者讲了自己的日常生活。"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Endpoint"

    def do_GET(self) -> None:
        self.reply({"data": [{"id": MODEL}]})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/audio/transcriptions"):
            self.reply({"text": self.server.to_hear.popleft() if self.server.to_hear else ""})
            return
        answer = answer_to(json.loads(json.loads(body)["messages"][-1]["content"]))
        choice = {"message": {"content": json.dumps(answer, ensure_ascii=False)}, "finish_reason": "stop"}
        self.reply({"choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 30}})

    def reply(self, content: dict[str, Any]) -> None:
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Thousands of calls would bury the table."""


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.to_hear: deque[str] = deque()  # the texts of the next cuts of speech


@contextmanager
def serving() -> Iterator[Endpoint]:
    with Endpoint() as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()
