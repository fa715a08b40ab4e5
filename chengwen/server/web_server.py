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
from django.db import connection
from waitress import wasyncore

from chengwen import process
from chengwen.server import job_process
from chengwen.server.sigterm import interrupt_on_sigterm
from corpus.base.errors import Refusal
from corpus.projects.media import MAX_BYTES
from llm_jobs.engine import execution

THREADS = 12
# A browser keeps up to six connections open. On Windows, select() takes only 512 sockets.
MAX_CONNECTIONS = 500 if sys.platform == "win32" else 1000
# Its socket, and a recording or a buffer on disk. The rest is left for the database and the jobs.
FILES_PER_CONNECTION = 3
SECONDS_TO_FINISH_REQUESTS = 60
ALL_INTERFACES = ("0.0.0.0", "::")
VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "virtualbox", "vmware", "hyper-v", "tun", "utun")


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Calls `on_ready` with the address that colleagues should use, once connections are accepted.

    After Ctrl+C or SIGTERM it returns once the requests and model calls under way have ended."""
    interrupt_on_sigterm()
    process.share_one_heap_among_threads()
    host = host.strip("[]")
    listener = _listen(host, port)
    _record_address(host, listener.getsockname()[1])
    process.switch_threads_sooner()
    if not settings.CELERY_BROKER_URL:
        settings.JOB_DISPATCHER = f"{job_process.__name__}.send"
    channels: dict[int, Any] = {}
    server = waitress.create_server(
        get_internal_wsgi_application(),
        map=channels,
        sockets=[listener],
        threads=THREADS,
        connection_limit=process.raise_open_file_limit(MAX_CONNECTIONS * FILES_PER_CONNECTION) // FILES_PER_CONNECTION,
        outbuf_high_watermark=sys.maxsize,  # a reply waits on disk for a slow reader, and holds no thread
        ident="",
        clear_untrusted_proxy_headers=not settings.CHENGWEN_URL,  # corpus.accounts.throttle reads one of them
        max_request_body_size=MAX_BYTES + 2**20,
    )
    with suppress(KeyboardInterrupt):
        on_ready(settings.CHENGWEN_URL or settings.NETWORK_ADDRESS)
        wasyncore.loop(timeout=1, use_poll=True, map=channels)  # select() takes no file descriptor above 1023
    execution.leaving.set()
    job_process.JOB_PROCESS.ask_to_leave()
    listener.close()
    print("Stopping once the work under way is stored. Ctrl+C abandons it.", file=sys.stderr, flush=True)
    server.task_dispatcher.shutdown(timeout=SECONDS_TO_FINISH_REQUESTS)
    wasyncore.close_all(channels)
    job_process.JOB_PROCESS.wait()
    _complete_database_file()


def _complete_database_file() -> None:
    """SQLite does this when its last connection closes, but the server's threads keep theirs. People copy that file."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, UnicodeError) as error:
        message = str(getattr(error, "strerror", None) or error)
        reason = message.split(" (while")[0]  # the rest repeats the address
        raise Refusal(f"Cannot serve on {host}:{port}: {reason}. Choose another --port or --host.") from error


def _record_address(host: str, port: int) -> None:
    """Allows the host name, and stores the address that one-time links begin with."""
    if host in ALL_INTERFACES:
        host_name = _local_network_host()
        settings.ALLOWED_HOSTS = ["*"]  # the network may know this machine by any name
    else:
        host_name = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host_name]
    settings.NETWORK_ADDRESS = f"http://{host_name}:{port}"
    settings.ADDRESS_FILE.write_text(settings.NETWORK_ADDRESS, "utf-8")


def _local_network_host() -> str:
    """This machine's likeliest IPv4 address on the local network. Virtual adapters are tried last."""
    for adapter in sorted(ifaddr.get_adapters(), key=_is_virtual):
        for ip in adapter.ips:
            if not ip.is_IPv4:
                continue
            address = ipaddress.IPv4Address(ip.ip)
            if not address.is_loopback and not address.is_link_local:
                return str(address)
    return "127.0.0.1"


def _is_virtual(adapter: ifaddr.Adapter) -> bool:
    return any(word in adapter.nice_name.lower() for word in VIRTUAL_ADAPTERS)
