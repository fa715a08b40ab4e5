"""Signed tickets, which tie a post to what its page showed."""

from django.core import signing
from django.core.exceptions import PermissionDenied

from annotation.reviewing.reviews import Ticket
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _

REVIEW = "review"


def _signer(request: ProjectRequest, purpose: str) -> signing.Signer:
    return signing.Signer(salt=f"{purpose}:{request.project.pk}:{request.user.pk}")


def sign(request: ProjectRequest, purpose: str, ticket: Ticket) -> str:
    """Proof of what was shown, and to whom: a save can land on no other sentence, under no other name."""
    # Open pages and browsers' storage hold tickets, so this order must never change.
    fields = [ticket.sentence_id, ticket.draft_id, ticket.parent_id, ticket.slot_id, ticket.guideline]
    return _signer(request, purpose).sign_object([*fields, ticket.spot_check, ticket.flag_id])


def read(request: ProjectRequest, purpose: str, signed: str = "") -> Ticket:
    try:
        fields = _signer(request, purpose).unsign_object(signed or (request.POST or request.GET).get("ticket", ""))
    except signing.BadSignature as error:
        raise PermissionDenied(_("The ticket is damaged, or was given to someone else.")) from error
    sentence, draft, parent, slot, guideline, spot_check, flag = fields
    return Ticket(
        sentence_id=sentence,
        draft_id=draft,
        parent_id=parent,
        slot_id=slot,
        guideline=guideline,
        spot_check=spot_check,
        flag_id=flag,
    )
