"""Signed tickets, which tie a post to what its page showed."""

from django.core import signing
from django.core.exceptions import PermissionDenied

from annotation.reviewing.reviews import Ticket
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _

REVIEW = "review"
RULING = "ruling"
# A ticket is signed as a list. Open pages and browsers' storage hold tickets, so new fields go at the end.
FIELDS = (
    "sentence_id",
    "draft_id",
    "parent_id",
    "slot_id",
    "guideline",
    "spot_check",
    "flag_id",
    "last_answer_id",
    "tie_winner_id",
    "version_ids",
    "from_earlier_answer",
    "draft_seen",
)


def _signer(request: ProjectRequest, purpose: str) -> signing.Signer:
    return signing.Signer(salt=f"{purpose}:{request.project.pk}:{request.user.pk}")


def sign(request: ProjectRequest, purpose: str, ticket: Ticket) -> str:
    """Proof of what was shown, and to whom: a save can land on no other sentence, under no other name."""
    return _signer(request, purpose).sign_object([getattr(ticket, name) for name in FIELDS])


def read(request: ProjectRequest, purpose: str, signed: str = "") -> Ticket:
    """Without `signed`, the request's own ticket."""
    signed = signed or (request.POST or request.GET).get("ticket", "")
    try:
        values = _signer(request, purpose).unsign_object(signed)
    except signing.BadSignature as error:
        raise PermissionDenied(_("The ticket is damaged, or was given to someone else.")) from error
    return Ticket(**dict(zip(FIELDS, values, strict=False)))
