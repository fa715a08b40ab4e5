"""The web server behind `serve` and `demo`."""

import ipaddress
import socket
import sys
from collections.abc import Callable

import ifaddr
import waitress
from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application

from corpus.media import MAX_BYTES
from corpus.refusal import Refusal

THREADS = 12
EVERYWHERE = ("0.0.0.0", "::")
VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "virtualbox", "vmware", "hyper-v", "tun", "utun")


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Calls `on_ready` with the address that colleagues should use, once connections are taken."""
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
    server = waitress.create_server(
        get_internal_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        ident="",
        clear_untrusted_proxy_headers=not settings.CHENGWEN_URL,  # corpus.throttle reads one of them
        max_request_body_size=MAX_BYTES + 2**20,
    )
    on_ready(settings.CHENGWEN_URL or settings.NETWORK_ADDRESS)
    server.run()


def network_host() -> str:
    """This machine's likeliest address on the local network, read from its adapters."""
    found = [
        (any(word in adapter.nice_name.lower() for word in VIRTUAL_ADAPTERS), address)
        for adapter in ifaddr.get_adapters()
        for address in (ipaddress.ip_address(ip.ip) for ip in adapter.ips if isinstance(ip.ip, str))
        if not address.is_loopback and not address.is_link_local
    ]
    return str(min(found, key=lambda pair: pair[0])[1]) if found else "127.0.0.1"
