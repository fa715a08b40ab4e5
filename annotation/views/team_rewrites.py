"""The editor's panel that shows how the team rewrote a word."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotation.sentences import team_rewrites
from annotation.sentences.team_rewrites import LONGEST_WORD, Use
from annotation.text.word_treatments import word_at
from annotation.web import answer_forms
from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from corpus.text.characters import content
from corpus.text.records import MAX_SENTENCE, UNSTORABLE
from corpus.web.params import whole_number

MOST_TREATMENTS = 6
MOST_EXAMPLES = 3


@require_POST  # so that no transcript text gets into a log of addresses
@project_view(Role.REVIEWER)
def of_word(request: ProjectRequest, pk: int) -> HttpResponse:
    """For the selected `text`, or, with `cursor`, for the word at that place in it."""
    state = answer_forms.state_or_404(request, pk)
    text = UNSTORABLE.sub("", request.POST.get("text", ""))
    if len(text) > MAX_SENTENCE:
        raise BadRequest
    if "cursor" in request.POST:
        text = word_at(text, whole_number(request.POST, "cursor") or 0)
    word = text.strip("".join(set(text) - set(content(text))))
    context: dict[str, Any] = {"longest": LONGEST_WORD}
    if 0 < len(word) <= LONGEST_WORD:
        found = team_rewrites.of_word(request.project, request.user, request.role, state, word)
        shown = [(treatment, len(uses), _examples(uses)) for treatment, uses in found.by_treatment[:MOST_TREATMENTS]]
        context |= {"word": word, "found": found, "shown": shown, "others": len(found.by_treatment) - len(shown)}
    return render(request, "review/team_rewrites.html", context)


def _examples(uses: list[Use]) -> list[tuple[Use, str, str]]:
    """The shortest, which are the quickest to read, each with what is said before and after the word."""
    distinct = {(use.spoken, use.written): use for use in uses}.values()
    shortest = sorted(distinct, key=lambda use: len(use.spoken))[:MOST_EXAMPLES]
    return [(use, use.spoken[: use.place[0]], use.spoken[use.place[1] :]) for use in shortest]
