"""The demo, in an installation of its own."""

from benchmarks.installation import Site

ROLES = ("admin", "lead", "senior", "reviewer")


def start_demo(site: Site) -> dict[str, str]:
    """Returns the sign-in link for each role, once the server accepts connections."""
    server = site.start("demo", "--port", 0, "--no-browser")
    assert server.stdout
    links = dict(server.stdout.readline().split() for _role in ROLES)
    site.url = links["sample-admin"].partition("/accounts/")[0]
    return {role: links[f"sample-{role}"] for role in ROLES}
