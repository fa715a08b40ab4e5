"""The dataset card: a README that Hugging Face reads, written from the data. It is always in English."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.utils import translation

from annotation import gate
from annotation.documents.context_speakers import NOT_THE_SUBJECT
from annotation.models import SETTLED_BY_RULE, Annotation, Kind, Status
from annotation.models.work import of_judged_final
from annotation.reviewing import settlements
from corpus.formats.containers import CLIP_CHECKSUMS, CLIPS_FOLDER
from corpus.projects import guidelines
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import DEV
from evaluation.agreement import measures, ratings
from evaluation.display.tables import Cell, Table, as_markdown, decimal, percent
from evaluation.models import Release
from evaluation.releases import features, reports
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers.base import JsonWriter, SplitWriter, Writer
from evaluation.releases.writing import Written
from evaluation.statistics import recognition
from evaluation.statistics.corpus_statistics import CorpusStatistics

OUTCOME_TITLES = {"accepted": "Untouched", "relabelled": "Labels corrected", "rewritten": "Rewrite corrected"}
MAX_FILES_NAMED = 3


@dataclass(frozen=True, slots=True)
class DatasetCard:
    """Without the release's name and date, so that it can be compared with the card of an earlier release."""

    front_matter: dict[str, Any]
    body: str

    def text(self, release: Release) -> str:
        title = f"{release.project.name} {release.name}"
        front_matter = {"pretty_name": title} | self.front_matter
        # JSON is YAML, and quotes whatever a name holds.
        yaml = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front_matter.items())
        summary = f"Spoken Chinese with its written form, made with Chengwen on {release.created_at:%Y-%m-%d}."
        return f"---\n{yaml}---\n\n# {as_markdown(title)}\n\n{summary}\n\n{self.body}"


def write(release: Release, written: Written) -> DatasetCard:
    statistics, writers, documents = written
    with translation.override("en"):
        sections = [
            _section("Size", _size(release, statistics)),
            _section("Files", _files(writers)),
            _section("Clips", _clips(release)),
            _section("Splits", _splits(release)),
            _section("Labels", _labels(statistics)),
            _section("Transcription", _transcription(release, documents)),
            _section("Process", _process(release)),
            _section("Drafters", _drafters(release)),
            _section("Agreement", _agreement(release)),
            _section("Personal data, consent and licence", _privacy(release, statistics)),
        ]
    return DatasetCard(_front_matter(writers), "\n".join(filter(None, sections)))


def _section(title: str, paragraphs: Iterable[str]) -> str:
    """Empty if there are no paragraphs."""
    body = "\n".join(f"{paragraph.rstrip()}\n" for paragraph in paragraphs)
    return f"## {title}\n\n{body}" if body else ""


def _table(header: list[str], rows: Iterable[Iterable[Cell]]) -> str:
    return Table("", "", header, [list(row) for row in rows]).markdown


def _front_matter(writers: Mapping[str, Writer]) -> dict[str, Any]:
    """Each JSON format that has records is a config for `datasets`, and the first is the default."""
    configs: list[dict[str, Any]] = []
    dataset_info = []
    for name, writer in writers.items():
        if isinstance(writer, JsonWriter) and writer.shape:
            config: dict[str, Any] = {"config_name": name, "data_files": _data_files(writer)}
            if not configs:
                config["default"] = True
            configs.append(config)
            dataset_info.append({"config_name": name, "features": features.declare(writer.shape)})
    return {
        "language": ["zh"],
        "task_categories": ["text-generation"],
        "configs": configs,
        "dataset_info": dataset_info,
    }


def _data_files(writer: Writer) -> list[dict[str, Any]]:
    files = [name for name, record_count in writer.record_counts.items() if record_count]
    if not isinstance(writer, SplitWriter):
        return [{"split": "corpus", "path": files}]
    data_files = []
    for name in files:
        split = name.removesuffix(writer.suffix)
        data_files.append({"split": "validation" if split == DEV else split, "path": [name]})
    return data_files


def _size(release: Release, statistics: CorpusStatistics) -> Iterator[str]:
    yield f"{statistics.total.sentences:,} sentences from {len(statistics.documents):,} documents."
    if several := release.report["several_references"]:
        yield (
            f"Sentences with several references, all of which a senior found acceptable: {several:,}. The full, CSV, "
            "Excel and M2 formats hold them all, and the other formats the first."
        )
    if speakers := reports.speakers(release):
        yield speakers
    yield statistics.sentences_table().markdown
    if left_out := reports.left_out(release):
        yield "Left out: " + "; ".join(f"{count:,} {reason}" for reason, count in left_out) + "."
    if release.report["left_out"].get("unsampled"):
        yield "Only a sample was reviewed. It was drawn at random, and also holds what people had worked on before."
    if any(metadata.age or metadata.gender or metadata.region for metadata in statistics.metadata):
        yield statistics.speakers_table().markdown


def _files(writers: Mapping[str, Writer]) -> Iterator[str]:
    rows: list[list[Cell]] = []
    for writer in writers.values():
        counts = writer.record_counts
        files = ", ".join(counts) if len(counts) <= MAX_FILES_NAMED else f"{len(counts):,} files"
        rows.append([str(writer.title), files, counts.total()])
    yield _table(["Format", "Files", "Records"], rows)
    yield "`datasets.load_dataset(FOLDER)` loads the first JSON format, and `sha256sum -c SHA256SUMS` checks the files."
    yield (
        "A record's context is the two sentences before it (their rewrites, where those are final), the "
        "sentence, and the two after it as spoken. Offsets count Unicode code points, and a span's end is "
        "exclusive."
    )


def _clips(release: Release) -> Iterator[str]:
    if not (summary := reports.clips(release)):
        return
    yield summary
    if left_out := reports.without_clips(release):
        yield _table(["Why a record has no clip", "Records"], left_out)
    yield (
        f'`datasets.load_dataset("FOLDER/{CLIPS_FOLDER}")` loads the clips, and `sha256sum -c {CLIP_CHECKSUMS}` checks '
        "them. Each is a mono WAV file at 16 kHz, cut at its sentence's times. Its `record` is the index of that "
        "sentence in its split. The clips were chosen by the transcript, so they may hold speech that it lacks."
    )


def _transcription(release: Release, documents: Mapping[int, DocumentMetadata]) -> Iterator[str]:
    recognised = sum(bool(about.recogniser) for about in documents.values())
    proofread = sum(about.proofread for about in documents.values())
    if not (recognised or proofread):
        return
    yield (
        f"Documents whose text a speech recogniser made: {recognised:,} of {len(documents):,}. Documents that a person "
        f"has proofread against the recording: {proofread:,} of {len(documents):,}."
    )
    for table in recognition.tables(release.project, documents):
        yield f"### {table.title}"
        yield table.markdown
        yield table.note


def _splits(release: Release) -> Iterator[str]:
    all_imported_with_a_split = release.report["sides_given"] >= sum(release.report["records"].values())
    if not all_imported_with_a_split:
        unit = "sentence" if ReleaseOptions.from_json(release.options).by_sentence else "document"
        yield f"Split {release.options['ratio']} by {unit}, with seed {release.options['seed']}."
    for leak in reports.leaks(release):
        yield as_markdown(leak.message)
    yield "The leak check ignores punctuation, and stock phrases with fewer than six distinct characters."
    yield from map(as_markdown, reports.warnings(release))


def _labels(statistics: CorpusStatistics) -> Iterator[str]:
    scheme = statistics.scheme
    yield f"The {as_markdown(scheme.name)} scheme, on {'spans' if scheme.on_spans else 'whole sentences'}."
    lines = []
    for label in statistics.labels:
        description = f"{label.name_en} ({label.name_zh}). {label.definition_en or label.definition_zh}"
        lines.append(f"- **{as_markdown(label.code)}**: {as_markdown(description)}")
    yield "\n".join(lines)


def _process(release: Release) -> Iterator[str]:
    finals = gate.sentences(release.project).filter(status=Status.FINAL)
    if ReleaseOptions.from_json(release.options).subject_only:
        finals = finals.exclude(NOT_THE_SUBJECT)
    reviews = Annotation.unfiltered.filter(
        sentence=OuterRef("pk"), kind=Kind.REVIEW, pk__gt=OuterRef("set_aside_up_to")
    )
    reviews_with_draft = reviews.filter(Q(draft_seen=True) | Q(shown_draft__isnull=False))
    judged = finals.alias(
        judged_kind=of_judged_final("kind"),
        judged_by=of_judged_final("author"),
        is_repeated=of_judged_final("from_earlier_answer"),
    )
    counts = judged.aggregate(
        total=Count("pk"),
        overlapped=Count("pk", filter=Q(passes__gt=1)),
        without_draft=Count("pk", filter=Q(~Exists(reviews_with_draft), blind=True)),
        repeated=Count("pk", filter=Q(is_repeated=True)),
        with_second_round=Count("pk", filter=Q(second_round=True)),
        ruled=Count("pk", filter=Q(judged_kind=Kind.RULING, judged_by__isnull=False)),
        settled=Count("pk", filter=SETTLED_BY_RULE),
        imported=Count("pk", filter=Q(judged_by__isnull=True)),
        in_bulk=Count("pk", filter=Q(final__in_bulk=True)),
    )
    titles = {
        "overlapped": "Reviewed by two or more people",
        "without_draft": "Reviewed without a draft on screen, in a blind run",
        "repeated": "Began from the reviewer's own answer to the same words, and counted for no drafter",
        "with_second_round": "Checked in a second round",
        "ruled": "Decided by a senior's ruling",
        "settled": "Settled by rule, without a senior",
        "imported": "Imported as final, and not reviewed in this project",
        "in_bulk": "Changed afterwards by a lead, many at once, and not reviewed again",
    }
    annotations = Annotation.unfiltered.filter(
        sentence__in=finals.values("pk"), kind__in=[Kind.REVIEW, Kind.SECOND_ROUND, Kind.RULING], in_bulk=False
    )
    reviewer_count = annotations.exclude(author=None).values("author").distinct().count()
    guideline = guidelines.current(release.project)
    guideline_version = guideline.version or ("Chengwen's starter, unchanged" if guideline.text else "none written")
    yield f"Accounts that reviewed: {reviewer_count}. Version of the guideline: {guideline_version}."
    rows = [(title, counts[key], percent(counts[key], counts["total"])) for key, title in titles.items()]
    yield _table(["Finals", "Count", "Share"], rows)
    if counts["settled"]:
        sample = settlements.sample_result(release.project, finals)
        yield (
            "The rule takes one of the reviews where their labels agree, no automatic check speaks, and their rewrites "
            f"differ only in punctuation or in listed synonyms. Seniors ruled on a sample of {sample.ruled:,} such "
            f"sentences, and overruled it in {sample.overruled:,}."
        )


def _drafters(release: Release) -> Iterator[str]:
    counts = Counter({(drafter, outcome): count for drafter, outcome, count in release.report["origins"]})
    untouched = sum(count for (_drafter, outcome), count in counts.items() if outcome == "accepted")
    share = percent(untouched, counts.total()) or "0%"
    yield f"Finals that are untouched drafts: {untouched:,} of {counts.total():,} ({share})."
    if drafters := sorted({drafter for drafter, _outcome in counts if drafter}):
        rows = [(drafter, *(counts[drafter, outcome] for outcome in OUTCOME_TITLES)) for drafter in drafters]
        yield _table(["Drafter", *OUTCOME_TITLES.values()], rows)
        yield "References that began as a system's drafts favour that system in a comparison."


def _agreement(release: Release) -> Iterator[str]:
    items = ratings.items_of(release.project)
    if ReleaseOptions.from_json(release.options).subject_only:
        other_ids = set(gate.counted(release.project).filter(NOT_THE_SUBJECT).values_list("pk", flat=True))
        items = [item for item in items if item.id not in other_ids]
    report = measures.headline(items, release.project.scheme)
    if not report["n"]:
        yield "Not measured: no sentence has two independent reviews."
        return
    rows = [
        _agreement_row("Label sets: Krippendorff's α (MASI)", report["labels"], "alpha"),
        _agreement_row("Rewrites: F1 of the edits made", report["rewrites"], "edit_f1"),
    ]
    if report["spans"]:
        rows.append(_agreement_row("Spans: F1, exact", report["spans"], "exact_f1"))
    yield _table(["Between independent reviews", "Value", "95% interval", "Sentences"], rows)


def _agreement_row(title: str, fields: dict[str, Any], name: str) -> list[Cell]:
    interval = None
    if fields[f"{name}_interval"]:
        low, high = fields[f"{name}_interval"]
        interval = f"{low:.3f} – {high:.3f}"
    return [title, decimal(fields[name], 3), interval, fields[f"{name}_n"]]


def _privacy(release: Release, statistics: CorpusStatistics) -> Iterator[str]:
    real_names = ReleaseOptions.from_json(release.options).real_names
    reviewers = "Reviewers are identified by their usernames." if real_names else "Reviewers have pseudonyms."
    yield f"{reports.personal_data(release)} {reviewers}"
    with_consent = sum(metadata.consent == "given" for metadata in statistics.metadata)
    yield f"Documents with recorded consent: {with_consent:,} of {len(statistics.documents):,}."
    licences = Counter(metadata.licence or "None recorded" for metadata in statistics.metadata)
    yield _table(["Licence", "Documents"], licences.most_common())
