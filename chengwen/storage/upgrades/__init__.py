"""Brings a project that was stored in an earlier format up to today's, once the migrations have changed the schema.

These steps apply today's rules to old rows, so they call today's code, which a migration must not. The sample in
tests/format1 keeps them working.
"""

import sys

from django.db import transaction

from corpus.models import Project
from corpus.models.projects import STORED_FORMAT


def run() -> None:
    """Each project is one transaction, so an upgrade that is cut short begins again with that project."""
    for project in Project.objects.filter(stored_format__lt=STORED_FORMAT).order_by("pk"):
        from chengwen.storage.upgrades import format1  # noqa: PLC0415 (no other start should wait for its imports)

        with transaction.atomic():
            claimed = Project.objects.filter(pk=project.pk, stored_format=1).update(stored_format=STORED_FORMAT)
            if claimed:
                for note in format1.upgrade(project):
                    print(note, file=sys.stderr)
