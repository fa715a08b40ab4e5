"""Opens the visitor's browser."""

import os
import sys
import threading
import webbrowser


def open_in_background(url: str) -> None:
    """Some browsers return only once they are closed. With no display, Python would start one in the terminal."""
    has_desktop = sys.platform in ("win32", "darwin")
    if has_desktop or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        threading.Thread(target=webbrowser.open, args=[url], name="browser", daemon=True).start()
