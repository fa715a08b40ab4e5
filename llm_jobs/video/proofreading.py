"""A person checks a line against its picture. After the import, a correction also repairs its sentence."""

from django.db import transaction
from django.db.models import F

from annotation.repairing import repairs
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import User
from corpus.text.records import typed_text
from llm_jobs.models import Video, VideoLine


def proofread_line(line: VideoLine, user: User, shown: str, typed: str) -> VideoLine:
    """`shown` is the text that the person's page had. An empty text strikes the line out."""
    text = one_line(typed_text(typed))
    text = text if any(map(str.isalnum, text)) else ""
    with transaction.atomic():
        (video := Video.objects.filter(pk=line.video_id)).update(name=F("name"))
        if not (stored := VideoLine.objects.filter(pk=line.pk).first()):
            raise Conflict(_("The video has been read again meanwhile."))
        if text != (now := one_line(stored.text)):
            if one_line(shown) != now:
                raise Conflict(_("Someone has changed this line meanwhile, to “{text}”.", text=now))
            if document := video.get().document:
                if not now:
                    raise Refusal(_("This line is in no sentence any more. Repair the sentence beside it instead."))
                repairs.correct_line(document, user, stored.start_ms, stored.end_ms, stored.text, text)
            stored.text = text
        stored.checked_by = user
        stored.save(update_fields=["text", "checked_by"])
    return stored


def one_line(text: str) -> str:
    return " ".join(text.split())
