"""What commit b595646 stored, as storage format 1. Every later release must open it whole.

home.zip is a data folder on SQLite, backup.zip its backup, and the two .full.jsonl files are from its releases.
expected.json is what that commit said of them. make.py made them all, from the model-written samples in inputs/.
The accounts are samples too, and have the password of `tests.sites`.
"""

import json
import zipfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
BACKUP = FOLDER / "backup.zip"
INPUTS = FOLDER / "inputs"
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())


def unpack_home(home):
    with zipfile.ZipFile(FOLDER / "home.zip") as archive:
        archive.extractall(home)
    return home


def unpack_secret_key(home):
    """A backup does not hold the key, on which tickets depend."""
    with zipfile.ZipFile(FOLDER / "home.zip") as archive:
        archive.extract("secret_key", home)


def full_file(project):
    return FOLDER / f"{project}.full.jsonl"
