"""What a senior says of a final, to make it gold or an example."""

from dataclasses import dataclass

from corpus.base.errors import Conflict
from corpus.base.i18n import _


@dataclass(frozen=True, slots=True)
class Explanation:
    text: str
    # What the senior's page showed, where that is known.
    shown_final_id: int | None = None
    shown_text: str | None = None

    def require_current(self, final_id: int | None, stored: str) -> None:
        """Refuses if the final, or a colleague's words on it, have changed since the page was opened."""
        if self.shown_final_id not in (None, final_id):
            raise Conflict(_("The final has changed since you opened this page. Read it, and save again."))
        if not stored or self.shown_text is None:
            return
        if stored.split() not in (self.shown_text.split(), self.text.split()):
            raise Conflict(
                _("A colleague has written an explanation meanwhile, so nothing was saved: {text}", text=stored)
            )
