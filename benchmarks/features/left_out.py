"""What is not timed here, and why. A test fails for anything that is neither timed nor listed."""

COMMANDS = {"worker": "It needs Redis, and runs the jobs that are timed here. benchmarks.kills uses it."}
PAGES: dict[str, str] = {}  # by the name of the address
API_OPERATIONS: dict[str, str] = {}  # by operationId
JOB_KINDS = {
    "summary": "No action starts it in a small project. The lines for a first visit wait for it, and name it.",
    "release": "It runs only above 20,000 sentences. At such sizes, the lines for a release wait for it, and name it.",
}
RELEASE_FORMATS: dict[str, str] = {}
FILE_SUFFIXES = {".ssa": "Read as .ass is.", ".ndjson": "Read as .jsonl is.", ".xlsm": "Read as .xlsx is."}
