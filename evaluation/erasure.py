"""Erasing a document, with all that quotes it. It is the only deletion, and can be run again if it is cut short."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Min, Q, QuerySet, Sum

from annotation import storing
from annotation.models import Annotation, Comment, Gold, Repair, SentenceState, Upload
from corpus import media
from corpus.about import WITHDRAWN
from corpus.models import Document, Guideline, Label, Project, Sentence, SourceLine, User
from corpus.quotes import Quotes
from evaluation import privacy
from evaluation.models import Erasure, Release, Training
from evaluation.releases import folders
from evaluation.training import jobs as training
from llm_jobs import jobs, videos
from llm_jobs.models import Call, Job, Prompt, TrialAnswer

GONE = "[已删除]"


def family_of(document: Document) -> QuerySet[Document]:
    """The parts and versions of one transcript go together."""
    return Document.objects.filter(project=document.project_id, family=document.family).order_by("pk")


def releases_with(project: Project, documents: Sequence[int]) -> list[Release]:
    kept = project.releases.filter(published=True, erased=False).order_by("pk")
    return [release for release in kept if not set(documents).isdisjoint(release.documents)]


def erase(document: Document, user: User | None) -> Erasure:
    project, family = document.project, family_of(document)
    ids = list(family.values_list("pk", flat=True))
    totals = family.aggregate(sentences=Sum("size"), imported_at=Min("batch__created_at"))
    erasure = Erasure.objects.filter(project=project, done=False, documents=ids).first()
    erasure = erasure or Erasure.objects.create(project=project, erased_by=user, documents=ids, **totals)
    mentioned = {value for value, found in privacy.survey(project, ids).found.items() if found.count}
    family.update(consent=WITHDRAWN)  # from here on, nothing hands it out
    sentences = Sentence.objects.filter(document__in=ids)
    quotes: Quotes[int] = Quotes()
    for text in _texts(ids):
        quotes.add(text, 0)
    erasure.lines += _unquote(project, quotes, sentences)
    _delete_releases(erasure, quotes)
    _forget_logs(project, quotes, sentences)
    for unfinished in Training.objects.filter(job__project=project).exclude(job__state=Job.State.DONE):
        training.discard(unfinished)  # its folder holds its examples
    gone = {
        (f.kind, f.value): "" for f in privacy.survey(project).found.values() if f.value in mentioned and not f.count
    }
    privacy.decide(project, gone)
    for video in project.videos.filter(document=None):
        if quotes.are_in("".join(video.lines.order_by("start_ms").values_list("text", flat=True))):
            videos.discard(video)
    media.remove(*family.values_list("media", flat=True))
    Repair.objects.filter(Q(new__in=sentences) | Q(old__in=sentences)).delete()
    SentenceState.objects.filter(run__document__in=ids).delete()
    Annotation.objects.filter(sentence__in=sentences).exclude(parent=None).update(parent=None)
    storing.delete_sentences(sentences)
    with transaction.atomic():
        family.delete()
        project.summaries.all().delete()
        erasure.done = True
        erasure.save()
    _wipe_free_space()
    return erasure


def _texts(documents: Sequence[int]) -> Iterator[str]:
    yield from Sentence.objects.filter(document__in=documents).values_list("spoken_text", flat=True).iterator()
    yield from SourceLine.objects.filter(document__in=documents).values_list("text", flat=True).iterator()
    yield from (
        Annotation.objects.filter(sentence__document__in=documents).values_list("written_text", flat=True).iterator()
    )


def _unquote(project: Project, quotes: Quotes[int], own: QuerySet[Sentence]) -> int:
    """Takes the lines that quote it out of every version of the guideline and the prompt, and out of comments."""
    lines = 0
    places: list[tuple[QuerySet[Any], str, str]] = [
        (Guideline.objects.filter(project=project), "text", ""),
        (Prompt.objects.filter(project=project), "template", ""),
        (Label.objects.filter(project=project), "definition_zh", ""),
        (Label.objects.filter(project=project), "definition_en", ""),
        (
            Comment.objects.filter(flag__sentence__document__project=project).exclude(flag__sentence__in=own),
            "text",
            GONE,
        ),
        (Gold.objects.filter(sentence__document__project=project).exclude(sentence__in=own), "explanation", ""),
    ]
    for rows, name, instead in places:
        for pk, text in list(rows.values_list("pk", name)):
            if (rest := quotes.without(text)) != text:
                lines += text.count("\n") - rest.count("\n") + (not rest)
                rest += "\n\n{format}" if "{format}" in text and "{format}" not in rest else ""
                rows.filter(pk=pk).update(**{name: rest or instead})
    for label in project.labels.all():
        kept = [pair for pair in label.examples if quotes.without(" → ".join(pair))]
        lines += len(label.examples) - len(kept)
        project.labels.filter(pk=label.pk).update(examples=kept)
    return lines


def _delete_releases(erasure: Erasure, quotes: Quotes[int]) -> None:
    """Also those that hold only a prompt or a label scheme which quoted it."""
    for unfinished in erasure.project.releases.filter(published=False):
        folders.discard(unfinished)
    holding = releases_with(erasure.project, erasure.documents)
    for release in erasure.project.releases.filter(published=True, erased=False):
        quoting = (f["name"] for f in release.files if f.get("format") in ("chat", "alpaca", "full"))
        if release in holding or any(quotes.are_in(_opening(release, name)) for name in quoting):
            for experiment in release.experiments.all():
                jobs.cancel(experiment.job)
                experiment.job.calls.update(reply="", failure="", digest="")
                experiment.delete()
            folders.remove(release)
            erasure.releases.append(release.name)
            with transaction.atomic():
                Release.objects.filter(pk=release.pk).update(erased=True, files=[], report={})
                erasure.save()


def _opening(release: Release, name: str) -> str:
    """The first record's prompt or scheme, without the sentence that it is about."""
    if not (path := release.folder / name).exists():
        return ""
    with path.open(encoding="utf-8") as file:
        first = next((line for line in file if line.startswith("{")), "")
    return (
        first.rpartition('"scheme": ')[2]
        if name.startswith("full")
        else first.partition('"user"')[0].partition('"input"')[0]
    )


def _forget_logs(project: Project, quotes: Quotes[int], own: QuerySet[Sentence]) -> None:
    """Replies that wait to be stored, the prompts of trials, reasons that quote a reply, and staged uploads."""
    calls = Call.objects.filter(project=project)
    calls.filter(sentence__in=own).update(reply="", failure="", digest="")
    calls.filter(sentence=None).exclude(reply="").update(reply="", digest="")
    for rows, name in ((calls.exclude(failure=""), "failure"), (Job.objects.filter(project=project), "reason")):
        rows.filter(pk__in=[pk for pk, text in rows.values_list("pk", name) if quotes.are_in(text)]).update(
            **{name: GONE}
        )
    prompts = TrialAnswer.objects.filter(job__project=project).exclude(sentence__in=own).values_list("pk", "messages")
    for pk in [
        pk for pk, sent in prompts.iterator() if any(quotes.without(m["content"]) != m["content"] for m in sent)
    ]:
        TrialAnswer.objects.filter(pk=pk).update(messages=[])
    Upload.objects.filter(project=project).delete()


def _wipe_free_space() -> None:
    """Deleted rows stay readable in a database's files until those are written again."""
    if not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            if connection.vendor == "sqlite":
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
