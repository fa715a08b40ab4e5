"""The roles of speakers, and how sure it is who said a sentence."""

from corpus.base.i18n import _

SUBJECT = "subject"
INTERVIEWER = "interviewer"
NARRATOR = "narrator"
SPEAKER_ROLES = (SUBJECT, INTERVIEWER, NARRATOR)
# What "only the subject" leaves out. A sentence without a role is not known to be someone else's, so it stays.
OTHER_ROLES = (INTERVIEWER, NARRATOR)

# The names that speakers are stored under where the file gives none.
DEFAULT_NAMES = {SUBJECT: "受访者", INTERVIEWER: "采访者", NARRATOR: "旁白"}

# A sentence's `guess`. It is empty if the file or a person has said who speaks, and in which role.
ROLE_GUESSED = "role"  # the speaker is known
SPEAKER_GUESSED = "speaker"  # and so is the role
DOUBTFUL = "doubtful"  # a guess of the speaker that could well be wrong
GUESSES = (ROLE_GUESSED, SPEAKER_GUESSED, DOUBTFUL)
UNKNOWN_SPEAKER = (SPEAKER_GUESSED, DOUBTFUL)


def role_names() -> dict[str, str]:
    return {SUBJECT: _("subject"), INTERVIEWER: _("interviewer"), NARRATOR: _("narrator")}
