from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from corpus.base.compiled_queries import compiled_query
from corpus.models import Label


def labels(project, but):
    return Label.objects.filter(project=project, retired=False).exclude(code=but).select_related("project")


def test_a_compiled_query_gives_what_a_plain_one_does_as_arguments_and_rows_change(project, span_project):
    def seen(rows):
        return [(label.code, label.examples, label.project.created_at) for label in rows]

    quick = compiled_query(labels)
    for arguments in [(project.pk, "1"), (span_project.pk, "filler"), (project.pk, "' OR %s --"), (project.pk, "1")]:
        assert seen(quick(*arguments)) == seen(labels(*arguments)) != []
        Label.objects.filter(code="2").update(retired=True)


def test_threads_never_get_each_others_rows(transactional_db, project):
    quick = compiled_query(labels)

    def left_out(code):
        missing_codes = {frozenset("1234") - {label.code for label in quick(project.pk, code)} for _again in range(200)}
        connection.close()
        return missing_codes

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(left_out, "1234")) == [{frozenset(code)} for code in "1234"]
