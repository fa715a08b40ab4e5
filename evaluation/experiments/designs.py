"""What an experiment is asked to do, and the systems that the papers' presets make of that."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext_lazy

from corpus.base.errors import Refusal
from corpus.base.i18n import _, excerpt
from corpus.text.context import DEFAULT_MODE, MODES
from corpus.text.records import DEV, TEST
from evaluation.models import System
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import SEQ2SEQ, DrafterConfig
from llm_jobs.text.prompts import MAX_SHOTS

PRESETS = {
    "systems": (
        gettext_lazy("Systems by metric"),
        gettext_lazy("Also by error type and by number of errors. COAS2W Tables 5 to 7."),
    ),
    "shots": (gettext_lazy("0 to 5 examples"), gettext_lazy("For each language model. CS2W Figure 5.")),
    "examples": (
        gettext_lazy("The choice of examples"),
        gettext_lazy("Varied in their labels, drawn by lot, or like the sentence. CS2W appendix C."),
    ),
    "context": (
        gettext_lazy("Context ablation"),
        gettext_lazy("Five kinds of context, with their token cost. COAS2W Figure 3."),
    ),
    "gain": (
        gettext_lazy("Gain from fine-tuning"),
        gettext_lazy("Each fine-tuned model against its base. COAS2W appendix C.4."),
    ),
    "downstream": (
        gettext_lazy("Translation into English"),
        gettext_lazy("Of the spoken, converted and reference text. COAS2W Figure 4."),
    ),
    "preference": (
        gettext_lazy("Blind preference study"),
        gettext_lazy("People choose among shuffled outputs. COAS2W appendix A.5."),
    ),
}
VARIED, RANDOM, SIMILAR = EXAMPLES = ("varied", "random", "similar")
MOST_SYSTEMS = 30
STUDY_SIZE = 100


@dataclass(frozen=True, slots=True)
class Design:
    preset: str = "systems"
    drafters: Sequence[str] = ()
    pairs: Sequence[Sequence[str]] = ()  # for gains: the names of a tuned system and of its base
    split: str = ""  # by default test, or dev where the release has no test
    sample: int = 0
    seed: int = 0
    shots: int = 0
    examples: str = VARIED
    context_mode: str = DEFAULT_MODE
    own_context: bool = False
    translator: str = ""
    bleurt: str = ""

    def to_json(self) -> dict[str, Any]:
        """As an experiment stores it. The keys and their order are in its digest, so they never change."""
        return {"side" if name == "split" else name: value for name, value in asdict(self).items()}

    def check(self) -> None:
        options = (
            (self.preset, PRESETS),
            (self.examples, EXAMPLES),
            (self.context_mode, MODES),
            (self.split or TEST, (TEST, DEV)),
        )
        for value, known in options:
            if value not in known:
                raise Refusal(_("“{text}” is not one of: {known}.", text=excerpt(value), known=", ".join(known)))
        if not 0 <= self.shots <= MAX_SHOTS:
            raise Refusal(_("A prompt takes 0 to {limit} examples.", limit=MAX_SHOTS))
        if self.sample < 0:
            raise Refusal(_("A sample is a number of sentences."))
        if self.preset == "downstream":
            translator = registry.find(self.translator, prompted=not self.translator)
            registry.require_usable(translator)
            if not (translator.prompted or translator.kind == SEQ2SEQ):
                raise Refusal(
                    _("{name} cannot translate. Choose a language model, or one such as OPUS-MT.", name=translator.name)
                )

    def gain_pairs(self) -> list[Sequence[str]]:
        """A drafter that was fine-tuned here is set against its base without being asked."""
        named = {tuned for tuned, _base in self.pairs}
        own = [
            name
            for name in self.drafters
            if name not in named and self.preset == "gain" and _is_tuned(registry.find(name))
        ]
        pairs = [*self.pairs, *((name, name + registry.BASE) for name in own)]
        if self.preset == "gain" and not pairs:
            raise Refusal(_("Choose a drafter that was fine-tuned here, or name a fine-tuned system and its base."))
        return pairs

    def systems(self, uploads: Sequence[str]) -> list[System]:
        paired = [name for pair in self.gain_pairs() for name in pair if name not in uploads]
        configs = list(map(registry.find, dict.fromkeys([*self.drafters, *paired])))
        for config in configs:
            registry.require_usable(config)
        if self.preset in ("shots", "examples", "context") and not any(config.prompted for config in configs):
            raise Refusal(_("This experiment varies the prompt, so it needs a language model."))
        systems = [System(kind=System.Kind.COPY, name="copy"), *(one for config in configs for one in self._of(config))]
        systems += (System(kind=System.Kind.UPLOAD, name=name) for name in uploads)
        if not 1 < len(systems) <= MOST_SYSTEMS or len({system.name for system in systems}) < len(systems):
            raise Refusal(_("Choose 1 to {limit} systems, each with a name of its own.", limit=MOST_SYSTEMS - 1))
        return [*systems, *[System(kind=System.Kind.REFERENCE, name="reference")] * (self.preset == "downstream")]

    def _of(self, config: DrafterConfig) -> Iterator[System]:
        variants = [("", self.shots, self.examples, self.context_mode)]
        if not config.prompted:
            variants = [("", 0, "", "")]
        elif self.preset == "shots":
            variants = [(f"{n}-shot", n, self.examples, self.context_mode) for n in range(MAX_SHOTS + 1)]
        elif self.preset == "examples":
            variants = [(choice, self.shots or MAX_SHOTS, choice, self.context_mode) for choice in EXAMPLES]
        elif self.preset == "context":
            variants = [(mode, self.shots, self.examples, mode) for mode in MODES]
        for label, shots, examples, mode in variants:
            own = {
                "drafter": config.name,
                "model": config.model,
                "shots": shots,
                "examples": examples,
                "context_mode": mode,
            }
            yield System(kind=System.Kind.DRAFTER, name=f"{config.name} {label}".strip(), **own)


def _is_tuned(config: DrafterConfig) -> bool:
    return bool(config.folder) and config.kind in registry.PRETRAINED
