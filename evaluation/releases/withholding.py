"""A release never changes, so once the gate withholds something that it holds, all of it is withheld."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from annotation import gate
from corpus.base.errors import Withheld
from corpus.base.i18n import _
from corpus.formats.datasets.json_values import strings_in
from corpus.models import Document, User
from corpus.text.passage_index import PassageIndex
from evaluation.models import Release
from evaluation.models.releases import CARD_FILES, FROZEN_FILE
from evaluation.releases import frozen
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers import FORMATS


def reason(release: Release, on_a_page: bool = False) -> str:
    """Why the release is no longer handed out; empty if it is. `on_a_page` also stands for the API."""
    return reasons([release], on_a_page)[0]


def reasons(releases: Sequence[Release], on_a_page: bool = False) -> list[str]:
    """For several releases of one project, in a few queries for them all."""
    if not releases:
        return []
    project = releases[0].project
    stamp, _personal_stamp = gate.reload_stamps(project)
    withdrawn = set(gate.withdrawn_documents(project).values_list("pk", flat=True))
    sensitive_since = cache(partial(gate.documents_sensitive_since, project))
    since_the_oldest = sensitive_since(min(release.created_at for release in releases))
    found = []
    for release in releases:
        sensitive = sensitive_since(release.created_at) if since_the_oldest else set()
        found.append(_reason(release, stamp, sensitive, withdrawn, on_a_page))
    return found


def _reason(release: Release, stamp: str, sensitive: set[int], withdrawn: set[int], on_a_page: bool) -> str:
    """`sensitive` are the documents with a sentence that was marked so after the release."""
    document_ids = documents_held(release)
    if release.erased:
        return _("Its files were deleted, because they quoted a document that has been erased.")
    if document_ids & sensitive:
        return _(
            "This release is withheld, because it may quote a sentence that has since been marked sensitive. "
            "Make a new one."
        )
    if document_ids & withdrawn:
        return _(
            "This release is withheld, because it contains a document whose consent has been withdrawn. Make a new one."
        )
    if stamp != release.withheld_stamp and _quotes_what_is_withheld(release, stamp):
        return _(
            "This release is withheld, because its prompt, labels or imported columns quote text that has since been "
            "withheld. Make a new one."
        )
    if on_a_page and release.report["hidden"] and not ReleaseOptions.from_json(release.options).hide_peers:
        return _(
            "It contains reviews that were still hidden from other reviewers, so it can only be exported from the "
            "command line."
        )
    return ""


def documents_held(release: Release) -> set[int]:
    """The ids of those that it quotes. Its clips are also the sound of their transcripts' other versions."""
    document_ids = set(release.documents)
    if not release.options.get("clips"):
        return document_ids
    transcript_by_id = dict(Document.objects.of(release.project).exclude(transcript="").values_list("pk", "transcript"))
    transcripts = {transcript_by_id.get(pk) for pk in document_ids}
    return document_ids | {pk for pk, transcript in transcript_by_id.items() if transcript in transcripts}


def require_not_withheld(release: Release, on_a_page: bool = False) -> None:
    if message := reason(release, on_a_page):
        raise Withheld(message)


def note_download(release: Release, user: User) -> None:
    """The full format has the drafts, so this person's later reviews are no longer blind."""
    if "full" in release.options["formats"]:
        gate.note_drafts_seen(user, gate.sentences(release.project))


@lru_cache(maxsize=256)
def _quotes_what_is_withheld(release: Release, _stamp: str) -> bool:
    """The stamp is part of the cache's key."""
    return quotes(release, gate.withheld_passages(release.project))


def quotes(release: Release, passages: PassageIndex) -> bool:
    """Whether it quotes them in its free text, which may come from documents that it does not hold."""
    return bool(passages) and any(passages.are_in(text, spoken) for text, spoken in _free_text(release))


def _free_text(release: Release) -> Iterator[tuple[str, str]]:
    """Each text, with the spoken sentence that it is about, if any."""
    for file in release.files:
        path = release.folder / file["name"]
        if not path.is_file():
            continue
        if file["name"] in CARD_FILES.values():
            yield path.read_text("utf-8", "replace"), ""
        elif "format" in file:
            yield FORMATS[file["format"]].free_text_in(path), ""
    has_columns = any(FORMATS[name].writes_imported_columns for name in release.options["formats"])
    if has_columns and (release.folder / FROZEN_FILE).is_file():
        for document in frozen.iterate(release):
            for sentence in document.sentences:
                for text in strings_in(sentence.extra):
                    yield text, sentence.spoken
