def intercept(page, pattern, handler, **options):
    """As `page.route`, which may return before the page's requests are really intercepted."""
    page.route(pattern, handler, **options)
    page.route("**/health/", lambda route: route.abort(), times=1)
    while page.evaluate("fetch('/health/').then(() => true, () => false)"):
        pass
