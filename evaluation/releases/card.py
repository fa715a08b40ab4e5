"""The dataset card: a README that Hugging Face reads, written from the data."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.utils import translation

from annotation import gate
from annotation.models import Annotation, Kind, Status
from corpus.projects import guidelines
from corpus.text.records import DEV
from evaluation.agreement import measures, ratings
from evaluation.display.tables import Cell, Table, as_markdown, decimal, percent
from evaluation.models import Release
from evaluation.releases import features, reports
from evaluation.releases.writers import BySplit, Loadable, Writer
from evaluation.statistics.corpus_statistics import Statistics

OUTCOMES = {"accepted": "Untouched", "relabelled": "Labels corrected", "rewritten": "Rewrite corrected"}


@dataclass(frozen=True, slots=True)
class Card:
    front_matter: dict[str, Any]
    body: str

    def text(self, release: Release) -> str:
        title = f"{release.project.name} {release.name}"
        # JSON is YAML, and quotes whatever a name holds.
        head = "".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}\n"
            for key, value in ({"pretty_name": title} | self.front_matter).items()
        )
        made = f"Spoken Chinese with its written form, made with Chengwen on {release.created_at:%Y-%m-%d}."
        return f"---\n{head}---\n\n# {as_markdown(title)}\n\n{made}\n\n{self.body}"


def write(release: Release, statistics: Statistics, writers: Mapping[str, Writer]) -> Card:
    with translation.override("en"):
        sections = {
            "Size": _size(release, statistics),
            "Files": _files(writers),
            "Splits": _splits(release),
            "Labels": _labels(statistics),
            "Process": _process(release),
            "Drafters": _drafters(release),
            "Agreement": _agreement(release),
            "Personal data, consent and licence": _privacy(release, statistics),
        }
        body = "\n".join(
            f"## {title}\n\n" + "\n".join(f"{part.rstrip()}\n" for part in parts) for title, parts in sections.items()
        )
    return Card({"language": ["zh"], "task_categories": ["text-generation"], **_configs(writers)}, body)


def _configs(writers: Mapping[str, Writer]) -> dict[str, Any]:
    configs: list[dict[str, Any]] = []
    info = []
    for name, writer in writers.items():
        if isinstance(writer, Loadable) and writer.shape:
            files = [file for file, records in writer.counts.items() if records]
            splits = (
                {file.split(".")[0]: [file] for file in files} if isinstance(writer, BySplit) else {"corpus": files}
            )
            listed = [{"split": "validation" if split == DEV else split, "path": own} for split, own in splits.items()]
            configs.append({"config_name": name, "data_files": listed} | ({} if configs else {"default": True}))
            info.append({"config_name": name, "features": features.declared(writer.shape)})
    return {"configs": configs, "dataset_info": info}


def _size(release: Release, statistics: Statistics) -> Iterator[str]:
    yield f"{statistics.all.counts['sentences']:,} sentences from {len(statistics.documents):,} documents."
    yield statistics.of_sentences().markdown
    if left_out := reports.left_out(release):
        yield "Left out: " + "; ".join(f"{count:,} {reason}" for reason, count in left_out) + "."
    if any(facts.about.age or facts.about.gender or facts.about.region for facts, _size, _time in statistics.documents):
        yield statistics.of_speakers().markdown


def _files(writers: Mapping[str, Writer]) -> Iterator[str]:
    rows = [
        (
            str(writer.title),
            ", ".join(writer.counts) if len(writer.counts) <= 3 else f"{len(writer.counts):,} files",
            writer.counts.total(),
        )
        for writer in writers.values()
    ]
    yield Table("", "", ("Format", "Files", "Records"), rows).markdown
    yield "`datasets.load_dataset(FOLDER)` loads the first JSON format, and `sha256sum -c SHA256SUMS` checks the files."
    yield (
        "A record's context is the two sentences before it (their rewrites, where those are final), the "
        "sentence, and the two after it as spoken. Offsets count Unicode code points, and a span's end is "
        "exclusive."
    )


def _splits(release: Release) -> Iterator[str]:
    options, report = release.options, release.report
    if report["sides_given"] < sum(report["records"].values()):
        yield (
            f"Split {options['ratio']} by {'sentence' if options['by_sentence'] else 'document'}, with seed "
            f"{options['seed']}."
        )
    yield from (as_markdown(finding) for _clean, finding in reports.leaks(release))
    yield "The check ignores punctuation, and stock phrases of under six different characters."
    yield from map(as_markdown, reports.warnings(release))


def _labels(statistics: Statistics) -> Iterator[str]:
    scheme = statistics.scheme
    yield f"The {as_markdown(scheme.name)} scheme, on {'spans' if scheme.on_spans else 'whole sentences'}."
    yield "\n".join(
        f"- **{as_markdown(label.code)}**: "
        + as_markdown(f"{label.name_en} ({label.name_zh}). {label.definition_en or label.definition_zh}")
        for label in statistics.labels
    )


def _process(release: Release) -> Iterator[str]:
    finals = gate.sentences(release.project).filter(status=Status.FINAL)
    reviews = Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind=Kind.REVIEW, pk__gt=OuterRef("since"))
    with_draft = reviews.filter(Q(draft_seen=True) | Q(shown_draft__isnull=False))
    counts = finals.aggregate(
        all=Count("pk"),
        twice=Count("pk", filter=Q(passes__gt=1)),
        unseen=Count("pk", filter=Q(~Exists(with_draft), blind=True)),
        checked=Count("pk", filter=Q(second_round=True)),
        ruled=Count("pk", filter=Q(final__kind=Kind.RULING, final__author__isnull=False)),
        imported=Count("pk", filter=Q(final__author__isnull=True)),
    )
    judged = Annotation.unfiltered.filter(
        sentence__in=finals.values("pk"), kind__in=[Kind.REVIEW, Kind.SECOND_ROUND, Kind.RULING]
    )
    people = judged.exclude(author=None).values("author").distinct().count()
    names = {
        "twice": "Reviewed by two or more people",
        "unseen": "Reviewed without a draft on screen, in a blind run",
        "checked": "Checked in a second round",
        "ruled": "Decided by a senior's ruling",
        "imported": "Imported as final, and not reviewed in this project",
    }
    yield (
        f"Accounts that reviewed: {people}. Version of the guideline: "
        f"{guidelines.version(release.project) or 'none written'}."
    )
    yield Table(
        "",
        "",
        ("Finals", "Count", "Share"),
        [(name, counts[key], percent(counts[key], counts["all"])) for key, name in names.items()],
    ).markdown


def _drafters(release: Release) -> Iterator[str]:
    counts = Counter({(drafter, outcome): number for drafter, outcome, number in release.report["origins"]})
    untouched = sum(number for (_drafter, outcome), number in counts.items() if outcome == "accepted")
    yield (
        f"Finals that are untouched drafts: {untouched:,} of {counts.total():,} "
        f"({percent(untouched, counts.total()) or '0%'})."
    )
    if drafters := sorted({drafter for drafter, _outcome in counts} - {""}):
        rows = [(drafter, *(counts[drafter, outcome] for outcome in OUTCOMES)) for drafter in drafters]
        yield Table("", "", ("Drafter", *OUTCOMES.values()), rows).markdown
        yield "References that began as a system's drafts favour that system in a comparison."


def _agreement(release: Release) -> Iterator[str]:
    report = measures.headline(ratings.items_of(release.project), release.project.scheme)
    if not report["n"]:
        yield "Not measured: no sentence has two independent reviews."
        return
    figures = [
        ("Label sets: Krippendorff's α (MASI)", report["labels"], "alpha"),
        ("Rewrites: F1 of the edits made", report["rewrites"], "edit_f1"),
    ]
    figures += [("Spans: F1, exact", report["spans"], "exact_f1")] if report["spans"] else []
    rows: list[list[Cell]] = [
        [
            title,
            decimal(own[key], 3),
            " – ".join(f"{edge:.3f}" for edge in own[f"{key}_interval"] or ()) or None,
            own[f"{key}_n"],
        ]
        for title, own, key in figures
    ]
    yield Table("", "", ("Between independent reviews", "Value", "95% interval", "Sentences"), rows).markdown


def _privacy(release: Release, statistics: Statistics) -> Iterator[str]:
    yield reports.personal_data(release) + (
        " Reviewers have their usernames." if release.options["real_names"] else " Reviewers have pseudonyms."
    )
    abouts = [facts.about for facts, _size, _time in statistics.documents]
    yield f"Documents with recorded consent: {sum(about.consent == 'given' for about in abouts):,} of {len(abouts):,}."
    licences = Counter(about.licence or "None recorded" for about in abouts)
    yield Table("", "", ("Licence", "Documents"), licences.most_common()).markdown
