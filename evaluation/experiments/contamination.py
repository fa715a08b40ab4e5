"""Keeps a drafter that was trained here from being tested on what it learned."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.text.records import TRAIN
from evaluation.experiments.split_sentences import SplitSentence
from evaluation.experiments.system_inputs import HELD_OUT, SystemInputs
from evaluation.models import Training
from evaluation.training.preparation import SeenSentences, fingerprint
from llm_jobs.drafters.config import DrafterConfig

# A document is taken for a copy of a learned one if over half of its tested texts were learned, and at least so many.
MIN_TEXTS_OF_A_COPY = 3


class Contamination(NamedTuple):
    """The numbers of test sentences that are allowed, but noted under the results."""

    learned_texts: int
    in_learned_documents: int


def measure(config: DrafterConfig, tested: Sequence[SplitSentence], inputs: SystemInputs) -> Contamination:
    """Refuses if the drafter was trained on a tested document."""
    folder = Path(config.folder)
    seen = SeenSentences.load(folder)
    learned_ids = set(seen.sentences)
    learned_texts = set(seen.texts)
    learned_documents = set(Training.objects.get(pk=int(folder.name)).documents)
    tested_counts = Counter(entry.document_index for entry in tested)
    learned_counts = Counter(
        entry.document_index for entry in tested if fingerprint(entry.sentence.spoken) in learned_texts
    )
    in_learned_documents = 0
    for document_index, tested_count in tested_counts.items():
        document = inputs.documents[document_index]
        if document.pk in learned_documents:
            # A document that the release itself divides is fair, as long as the model kept to its train part.
            unfair = not any(sentence.split == TRAIN for sentence in document.sentences)
            if not document.standalone:
                in_learned_documents += tested_count
        else:
            learned_count = learned_counts[document_index]
            unfair = learned_count >= MIN_TEXTS_OF_A_COPY and learned_count > tested_count / 2
        if unfair or any(sentence.pk in learned_ids for sentence in document.sentences if sentence.split in HELD_OUT):
            raise Refusal(
                _(
                    "{name} was trained on “{document}”, which is tested here. Train again on this split.",
                    name=config.name,
                    document=document.name,
                )
            )
    return Contamination(learned_counts.total(), in_learned_documents)
