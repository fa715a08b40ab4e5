"""Takes an erased transcript's words and personal data out of all else that a project stores."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain

from annotation import gate
from annotation.importing import storing
from annotation.models import Annotation, Example, SentenceState, Upload
from annotation.reviewing import examples
from corpus.base.batches import BATCH_SIZE, in_batches
from corpus.formats.json_values import strings_in, with_strings
from corpus.models import Batch, Document, Evidence, Project, Sentence, SourceLine
from corpus.pii import mentions
from corpus.pii.known_values import KnownValues
from corpus.text.passage_index import PassageIndex
from evaluation.models import Training
from evaluation.privacy import free_text, pii_survey
from evaluation.training.task import TASK_FILE, read_json, write_json
from llm_jobs.models import Call, Job, TrialAnswer
from llm_jobs.video import video_job

GONE = "[已删除]"
LABEL_TEXTS = ("definition_zh", "definition_en", "examples")


def passages_of(project: Project, documents: Sequence[int], copied: Collection[int]) -> PassageIndex:
    """What only these documents say. A turn of phrase that another speaker uses too is nobody's."""
    passages = gate.passages_of(SentenceState.unfiltered.filter(gate.SENSITIVE, run__document__in=documents), True)
    for text in _speech(documents):
        passages.add(text)
    others = Sentence.unfiltered.filter(document__in=Document.objects.of(project), retired=False)
    for pk, text in others.exclude(document__in=documents).values_list("pk", "spoken_text").iterator(BATCH_SIZE):
        if pk not in copied:
            passages.forget(text)
    return passages


def scrub(project: Project, documents: Sequence[int], copied: Collection[int], passages: PassageIndex) -> int:
    """Returns how many lines of people's own text went."""
    _forget_waiting(project, passages)
    _forget_logs(project, documents, passages)
    _unquote_columns(project, documents, passages)
    orphaned, shared = _personal_data(project, documents, copied)
    known = gate.personal_data_of(project)
    private = KnownValues({value: kind for value, kind in orphaned.items() if value in known.replaced})
    lines = _remove_examples(project, documents, copied)
    lines += _unquote(project, documents, passages, lambda text: _without(private, text))
    _unquote_models(project, lambda text: _without(private, passages.without(text)))
    # What else says a name must not come out in clear because the sentence that introduced it has gone.
    decisions = {(kind, value): pii_survey.REPLACE for value, kind in shared.items()}
    pii_survey.decide(project, decisions | {(kind, value): "" for value, kind in orphaned.items()})
    return lines


def _speech(documents: Iterable[int]) -> Iterator[str]:
    yield from Sentence.unfiltered.filter(document__in=documents).values_list("spoken_text", flat=True).iterator()
    yield from SourceLine.unfiltered.filter(document__in=documents).values_list("text", flat=True).iterator()
    rewrites = Annotation.unfiltered.filter(sentence__document__in=documents)
    yield from rewrites.values_list("written_text", flat=True).iterator()


def _all_text(documents: Sequence[int], but: Collection[int]) -> Iterator[str]:
    for document in Document.objects.filter(pk__in=documents):
        yield from (document.name, document.source, document.uploader, document.region, *document.topics)
    sentences = Sentence.unfiltered.filter(document__in=documents)
    for pk, spoken, speaker, given in sentences.values_list("pk", "spoken_text", "speaker", "given").iterator():
        if pk not in but:
            yield from (spoken, speaker, *strings_in(given))
    rewrites = Annotation.unfiltered.filter(sentence__document__in=documents).values_list("sentence", "written_text")
    yield from (written for pk, written in rewrites.iterator() if pk not in but)


def _personal_data(
    project: Project, documents: Sequence[int], copied: Collection[int]
) -> tuple[dict[str, str], dict[str, str]]:
    """By value, with its kind: what only these documents mention; and what others do too, with evidence only here."""
    gate.stamp(project)
    decided = {found.value: found.kind for found in pii_survey.decided(project).values()}
    evidence = dict(Evidence.objects.filter(document__in=documents).values_list("value", "kind"))
    own = evidence | _mentioned(decided, chain(_all_text(documents, ()), _speech(documents)))
    others = list(Document.objects.of(project).exclude(pk__in=documents).values_list("pk", flat=True))
    elsewhere = _mentioned(own, chain.from_iterable(_all_text(ids, copied) for ids in in_batches(others)))
    with_copies = {
        pk
        for ids in in_batches(copied)
        for pk in Sentence.unfiltered.filter(pk__in=ids).values_list("document", flat=True)
    }
    for value in set(own) - set(elsewhere):
        Evidence.objects.filter(document__in=with_copies, value=value).delete()
    proven = set(
        Evidence.objects.filter(document__project=project)
        .exclude(document__in=documents)
        .values_list("value", flat=True)
    )
    orphaned = {value: kind for value, kind in own.items() if value not in elsewhere and value not in proven}
    return orphaned, {value: kind for value, kind in elsewhere.items() if value not in decided and value not in proven}


def _mentioned(values: dict[str, str], texts: Iterable[str]) -> dict[str, str]:
    if not values:
        return {}
    known = KnownValues(values)
    return {m.value: values[m.value] for text in texts for m in _mentions(known, text)}


def _mentions(known: KnownValues, text: str) -> list[mentions.Mention]:
    return mentions.apart([*known.find(text), *(m for m in mentions.numbers(text) if m.value in known.replaced)])


def _without(private: KnownValues, text: str) -> str:
    for mention in reversed(_mentions(private, text) if private.replaced else []):
        text = text[: mention.start] + GONE + text[mention.end :]
    return text


def _remove_examples(project: Project, documents: Sequence[int], copied: Collection[int]) -> int:
    found = Example.objects.filter(sentence__document__project=project).values_list(
        "pk", "sentence", "sentence__document"
    )
    going = {pk for pk, sentence, document in found if document in documents or sentence in copied}
    for version in project.guidelines.all() if going else ():
        project.guidelines.filter(pk=version.pk).update(text=examples.without(version.text, going))
    return len(going)


def _unquote(project: Project, documents: Sequence[int], passages: PassageIndex, unname: Callable[[str], str]) -> int:
    """Takes the lines that quote it out of every version of the guideline and the prompt, and out of comments."""
    lines = 0
    for place in free_text.places_in(project):
        for pk, text in list(place.outside(documents).values_list("pk", place.field)):
            rest = passages.without(text)
            if rest != text:
                lines += text.count("\n") - rest.count("\n") + (not rest)
                rest += "\n\n{format}" if "{format}" in text and "{format}" not in rest else ""
            if (rest := unname(rest)) != text:
                place.rows.filter(pk=pk).update(**{place.field: rest or ("" if place.may_be_empty else GONE)})
    for label in project.labels.all():
        kept = [list(map(unname, pair)) for pair in label.examples if not any(map(passages.are_in, pair))]
        lines += len(label.examples) - len(kept)
        project.labels.filter(pk=label.pk).update(examples=kept)
    return lines


def _unquote_models(project: Project, unquote: Callable[[str], str]) -> None:
    """A trained model has a copy of the labels' definitions and examples, whatever it learned from."""
    for training in Training.objects.filter(job__project=project):
        if (path := training.folder / TASK_FILE).is_file():
            task = read_json(path)
            labels = [
                {key: with_strings(value, unquote) if key in LABEL_TEXTS else value for key, value in label.items()}
                for label in task["scheme"]["labels"]
            ]
            for label in labels:
                label["examples"] = [example for example in label["examples"] if all(strings_in(example))]
            if labels != task["scheme"]["labels"]:
                write_json(scratch := path.with_suffix(".new"), task | {"scheme": task["scheme"] | {"labels": labels}})
                scratch.replace(path)


def _unquote_columns(project: Project, documents: Sequence[int], passages: PassageIndex) -> None:
    """The contexts and other columns that the project's other sentences were imported with."""
    others = Sentence.unfiltered.filter(document__project=project).exclude(document__in=documents)
    found = others.values_list("pk", "given").iterator(BATCH_SIZE)
    for pk, given in [(pk, given) for pk, given in found if any(map(passages.are_in, strings_in(given)))]:
        if passages.are_in(given.get("context", "")):
            del given["context"]
        others.filter(pk=pk).update(given=with_strings(given, lambda cell: GONE if passages.are_in(cell) else cell))


def _forget_waiting(project: Project, passages: PassageIndex) -> None:
    """What is on its way in: uploads that wait for a preview, videos, and imports that have not ended."""
    Upload.objects.filter(project=project).delete()
    for video in project.videos.filter(document=None):
        if passages.are_in("".join(video.lines.order_by("start_ms").values_list("text", flat=True))):
            video_job.discard(video)
    for batch in Batch.objects.filter(project=project, published=False):
        if any(map(passages.are_in, list(_speech(batch.documents.values_list("pk", flat=True))))):
            storing.discard(batch)


def _forget_logs(project: Project, documents: Sequence[int], passages: PassageIndex) -> None:
    """Replies that wait to be stored, the prompts of trials, and reasons that quote a reply."""
    calls = Call.objects.filter(project=project)
    calls.filter(sentence__document__in=documents).update(reply="", failure="", digest="")
    calls.filter(sentence=None).exclude(reply="").update(reply="", digest="")
    reasons = (
        (calls, "failure"),
        (Job.objects.filter(project=project), "reason"),
        (SentenceState.unfiltered.filter(project=project), "draft_failure"),
        (TrialAnswer.objects.filter(job__project=project), "failure"),
    )
    for rows, name in reasons:
        quoting = [pk for pk, text in rows.exclude(**{name: ""}).values_list("pk", name) if passages.are_in(text)]
        for ids in in_batches(quoting):
            rows.filter(pk__in=ids).update(**{name: GONE})
    replies = [pk for pk, reply in calls.exclude(reply="").values_list("pk", "reply") if passages.are_in(reply)]
    calls.filter(pk__in=replies).update(reply="", digest="")
    trials = TrialAnswer.objects.filter(job__project=project)
    sent = [
        pk for pk, messages in trials.values_list("pk", "messages") if any(map(passages.are_in, strings_in(messages)))
    ]
    trials.filter(pk__in=sent).update(messages=[])
