"""The dataset card, written from the data: a README in English that Hugging Face reads, and the same in Chinese."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils import translation

from corpus.base.i18n import _
from corpus.formats.containers import CLIP_CHECKSUMS, CLIPS_FOLDER
from corpus.projects.label_names import in_chinese
from corpus.text.history_schema import DocumentMetadata
from corpus.text.records import DEV
from corpus.text.splits import split_name
from evaluation.display.tables import Cell, Table, as_markdown, decimal, percent
from evaluation.models import Release
from evaluation.models.releases import CARD_FILE, CARD_FILES
from evaluation.releases import card_facts, features, reports
from evaluation.releases.card_facts import ReviewFacts
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.writers.base import JsonWriter, SplitWriter, Writer
from evaluation.releases.writing import Written
from evaluation.statistics import recognition
from evaluation.statistics.corpus_statistics import CorpusStatistics

MAX_FILES_NAMED = 3


@dataclass(frozen=True, slots=True)
class DatasetCard:
    """Without the release's name and date, so that it can be compared with the card of an earlier release."""

    front_matter: dict[str, Any]
    bodies: dict[str, str]  # by language

    def files(self, release: Release) -> dict[str, str]:
        """Each file's text, by its name."""
        title = f"{release.project.name} {release.name}"
        texts = {}
        for language, body in self.bodies.items():
            with translation.override(language):
                date = f"{release.created_at:%Y-%m-%d}"
                summary = _("Spoken Chinese with its written form, made with Chengwen on {date}.", date=date)
            texts[CARD_FILES[language]] = f"# {as_markdown(title)}\n\n{summary}\n\n{body}"
        front_matter = {"pretty_name": title} | self.front_matter
        # JSON is YAML, and quotes whatever a name holds.
        yaml = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front_matter.items())
        texts[CARD_FILE] = f"---\n{yaml}---\n\n{texts[CARD_FILE]}"
        return texts


def write(release: Release, written: Written) -> DatasetCard:
    facts = card_facts.read(release.project, ReleaseOptions.from_json(release.options).subject_only)
    bodies = {}
    for language in CARD_FILES:
        with translation.override(language):
            bodies[language] = _body(release, written, facts)
    return DatasetCard(_front_matter(written.writers), bodies)


def _body(release: Release, written: Written, facts: ReviewFacts) -> str:
    statistics, writers, documents = written
    sections = [
        _section(_("Size"), _size(release, statistics)),
        _section(_("Files"), _files(writers)),
        _section(_("Clips"), _clips(release)),
        _section(_("Splits"), _splits(release)),
        _section(_("Labels"), _labels(statistics)),
        _section(_("Transcription"), _transcription(release, documents)),
        _section(_("Process"), _process(facts)),
        _section(_("Drafters"), _drafters(release)),
        _section(_("Agreement"), _agreement(facts.agreement)),
        _section(_("Personal data, consent and licence"), _privacy(release, statistics)),
    ]
    return "\n".join(filter(None, sections))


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
        if isinstance(writer, JsonWriter) and (shape := writer.shape_finder.shape()):
            config: dict[str, Any] = {"config_name": name, "data_files": _data_files(writer)}
            if not configs:
                config["default"] = True
            configs.append(config)
            dataset_info.append({"config_name": name, "features": features.declare(shape)})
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
    yield _(
        "{sentences:,} sentences from {documents:,} documents.",
        sentences=statistics.total.sentences,
        documents=len(statistics.documents),
    )
    if several := release.report["several_references"]:
        yield _(
            "Sentences with several references, all of which a senior found acceptable: {n:,}. The full, CSV, "
            "Excel and M2 formats hold them all, and the other formats the first.",
            n=several,
        )
    if speakers := reports.speakers(release):
        yield speakers
    yield statistics.sentences_table().markdown
    if left_out := reports.left_out(release):
        counts = (_("{n:,} {reason}", n=count, reason=reason) for reason, count in left_out)
        yield _("Left out: {counts}.", counts=("；" if in_chinese() else "; ").join(counts))
    if release.report["left_out"].get("unsampled"):
        yield _("Only a sample was reviewed. It was drawn at random, and also holds what people had worked on before.")
    if any(metadata.age or metadata.gender or metadata.region for metadata in statistics.metadata):
        yield statistics.speakers_table().markdown


def _files(writers: Mapping[str, Writer]) -> Iterator[str]:
    rows: list[list[Cell]] = []
    for writer in writers.values():
        counts = writer.record_counts
        files = ", ".join(counts) if len(counts) <= MAX_FILES_NAMED else _("{n:,} files", n=len(counts))
        rows.append([str(writer.title), files, counts.total()])
    yield _table([_("Format"), _("Files"), _("Records")], rows)
    yield _(
        "`datasets.load_dataset(FOLDER)` loads the first JSON format, and `sha256sum -c SHA256SUMS` checks the files."
    )
    yield _(
        "A record's context is the two sentences before it (their rewrites, where those are final), the "
        "sentence, and the two after it as spoken. Offsets count Unicode code points, and a span's end is "
        "exclusive."
    )
    yield _("`README.zh.md` is this card in Chinese.")


def _clips(release: Release) -> Iterator[str]:
    if not (summary := reports.clips(release)):
        return
    yield summary
    if left_out := reports.without_clips(release):
        yield _table([_("Why a record has no clip"), _("Records")], left_out)
    yield _(
        '`datasets.load_dataset("FOLDER/{folder}")` loads the clips, and `sha256sum -c {checksums}` checks '
        "them. Each is a mono WAV file at 16 kHz, cut at its sentence's times. Its `record` is the index of that "
        "sentence in its split. The clips were chosen by the transcript, so they may hold speech that it lacks.",
        folder=CLIPS_FOLDER,
        checksums=CLIP_CHECKSUMS,
    )


def _transcription(release: Release, documents: Mapping[int, DocumentMetadata]) -> Iterator[str]:
    recognised = sum(bool(about.recogniser) for about in documents.values())
    proofread = sum(about.proofread for about in documents.values())
    if not (recognised or proofread):
        return
    yield _(
        "Documents whose text a speech recogniser made: {recognised:,} of {total:,}. Documents that a person "
        "has proofread against the recording: {proofread:,} of {total:,}.",
        recognised=recognised,
        proofread=proofread,
        total=len(documents),
    )
    for table in recognition.tables(release.project, documents):
        yield f"### {table.title}"
        yield table.markdown
        yield table.note


def _splits(release: Release) -> Iterator[str]:
    if not reports.has_only_imported_splits(release):
        ratio = release.options["ratio"]
        seed = release.options["seed"]
        if ReleaseOptions.from_json(release.options).by_sentence:
            yield _("Asked for: {ratio} by sentence, with seed {seed}. It came out as follows.", ratio=ratio, seed=seed)
        else:
            yield _("Asked for: {ratio} by document, with seed {seed}. It came out as follows.", ratio=ratio, seed=seed)
    yield from _split_outcome(release)
    for leak in reports.leaks(release):
        yield as_markdown(leak.message)
    yield _("The leak check ignores punctuation, and stock phrases with fewer than six distinct characters.")
    yield from map(as_markdown, reports.warnings(release))


def _split_outcome(release: Release) -> Iterator[str]:
    outcomes = reports.splits(release)
    sentence_count = sum(outcome.sentences for outcome in outcomes)
    document_count = release.report["documents"]["all"]
    rows = [
        (
            split_name(outcome.split),
            None if outcome.asked is None else percent(outcome.asked, 1),
            outcome.sentences,
            percent(outcome.sentences, sentence_count),
            outcome.documents,
            percent(outcome.documents or 0, document_count),
        )
        for outcome in outcomes
    ]
    header = [
        "",
        _("Share asked for"),
        _("Sentences"),
        _("Share of sentences"),
        _("Documents"),
        _("Share of documents"),
    ]
    yield _table(header, [*rows, (_("Total"), None, sentence_count, None, document_count, None)])
    if sum(outcome.documents or 0 for outcome in outcomes) > document_count:
        yield _("A document with sentences in several splits counts in each of them, and once in the total.")


def _labels(statistics: CorpusStatistics) -> Iterator[str]:
    scheme = statistics.scheme
    if scheme.on_spans:
        yield _("The {name} scheme, on spans.", name=as_markdown(scheme.name))
    else:
        yield _("The {name} scheme, on whole sentences.", name=as_markdown(scheme.name))
    lines = []
    for label in statistics.labels:
        if in_chinese():
            description = f"：{label.name_zh}（{label.name_en}）。{label.definition_zh or label.definition_en}"
        else:
            description = f": {label.name_en} ({label.name_zh}). {label.definition_en or label.definition_zh}"
        lines.append(f"- **{as_markdown(label.code)}**{as_markdown(description)}")
    yield "\n".join(lines)


def _process(facts: ReviewFacts) -> Iterator[str]:
    titles = {
        "overlapped": _("Reviewed by two or more people"),
        "without_draft": _("Reviewed without a draft on screen, in a blind run"),
        "repeated": _("Began from the reviewer's own answer to the same words, and counted for no drafter"),
        "with_second_round": _("Checked in a second round"),
        "ruled": _("Decided by a senior's ruling"),
        "settled": _("Settled by rule, without a senior"),
        "imported": _("Imported as final, and not reviewed in this project"),
        "in_bulk": _("Changed afterwards by a lead, many at once, and not reviewed again"),
    }
    unwritten = _("Chengwen's starter, unchanged") if facts.has_guideline else _("none written")
    yield _(
        "Accounts that reviewed: {n}. Version of the guideline: {version}.",
        n=facts.reviewer_count,
        version=facts.guideline_version or unwritten,
    )
    counts = facts.finals
    rows = [(title, counts[key], percent(counts[key], counts["total"])) for key, title in titles.items()]
    yield _table([_("Finals"), _("Count"), _("Share")], rows)
    if facts.settled_sample:
        ruled, overruled = facts.settled_sample
        yield _(
            "The rule takes one of the reviews where their labels agree, no automatic check speaks, and their rewrites "
            "differ only in punctuation or in listed synonyms. Seniors ruled on a sample of {ruled:,} such "
            "sentences, and overruled it in {overruled:,}.",
            ruled=ruled,
            overruled=overruled,
        )


def _drafters(release: Release) -> Iterator[str]:
    counts = Counter({(drafter, outcome): count for drafter, outcome, count in release.report["origins"]})
    untouched = sum(count for (_drafter, outcome), count in counts.items() if outcome == "accepted")
    yield _(
        "Finals that are untouched drafts: {n:,} of {total:,} ({share}).",
        n=untouched,
        total=counts.total(),
        share=percent(untouched, counts.total()) or "0%",
    )
    if drafters := sorted({drafter for drafter, _outcome in counts if drafter}):
        titles = {"accepted": _("Untouched"), "relabelled": _("Labels corrected"), "rewritten": _("Rewrite corrected")}
        rows = [(drafter, *(counts[drafter, outcome] for outcome in titles)) for drafter in drafters]
        yield _table([_("Drafter"), *titles.values()], rows)
        yield _("References that began as a system's drafts favour that system in a comparison.")


def _agreement(report: dict[str, Any]) -> Iterator[str]:
    if not report["n"]:
        yield _("Not measured: no sentence has two independent reviews.")
        return
    rows = [
        _agreement_row(_("Label sets: Krippendorff's α (MASI)"), report["labels"], "alpha"),
        _agreement_row(_("Rewrites: F1 of the edits made"), report["rewrites"], "edit_f1"),
    ]
    if report["spans"]:
        rows.append(_agreement_row(_("Spans: F1, exact"), report["spans"], "exact_f1"))
    header = [_("Between independent reviews"), _("Value"), _("{level} interval", level="95%"), _("Sentences")]
    yield _table(header, rows)


def _agreement_row(title: str, fields: dict[str, Any], name: str) -> list[Cell]:
    interval = None
    if fields[f"{name}_interval"]:
        low, high = fields[f"{name}_interval"]
        interval = f"{low:.3f} – {high:.3f}"
    return [title, decimal(fields[name], 3), interval, fields[f"{name}_n"]]


def _privacy(release: Release, statistics: CorpusStatistics) -> Iterator[str]:
    real_names = ReleaseOptions.from_json(release.options).real_names
    reviewers = _("Reviewers are identified by their usernames.") if real_names else _("Reviewers have pseudonyms.")
    yield ("" if in_chinese() else " ").join([reports.personal_data(release), reviewers])
    with_consent = sum(metadata.consent == "given" for metadata in statistics.metadata)
    yield _("Documents with recorded consent: {n:,} of {total:,}.", n=with_consent, total=len(statistics.documents))
    licences = Counter(metadata.licence or _("None recorded") for metadata in statistics.metadata)
    yield _table([_("Licence"), _("Documents")], licences.most_common())
