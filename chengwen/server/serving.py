"""The web server behind `serve` and `demo`."""

import ipaddress
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ifaddr
import waitress
from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from waitress import wasyncore

from chengwen.server.stopping import interrupt_on_sigterm
from corpus.base.errors import Refusal
from corpus.projects.media import MAX_BYTES
from llm_jobs.engine import jobs, runner

if sys.platform != "win32":
    import resource

THREADS = 12
# A browser keeps up to six connections open.
CONNECTIONS = 1000
WINDOWS_CONNECTIONS = 500  # its select() takes 512 sockets
# Its socket, and a recording or a buffer on disk. The rest is left for the database and the jobs.
FILES_PER_CONNECTION = 3
SECONDS_TO_FINISH_REQUESTS = 60
EVERYWHERE = ("0.0.0.0", "::")
VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "virtualbox", "vmware", "hyper-v", "tun", "utun")


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Calls `on_ready` with the address that colleagues should use, once connections are taken.

    After Ctrl+C or SIGTERM it returns once the requests and model calls under way have ended."""
    interrupt_on_sigterm()
    host = host.strip("[]")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).split(" (while")[0]
        raise Refusal(f"Cannot serve on {host}:{port}: {reason}. Choose another --port or --host.") from error
    name = network_host() if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    # On every address, the server answers to whatever name the network knows it by.
    settings.ALLOWED_HOSTS = ["*"] if host in EVERYWHERE else [*settings.ALLOWED_HOSTS, name]
    settings.NETWORK_ADDRESS = f"http://{name}:{listener.getsockname()[1]}"
    settings.ADDRESS_FILE.write_text(settings.NETWORK_ADDRESS, "utf-8")
    # A save gives the interpreter up at each query, and by default would wait 5 ms each time for a job's thread.
    sys.setswitchinterval(0.0005)
    channels: dict[int, Any] = {}
    server = waitress.create_server(
        get_internal_wsgi_application(),
        map=channels,
        sockets=[listener],
        threads=THREADS,
        connection_limit=_make_room_for_connections(),
        outbuf_high_watermark=sys.maxsize,  # a reply waits on disk for a slow reader, and holds no thread
        ident="",
        clear_untrusted_proxy_headers=not settings.CHENGWEN_URL,  # corpus.accounts.throttle reads one of them
        max_request_body_size=MAX_BYTES + 2**20,
    )
    with suppress(KeyboardInterrupt):
        on_ready(settings.CHENGWEN_URL or settings.NETWORK_ADDRESS)
        wasyncore.loop(timeout=1, use_poll=True, map=channels)  # select() takes no file descriptor above 1023
    jobs.leaving.set()
    listener.close()
    print("Stopping once the work under way is stored. Ctrl+C gives it up.", file=sys.stderr, flush=True)
    server.task_dispatcher.shutdown(timeout=SECONDS_TO_FINISH_REQUESTS)
    wasyncore.close_all(channels)
    runner.wait_for_threads()


def _make_room_for_connections() -> int:
    """Raises the limit on open files, which is often 256 or 1024. Returns how many connections then fit."""
    if sys.platform == "win32":
        return WINDOWS_CONNECTIONS
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = CONNECTIONS * FILES_PER_CONNECTION
    if ceiling != resource.RLIM_INFINITY:
        wanted = min(wanted, ceiling)
    if allowed != resource.RLIM_INFINITY and allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
    return wanted // FILES_PER_CONNECTION


def network_host() -> str:
    """This machine's likeliest address on the local network, read from its adapters."""
    found = [
        (any(word in adapter.nice_name.lower() for word in VIRTUAL_ADAPTERS), address)
        for adapter in ifaddr.get_adapters()
        for address in (ipaddress.ip_address(ip.ip) for ip in adapter.ips if isinstance(ip.ip, str))
        if not address.is_loopback and not address.is_link_local
    ]
    return str(min(found, key=lambda pair: pair[0])[1]) if found else "127.0.0.1"
