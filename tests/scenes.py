"""Short ways to set a scene, through the functions that the product itself uses."""

import html
import json
import re

from annotation.importing import pipeline
from annotation.models import SentenceState
from annotation.reviewing import queue, review_settings, reviews
from corpus.accounts import users
from corpus.formats.containers import File
from corpus.models import Role
from corpus.text.records import Answer, AppliedLabel
from evaluation.releases.publishing import ReleaseRequest, make_release
from llm_jobs.engine import execution, jobs, resting

PASSWORD = "long-enough-9"


def person(name, project, role):
    user = users.create_user(name, PASSWORD, admin=role == Role.ADMIN)
    if role != Role.ADMIN:
        users.set_role(project, user, role)
    return user


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def srt(*cues):
    """A cue is its text, or (pause before it in ms, text)."""
    blocks, now = [], 0
    for number, cue in enumerate(cues, 1):
        pause, text = cue if isinstance(cue, tuple) else (50, cue)
        start, now = now + pause, now + pause + 1000
        times = (f"00:{ms // 60000:02}:{ms // 1000 % 60:02},{ms % 1000:03}" for ms in (start, now))
        blocks.append(f"{number}\n{' --> '.join(times)}\n{text}\n")
    return "\n".join(blocks)


def load(project, files, **options):
    return pipeline.import_files(project, [File(name, lambda d=data: d) for name, data in files.items()], **options)


def interview(name, size, drafted=True):
    return [
        {"document": name, "spoken_text": f"嗯{name}第{n}句。"}
        | ({"written_text": f"{name}第{n}句。", "error_type": [4]} if drafted else {})
        for n in range(1, size + 1)
    ]


def add_rows(project, rows, **options):
    (report,) = load(project, {"rows.jsonl": jsonl(rows)}, **options)
    assert report.status == "new", report.message
    return states(project)


def add_texts(project, *texts, document="talk"):
    return add_rows(project, [{"document": document, "spoken_text": text} for text in texts])


def states(project):
    return list(SentenceState.unfiltered.of(project).select_related("sentence").in_order())


def fresh(state):
    return SentenceState.unfiltered.get(pk=state.pk)


def answer(text, *codes):
    return Answer(text, tuple(code if isinstance(code, AppliedLabel) else AppliedLabel(str(code)) for code in codes))


def screen(state, parent=None):
    now = fresh(state)
    return reviews.Ticket(state.pk, now.draft_id, parent and parent.pk, flag_id=now.flag_id)


def review(project, user, state, text, *codes, parent=None):
    return reviews.save_review(project, user, screen(state, parent), answer(text, *codes))


def next_state(project, user):
    task = queue.next_task(project, user)
    return task and task.state


def work(project, user, write, most=10**6):
    """Reviews what the queue offers. `write` gives a state's answer."""
    done = []
    while len(done) < most and (task := queue.next_task(project, user)):
        state = task.state
        shown = reviews.Ticket(state.pk, None if state.blind else state.draft_id, slot_id=task.slot_id)
        reviews.save_review(project, user, shown, write(state), 5)
        done.append(state)
    return done


def set_process(project, **fields):
    review_settings.change(project, **fields)


def draft(project, drafter=None, again=False, kind="draft", **options):
    job = jobs.start(jobs.plan(project, kind, drafter, **{"scope": "again" if again else "missing"} | options))
    return job and finish(job)


def finish(job):
    execution.take(job.pk)
    job.refresh_from_db()
    return job


def watch():
    """One round of a server's watcher, with the jobs run in this thread. Returns their ids."""
    resting.wake_due()
    ids = list(execution.unattended().order_by("pk").values_list("pk", flat=True))
    for pk in ids:
        execution.take(pk)
    return ids


def field(response, name):
    return html.unescape(re.search(rf'name="{name}"\s+value="([^"]*)"', response.text)[1])


def words(response):
    """A page as a reader sees it."""
    unmarked = re.sub(r"</?mark\b[^>]*>", "", response.text)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", unmarked)).split())


def release_of(project, **order):
    return make_release(project, None, ReleaseRequest(**order))
