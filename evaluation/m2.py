"""M2, the form in which grammatical error correction keeps its edits. Tokens are characters, as in ChERRANT."""

from annotation.edits import character_edits

NOTHING = "-NONE-"


def block(spoken: str, written: str) -> str:
    """White space is no token, so it is left out."""
    source, target = "".join(spoken.split()), "".join(written.split())
    edits = [
        (
            edit.start,
            edit.end,
            "S" if edit.old and edit.new else "R" if edit.old else "M",
            " ".join(edit.new) or NOTHING,
        )
        for edit in character_edits(source, target)
    ]
    lines = (
        f"A {a} {b}|||{kind}|||{text}|||REQUIRED|||{NOTHING}|||0\n"
        for a, b, kind, text in edits or [(-1, -1, "noop", NOTHING)]
    )
    return f"S {' '.join(source)}\n{''.join(lines)}\n"
