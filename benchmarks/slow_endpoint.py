"""A chat endpoint on loopback that answers after a fixed delay, at almost no cost in CPU.

It prints its port. A GET returns the times at which the calls since the last GET arrived and were answered.
"""

import asyncio
import json
import re
import sys
import time

REPLY = json.dumps(
    {
        "choices": [{"message": {"content": '{"written_text": "好。", "error_type": [4]}'}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 30},
    }
).encode()
REPLY_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


async def main(latency: float) -> None:
    calls: list[tuple[float, float]] = []

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                if length := re.search(rb"content-length: (\d+)", head, re.IGNORECASE):
                    await reader.readexactly(int(length[1]))
                    arrived = time.monotonic()
                    await asyncio.sleep(latency)
                    calls.append((arrived, time.monotonic()))
                    body = REPLY
                else:
                    body = json.dumps(calls).encode()
                    calls.clear()
                writer.write(REPLY_HEAD % len(body) + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=512)
    _host, port = server.sockets[0].getsockname()
    print(port, flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1])))
