"""Editing the prompt, seeing its messages, and trying it."""

from itertools import groupby
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import gate
from annotation.models import Status
from corpus.access import ProjectRequest, project_view
from corpus.context import DEFAULT_MODE, Context
from corpus.language import _
from corpus.models import Role
from corpus.refusal import Refusal
from corpus.views.fields import whole_number
from llm_jobs import briefs, registry, runner, trials
from llm_jobs.contexts import PLACE_FIELDS, Place, contexts_for
from llm_jobs.exchange import Message
from llm_jobs.models import Job, Prompt
from llm_jobs.prompts import MAX_SHOTS
from llm_jobs.views.jobs import job_card


@project_view(Role.LEAD)
def prompt(request: ProjectRequest) -> HttpResponse:
    project = request.project
    shown = briefs.current_prompt(project)
    if earlier := whole_number(request.GET, "from"):
        shown = get_object_or_404(project.prompts, pk=earlier)
    error = None
    if request.method == "POST":
        template, shots = request.POST.get("template", ""), whole_number(request.POST, "shots")
        shown = Prompt(project=project, template=template, shots=min(shots, MAX_SHOTS))
        try:
            shown = briefs.unsaved_prompt(project, request.user, template, shots)
            if response := _act(request, shown):
                return response
        except Refusal as refusal:
            error = refusal
    context = {
        "prompt": shown,
        "current": briefs.current_prompt(project),
        "error": error,
        "shots": range(MAX_SHOTS + 1),
        "drafters": [setup for setup in registry.setups() if setup.prompted],
        "versions": project.prompts.exclude(version=None).select_related("author").order_by("-version")[:20],
        "sent": None if error else _sample_messages(shown, settle_sides=request.method == "POST"),
    }
    return render(request, "drafting/prompt.html", context, status=400 if error else 200)


def _act(request: ProjectRequest, edited: Prompt) -> HttpResponse | None:
    if request.POST.get("action") == "save":
        saved = briefs.adopt(edited, whole_number(request.POST, "version"))
        briefs.choose_examples(request.project, saved.shots)
        messages.success(request, _("New jobs use version {n} of the prompt.", n=saved.version))
        return redirect("prompt", request.project.name)
    if request.POST.get("action") == "try":
        job = trials.start(edited, request.POST.get("drafter"), request.user)
        runner.dispatch(job.pk)
        return redirect("trial", request.project.name, job.pk)
    return None


def _sample_messages(shown: Prompt, settle_sides: bool) -> list[Message]:
    """The messages for the next sentence that waits for a review. Merely opening the page settles no sides."""
    project = shown.project
    waiting = gate.sentences(project).filter(status=Status.OPEN, blind=False).order_by("pk")
    places = [Place(*fields) for fields in waiting.values_list(*PLACE_FIELDS)[:1]]
    # Its context has the drafts of the sentences before it, which someone may have yet to review blind.
    contexts = contexts_for(project, places, DEFAULT_MODE, drafts=False)
    brief = briefs.brief_for(project, shown, briefs.choose_examples(project, shown.shots, settle_sides))
    return brief.ask(next(iter(contexts.values()), Context(trials.TEST_SENTENCE)))[0]


@project_view(Role.LEAD)
def trial(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs.select_related("prompt"), pk=pk, kind=Job.Kind.TRIAL)
    tried = (
        gate.sentences(request.project).filter(pk__in=job.trial_answers.values("sentence")).exclude(gate.DRAFT_HIDDEN)
    )
    gate.note_drafts_seen(request.user, tried)
    answers = job.trial_answers.select_related("prompt", "sentence__state__final").filter(sentence__state__in=tried)
    rows: list[dict[str, Any]] = []
    for sentence, pair in groupby(answers.order_by("pk"), lambda row: row.sentence):
        cells = [(row, trials.answer_of(row, request.project.scheme)) for row in pair]
        rows.append({"sentence": sentence, "cells": cells, "same": cells[0][1] == cells[1][1]})
    version = rows[0]["cells"][0][0].prompt.version if rows else None
    context = {"rows": rows, "version": version, "differing": sum(not row["same"] for row in rows)}
    return render(request, "drafting/trial.html", job_card(job) | context)
