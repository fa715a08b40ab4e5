from django.urls import reverse

from annotation.importing import staged_uploads
from annotation.repairing import sentence_repairs
from annotation.reviewing import discussion
from corpus.formats.containers import File
from corpus.models import Document, Role
from corpus.text import schemes
from evaluation.dashboards import waiting
from llm_jobs.engine import jobs
from llm_jobs.models import Recording
from tests.scenes import (
    add_rows,
    add_texts,
    draft,
    interview,
    load,
    person,
    release_of,
    review,
    screen,
    set_process,
    srt,
    states,
    words,
)

HOME = "/projects/talks/"


def steps_of(client):
    """The next step's key, and each step's state by its first letter: to do, under way, done or passed."""
    page = client.get(HOME)
    steps = page.context["steps"]
    assert page.text.count("button primary") == bool(steps.next.url)
    assert not steps.next.url or client.get(steps.next.url, follow=True).status_code == 200
    return steps.next.key, "".join(step.state.value[0] for step in steps.all)


def test_an_admin_is_led_from_an_empty_project_to_its_first_release(project, admin, signed_in, request):
    client = signed_in(admin)
    assert steps_of(client) == ("material", "ttttttt")
    load(project, {"a.srt": srt("那时候我们家里", "条件不太好", (2000, "嗯兄弟姐妹又多")).encode()})
    assert steps_of(client) == ("check", "dtttttt") and "Skip to: Connect a model" in words(client.get(HOME))
    misheard = states(project)[0]
    sentence_repairs.correct_or_split(project, admin, misheard.pk, f"呃{misheard.sentence.spoken_text}", "")
    assert steps_of(client) == ("model", "ddttttt")
    request.getfixturevalue("llm")
    assert steps_of(client) == ("draft", "dddtttt")
    job = jobs.start(jobs.plan(project, "draft"))
    assert steps_of(client) == ("invite", "ddduttt")
    jobs.cancel(job)
    project.jobs.all().delete()
    draft(project)
    client.post(reverse("invite", args=["talks"]), {"role": "reviewer"})
    assert steps_of(client) == ("review", "ddddutt")
    reviewer = person("rui", project, Role.REVIEWER)
    first, *others = states(project)
    assert not client.get(HOME).context["steps"].is_compact
    discussion.raise_flag(project, reviewer, screen(first), "拿不准")
    for state in others:
        review(project, reviewer, state, "好。")
    steps = client.get(HOME).context["steps"]
    assert steps_of(client) == ("review", "dddddut") and steps.is_compact and steps.next.button == "Open flags"
    assert [step.key for step in steps.current] == ["review", "release"]
    discussion.withdraw_flag(project, reviewer, first.pk)
    review(project, reviewer, first, "好。")
    assert steps_of(client) == ("release", "ddddddt")


def test_the_list_is_gone_after_the_first_release(project, admin, signed_in):
    add_rows(project, interview("a", 2) + interview("b", 2), as_final=True)
    client = signed_in(admin)
    assert steps_of(client) == ("release", "ddpdpdt")
    release_of(project)
    assert 'id="steps"' not in client.get(HOME).text


def test_a_lead_alone_with_no_model_is_never_held_up_and_is_told_whom_to_ask(project, lead, admin, signed_in):
    first, second = add_texts(project, "一。", "二。")
    Document.objects.update(recogniser="whisper")
    client = signed_in(lead)
    page = client.get(HOME)
    assert "Skip to: Draft" in words(page) and "/models/" not in page.text and "/export/" not in page.text
    assert words(page).count("Only an admin can do this. Ask ada.") == 2
    review(project, lead, first, "一。")
    assert steps_of(client) == ("review", "dpppput")
    review(project, lead, second, "二。")
    assert steps_of(client)[0] == "release" and "Ask ada." in words(client.get(HOME))


def test_a_project_without_drafts_needs_no_model(project, admin, signed_in):
    add_texts(project, "一。")
    set_process(project, drafts=False)
    assert steps_of(signed_in(admin)) == ("invite", "ddppttt")


def test_a_waiting_upload_or_recording_is_in_progress_and_holds_nothing_up_once_there_is_material(
    project, lead, admin, signed_in
):
    client = signed_in(lead)
    job = jobs.create(project, "transcribe", lead)
    Recording.objects.create(job=job, project=project, name="a.wav", sha256="a")
    assert steps_of(client) == ("material", "utttttt") and "See the recordings" in words(client.get(HOME))
    assert waiting.counts_for(project, lead, Role.LEAD)["recordings"] == 1
    jobs.cancel(job)
    assert steps_of(client) == ("material", "ttttttt")
    assert waiting.counts_for(project, lead, Role.LEAD)["recordings"] == 0
    staged_uploads.stage(project, lead, [File("a.txt", "你好。".encode)])
    assert steps_of(client) == ("material", "utttttt") and "Finish the import" in words(client.get(HOME))
    assert "A colleague's upload waits" in words(signed_in(admin).get(HOME))
    add_texts(project, "一。")
    assert steps_of(client) == ("draft", "udttttt")


def test_the_new_project_page_explains_every_label_of_every_scheme(admin, signed_in):
    page = words(signed_in(admin).get(reverse("new-project")))
    leaves = {name: schemes.shipped(name).leaves for name in schemes.SHIPPED}
    assert {name: len(labels) for name, labels in leaves.items()} == {"coas2w": 4, "coas2w-pilot": 6, "cs2w": 7}
    assert all(f"{number} labels on" in page for number in ("Four", "Six", "Seven"))
    for label in (label for labels in leaves.values() for label in labels):
        spoken, written = label.examples[0]
        assert f"{label.name_en} {label.definition_en} {spoken} → {written}" in page
