"""A short interview whose speakers have roles, some of them guessed."""

from corpus.models import Sentence
from tests.scenes import add_rows, states

TURNS = [
    ("小李", "interviewer", "", "您今年多大岁数了？"),
    ("王奶奶", "subject", "", "我快八十了。"),
    ("小李", "interviewer", "doubtful", "身体还挺硬朗吧？"),
    ("王奶奶", "subject", "speaker", "嗨也不成，有糖尿病。"),
    ("解说", "narrator", "role", "老人独自住在胡同里。"),
    ("", "", "", "那就先聊到这儿。"),
]


def add_interview(project, name="访谈", guesses=True, **options):
    """Returns its states. Each sentence comes with a rewrite."""
    rows = [
        {"document": name, "speaker": speaker, "role": role, "spoken_text": f"{name}{text}", "written_text": text}
        for speaker, role, _guess, text in TURNS
    ]
    added = add_rows(project, rows, **options)[-len(TURNS) :]
    for state, (_speaker, _role, guess, _text) in zip(added, TURNS, strict=True):
        Sentence.unfiltered.filter(pk=state.pk).update(guess=guess if guesses else "")
    return states(project)[-len(TURNS) :]
