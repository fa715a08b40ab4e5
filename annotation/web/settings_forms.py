"""The forms for the process, a label, the guideline and a document's details."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy

from annotation.documents import consent, context_speakers, metadata, speaker_counts
from annotation.reviewing import review_settings
from annotation.sentences import label_changes
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.formats import metadata_parsing
from corpus.models import Document, Project
from corpus.projects import guidelines
from corpus.text.consent import GIVEN, WITHDRAWN
from corpus.text.schemes import EDITS
from corpus.web.forms import FieldValues, SettingsForm, TextField, VersionedForm, posted_data
from corpus.web.params import whole_number

# What Details shows as the consent where it was withdrawn for another document, so that its own can be withdrawn too.
INHERITED = "inherited"
EDIT_NAMES = {
    "delete": gettext_lazy("a deletion"),
    "insert": gettext_lazy("an insertion"),
    "move": gettext_lazy("a move"),
    "replace": gettext_lazy("a replacement"),
    "filler": gettext_lazy("a deleted filler"),
    "repeat": gettext_lazy("a deleted repetition"),
}


def _percentage(label: Any, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=0, max_value=100, required=required)


def _moved_in_words(moved: context_speakers.Moved) -> list[str]:
    notes = []
    if moved.set_aside:
        notes.append(_("Sentences that are now context only, and are not released as records: {n}.", n=moved.set_aside))
    if moved.brought_back:
        notes.append(_("Sentences that are back in the corpus: {n}.", n=moved.brought_back))
    return notes


class ProcessForm(SettingsForm):
    overlap = _percentage(gettext_lazy("Overlap percentage"), required=False)
    overlap_people = forms.IntegerField(
        label=gettext_lazy("Reviewers per overlap run"), min_value=2, max_value=review_settings.MOST_PEOPLE
    )
    blind = _percentage(gettext_lazy("Blind"))
    second_round = _percentage(gettext_lazy("Second round"))
    spot_checks = _percentage(gettext_lazy("Spot checks"))
    drafts = forms.BooleanField(required=False)
    subject_only = forms.BooleanField(required=False)
    settle_by_rule = forms.BooleanField(required=False)
    # Left empty, it stays as it is.
    settled_sample = forms.IntegerField(label=gettext_lazy("Sample"), min_value=1, max_value=100, required=False)

    def __init__(self, request: ProjectRequest) -> None:
        self.user = request.user
        self.changed: FieldValues = {}  # what a save stored
        self.moved = context_speakers.Moved()
        super().__init__(request.project, posted_data(request))

    def read(self) -> FieldValues:
        self.process = review_settings.settings_of(self.project)
        return {name: getattr(self.process, name) for name in self.fields}

    def store(self, changes: FieldValues) -> None:
        if changes.get("settled_sample", 0) is None:
            del changes["settled_sample"]
        if changes:
            self.moved = review_settings.change(self.project, self.user, **changes)
            self.changed = changes

    def report(self) -> str:
        """What a save did, in words."""
        applies_at_once = self.changed and self.changed.keys() <= {"subject_only", "settle_by_rule", "settled_sample"}
        notes = [_("Saved.") if applies_at_once else _("Saved. It applies to runs that nobody has begun.")]
        if self.changed.get("drafts") is False:
            notes.append(
                _("Drafts are hidden at once, even in runs that are in progress. A running drafting job stops.")
            )
        if self.changed.get("settle_by_rule") is False:
            notes.append(_("The rule settles nothing more. What it has settled stays final."))
        notes += _moved_in_words(self.moved)
        if self.changed.get("subject_only") and not self.moved.set_aside:
            notes.append(_("No sentence in review is confirmed as an interviewer's or a narrator's, so none left it."))
        return " ".join(notes)


class LabelForm(SettingsForm):
    """For a new label, `pk` is 0. Retiring or merging a label also saves what was typed beside the button."""

    ACTIONS = ("save", "retire", "revive", "merge")

    code = TextField(label=gettext_lazy("Code"), required=True, widget=forms.TextInput({"size": 10}))
    name_zh = TextField(label=gettext_lazy("Chinese name"), widget=forms.TextInput({"size": 12}))
    name_en = TextField(label=gettext_lazy("English name"))
    edit = forms.ChoiceField(
        label=gettext_lazy("Suggest for"),
        required=False,
        choices=[("", ""), *((edit, EDIT_NAMES[edit]) for edit in EDITS)],
    )
    definition_zh = TextField(label=gettext_lazy("Chinese definition"))
    definition_en = TextField(label=gettext_lazy("English definition"))
    parent = TextField(label=gettext_lazy("Parent label"))

    def __init__(self, project: Project, pk: int, posted: QueryDict | None = None) -> None:
        self.pk = pk
        self.action = posted.get("action") if posted else None
        self.into = whole_number(posted, "into") if posted else 0
        super().__init__(project, posted)

    def reload(self) -> None:
        vars(self.project).pop("scheme", None)

    def read(self) -> FieldValues:
        self.label = next((label for label in self.project.scheme.labels if label.id == self.pk), None)
        values = asdict(self.label) if self.label else {}
        return {name: values.get(name, "") for name in self.fields}

    def is_conflict(self, name: str) -> bool:
        return self.label is not None and super().is_conflict(name)

    def store(self, changes: FieldValues) -> None:
        if self.pk and self.label is None:
            self.token = self.current_token()
            raise Refusal(_("This label has been merged into another meanwhile. You can add it here as a new one."))
        if changes:
            label_changes.save(self.project, self.pk or None, self.stored | changes)
        if self.action in ("retire", "revive"):
            label_changes.retire(self.project, self.pk, self.action == "retire")
        elif self.action == "merge":
            label_changes.merge(self.project, self.pk, self.into)

    def report(self) -> str:
        """What a successful save has done."""
        code = self.cleaned_data["code"]
        self.reload()
        if self.action == "merge":
            return _(
                "{code} is merged into {into}, in all annotations.",
                code=code,
                into=self.project.scheme.by_id[self.into].code,
            )
        if self.action == "retire":
            return _("{code} is no longer offered. Annotations that have it keep it.", code=code)
        if self.action == "revive":
            return _("{code} is offered again.", code=code)
        return _("Saved")


class GuidelineForm(VersionedForm):
    text = TextField(
        label=gettext_lazy("Guideline"), widget=forms.Textarea({"class": "tall", "rows": 18, "autofocus": True})
    )

    def __init__(self, request: ProjectRequest) -> None:
        self.user = request.user
        super().__init__(request.project, posted_data(request))

    def read(self) -> FieldValues:
        self.guideline = guidelines.current(self.project)
        self.version = self.guideline.version
        return {"text": self.guideline.text}

    def read_version(self, version: int) -> FieldValues:
        return {"text": self.project.guidelines.filter(version=version).values_list("text", flat=True).first() or ""}

    def store(self, changes: FieldValues) -> None:
        if changes:
            self.guideline = guidelines.revise(self.project, self.user, changes["text"], self.version)

    def conflict_message(self) -> str:
        return _("{name} changed the guideline meanwhile. Save again to replace theirs.", name=self.guideline.author)


class SpeakersField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """A speaker may have been renamed since the page was opened."""
        return True


class DocumentForm(SettingsForm):
    """The fields hold text as it is typed, which `metadata.describe` reads. Parting the document from its transcript
    also saves what was typed beside the button."""

    source = TextField(label=gettext_lazy("Source"))
    uploader = TextField(label=gettext_lazy("Uploader"))
    duration_s = TextField(label=gettext_lazy("Duration"), widget=forms.TextInput({"placeholder": "13:01"}))
    topics = TextField(label=gettext_lazy("Topics, separated by commas"), widget=forms.TextInput({"list": "topics"}))
    age = TextField(label=gettext_lazy("Age"), widget=forms.TextInput({"inputmode": "numeric"}))
    gender = TextField(
        label=gettext_lazy("Gender"),
        widget=forms.Select(
            choices=[
                ("", gettext_lazy("not known")),
                ("female", gettext_lazy("female")),
                ("male", gettext_lazy("male")),
                ("other", gettext_lazy("other")),
            ]
        ),
    )
    region = TextField(label=gettext_lazy("Region"))
    recogniser = TextField(
        label=gettext_lazy("Speech recogniser that made the text"), widget=forms.TextInput({"list": "recognisers"})
    )
    proofread = forms.ChoiceField(
        label=gettext_lazy("Checked against the recording"),
        choices=[("no", gettext_lazy("not proofread")), ("yes", gettext_lazy("proofread"))],
    )
    context_only = SpeakersField(required=False)
    consent = TextField(
        label=gettext_lazy("Consent"),
        widget=forms.Select(
            choices=[
                ("", gettext_lazy("not recorded")),
                (GIVEN, gettext_lazy("given")),
                (WITHDRAWN, gettext_lazy("withdrawn")),
            ]
        ),
    )
    licence = TextField(label=gettext_lazy("Licence or terms"))
    note = TextField(label=gettext_lazy("Note"), widget=forms.Textarea({"lang": "zh-Hans", "rows": 2}))

    def __init__(self, request: ProjectRequest, document: Document) -> None:
        self.document = document
        self.user = request.user
        self.speakers = speaker_counts.speakers_of(document)
        self.notes: list[str] = []  # what a save did besides storing the fields
        self.parting = "part" in request.POST
        super().__init__(request.project, posted_data(request))
        if INHERITED in (self.shown["consent"], self.stored["consent"]):
            select = self.fields["consent"].widget
            select.choices = [*select.choices, (INHERITED, _("withdrawn elsewhere"))]

    def reload(self) -> None:
        self.document.refresh_from_db()

    def read(self) -> FieldValues:
        values = {name: getattr(self.document, name) for name in metadata.TYPED_FIELDS}
        if self.document.consent == WITHDRAWN and self.document.consent_inherited:
            values["consent"] = INHERITED
        seconds = round(self.document.duration_s or 0)
        texts = {name: "" if value is None else str(value) for name, value in values.items()}
        return texts | {
            "topics": ", ".join(self.document.topics),
            "duration_s": f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else "",
            "proofread": "yes" if self.document.proofread else "no",
            "context_only": list(self.document.context_speakers),
        }

    def clean(self) -> None:
        for name, text in self.changes().items():
            try:
                metadata_parsing.parse({name: text} if name in metadata.TYPED_FIELDS else {})
            except Refusal as refusal:
                self.add_error(name, str(refusal))

    def is_conflict(self, name: str) -> bool:
        """A withdrawal holds at once, whatever else was recorded meanwhile."""
        withdraws = name == "consent" and self.cleaned_data[name] == WITHDRAWN
        return not withdraws and super().is_conflict(name)

    def catch_up(self) -> None:
        """Saving again must not undo a withdrawal that this page never showed."""
        if self.stored["consent"] == WITHDRAWN and self.shown["consent"] != WITHDRAWN:
            del self.cleaned_data["consent"]
            self.refusal = Conflict(
                _("Consent was withdrawn meanwhile, so nothing was saved. Check the page, and save again.")
            )
        super().catch_up()

    def store(self, changes: FieldValues) -> None:
        if self.parting or changes != {"consent": WITHDRAWN}:
            self.project.require_not_archived()
        ticked = changes.pop("context_only", self.stored["context_only"])
        if "proofread" in changes:
            metadata.mark_proofread(self.document, changes.pop("proofread") == "yes")
        consents = []
        if self.parting:
            new_consent = None
            if "consent" in changes:
                new_consent = metadata_parsing.parse({"consent": changes.pop("consent")})["consent"]
            consents += consent.separate(self.document, new_consent)
            self.notes.append(_("This document now has its own consent record."))
        consents.append(metadata.describe(self.document, changes))
        self.notes += consent.in_words(consents)
        self._store_context_speakers(ticked)

    def _store_context_speakers(self, ticked: list[str]) -> None:
        before = self.stored["context_only"]
        added = [speaker.name for speaker in self.speakers if speaker.name in ticked and speaker.name not in before]
        removed = [name for name in before if name not in ticked]
        if added or removed:
            self.notes += _moved_in_words(context_speakers.choose(self.document, added, removed, self.user))
