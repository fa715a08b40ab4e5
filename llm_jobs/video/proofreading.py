"""A person compares a line with its picture. After the import, a correction also repairs its sentence."""

from django.db import transaction
from django.db.models import F

from annotation.repairing import repairs
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import User
from corpus.text.records import clean_form_text
from llm_jobs.models import Video, VideoLine


def proofread_line(line: VideoLine, user: User, shown: str, typed: str) -> VideoLine:
    """`shown` is the text that the person's page had. A text without letters or digits strikes the line out."""
    new_text = _one_line(clean_form_text(typed))
    if not any(map(str.isalnum, new_text)):
        new_text = ""
    with transaction.atomic():
        video_row = Video.objects.filter(pk=line.video_id)
        video_row.update(name=F("name"))  # locks the row, so that the video is not imported in between
        stored = VideoLine.objects.filter(pk=line.pk).first()
        if stored is None:
            raise Conflict(_("The video has been read again meanwhile."))
        current_text = _one_line(stored.text)
        if new_text != current_text:
            if _one_line(shown) != current_text:
                raise Conflict(_("Someone has changed this line meanwhile, to “{text}”.", text=current_text))
            if document := video_row.get().document:
                if not current_text:
                    raise Refusal(
                        _("This line is no longer part of a sentence. Repair the sentence beside it instead.")
                    )
                repairs.correct_line(document, user, stored.start_ms, stored.end_ms, stored.text, new_text)
            stored.text = new_text
        stored.checked_by = user
        stored.save(update_fields=["text", "checked_by"])
    return stored


def _one_line(text: str) -> str:
    return " ".join(text.split())
