"""What a release replaces by default in real transcripts: python -m benchmarks.personal_data DATA [--list]

For each corpus it prints the share of sentences whose spoken text or rewrite changes, and the number of hints, which
are the distinct values that would wait for a lead's decision. --list prints both, to be judged. Then it times
text that is made to be slow, at two lengths.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from timeit import timeit

from corpus import formats
from corpus.formats.transcript import Shape
from corpus.pii import mentions
from corpus.pii.redaction import Redactor
from corpus.text.history_schema import DocumentInfo
from corpus.text.records import Identifier, Record
from corpus.text.segmentation import segment

# The rules were shaped on the first four, and one rule on the last. The other two are held out.
CORPORA = {
    "CS2W train": "cs2w/train.jsonl",
    "podcast-srt": "podcast-srt/*.srt",
    "bilibili-json": "bilibili-json/*.json",
    "elderly-srt, odd": "elderly-srt/*[13579].srt",
    "CS2W val": "cs2w/val.jsonl",
    "seniortalk": "seniortalk/dev/text",
    "elderly-srt, even": "elderly-srt/*[02468].srt",
}
# Each, repeated, keeps one of the rules looking for more.
HOSTILE_UNITS = (
    *("1", "1，", "六，", "138对", "电话138不对", "三个八", "呃"),
    *("路", "区", "1号", "幸福路1号", "我叫", "姓王", "a@", "a at ", "a "),
)
HOSTILE_LENGTHS = (5_000, 20_000)


@dataclass
class Result:
    sentences: int = 0
    changed: list[tuple[str, str]] = field(default_factory=list)  # the spoken text, before and after
    hints: Counter[str] = field(default_factory=Counter)

    @property
    def share(self) -> float:
        return len(self.changed) / self.sentences


def documents(path: Path) -> Iterator[tuple[DocumentInfo, list[Record]]]:
    transcript = formats.read(path.name, path.read_bytes())
    by_document: dict[Identifier | None, list[Record]] = defaultdict(list)
    for record in transcript.records:
        by_document[record.document].append(record)
    facts = DocumentInfo(path.name, standalone=transcript.shape is Shape.STANDALONE)
    for records in by_document.values():
        yield facts, segment(records) if transcript.shape is Shape.LINES else records


def measure(data: Path, corpus: str) -> Result:
    """The corpus is one project, so what one of its documents gives evidence for is replaced in all."""
    paths = [path for path in sorted(data.glob(CORPORA[corpus])) if path.stat().st_size]
    project = [document for path in paths for document in documents(path)]
    evidence: dict[str, str] = {}
    for facts, records in project:
        texts = [record.spoken_text for record in records]
        speakers = [record.speaker for record in records]
        evidence |= mentions.certain_values(texts, speakers, facts.standalone)
    redactor = Redactor(evidence, (), {})
    result = Result()
    for facts, records in project:
        result.sentences += len(records)
        result.hints.update(hint for hint in _hints(records) if hint not in evidence)
        _facts, redacted = redactor.document(facts, records)
        for before, after in zip(records, redacted, strict=True):
            if _texts(before) != _texts(after):
                result.changed.append((before.spoken_text, after.spoken_text))
    return result


def _texts(record: Record) -> list[str]:
    return [record.spoken_text, record.answer.written_text] if record.answer else [record.spoken_text]


def _hints(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        for text in _texts(record):
            candidates = [*mentions.numbers(text), *mentions.likely(text)]
            yield from (mention.value for mention in candidates if not mention.certain)


def search_hostile_text(unit: str, length: int) -> None:
    text = unit * (length // len(unit)) + "@a.cn"
    Redactor({"幸福路#号": "address", "王秀兰": "name"}, (), {}).document(DocumentInfo("a"), [Record(text)])
    mentions.likely(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    for corpus in CORPORA:
        result = measure(arguments.data, corpus)
        changed = f"{len(result.changed)} of {result.sentences:,} sentences change ({result.share:.2%})"
        print(f"{corpus}: {changed}, {len(result.hints)} hints")
        if arguments.list:
            for before, after in result.changed:
                print(f"  {before} → {after}")
            print("  hints:", *result.hints)
    for unit in HOSTILE_UNITS:
        times = [f"{timeit(partial(search_hostile_text, unit, length), number=1):.3f} s" for length in HOSTILE_LENGTHS]
        print(f"{unit!r} repeated to {HOSTILE_LENGTHS} characters:", *times)


if __name__ == "__main__":
    main()
