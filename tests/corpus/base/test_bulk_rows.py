"""The bulk writer against `bulk_create`. TEST_DATABASE_URL runs these on PostgreSQL."""

from datetime import UTC, timedelta, timezone

import pytest
from django.db import DatabaseError, IntegrityError, connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.models import Annotation, Kind, Run, SentenceState, Upload, UploadedFile
from corpus.base import bulk_rows
from corpus.models import Sentence
from tests.scenes import add_texts

# COPY gives a meaning to the first four.
awkward = st.sampled_from(["\\N", "\t", "\n\\.\n", "\\", "\r", "'", '"', "%s", "𠮷", "null"])
characters = st.characters(exclude_characters="\0", codec="utf-8")
texts = st.lists(awkward | st.text(characters, max_size=4), max_size=3).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
json_values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=4)
times = st.datetimes(timezones=st.sampled_from([UTC, timezone(timedelta(hours=8))])).filter(lambda time: time.year > 1)
annotation_rows = st.fixed_dictionaries(
    {"written_text": texts.filter(bool), "created_at": times},
    optional={
        "model": texts | st.integers(),
        "labelled": st.booleans() | st.sampled_from([0, 1]),
        "prompt_version": st.none() | st.integers(0, 2**31 - 1) | st.just("7"),
        "seconds": st.none() | st.floats(allow_nan=False) | st.integers(0, 9),
        "questions": json_values.filter(lambda value: value is not None),
        "alternatives": json_values,
        "undone_at": st.none() | times,
    },
)


@pytest.fixture
def state(project):
    return add_texts(project, "好。")[0]


@pytest.fixture
def draft(state):
    return {"sentence_id": state.pk, "kind": Kind.DRAFT, "drafter": "rules"}


def stored(model, ids):
    """As the database has them, before any field converts them."""
    columns = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields if not field.primary_key)
    with connection.cursor() as cursor:
        query = f"SELECT {columns} FROM {model._meta.db_table} WHERE id = %s"
        return [repr(cursor.execute(query, [pk]).fetchone()) for pk in ids]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(annotation_rows, min_size=2, max_size=4))
def test_it_stores_what_the_orm_stores(draft, rows):
    rows = [draft | row for row in rows]
    by_orm = Annotation.unfiltered.bulk_create(Annotation(**row) for row in rows)
    expected = stored(Annotation, [row.pk for row in by_orm])

    inserted = bulk_rows.insert(bulk_rows.unsaved(Annotation, **row) for row in rows)
    assert stored(Annotation, [row.pk for row in inserted]) == expected
    assert by_orm[-1].pk < inserted[0].pk < inserted[1].pk

    ids = bulk_rows.insert_values(Annotation, [rows[0]] * 2, with_ids=True)
    assert stored(Annotation, ids) == [expected[0]] * 2


def test_ids_are_right_after_the_newest_rows_were_deleted(draft):
    deleted = bulk_rows.insert_values(Annotation, [draft | {"written_text": "旧"}] * 2, with_ids=True)
    Annotation.unfiltered.all().delete()
    ids = bulk_rows.insert_values(Annotation, [draft | {"written_text": text} for text in "一二"], with_ids=True)
    assert dict(Annotation.unfiltered.values_list("pk", "written_text")) == dict(zip(ids, "一二", strict=True))
    assert max(deleted) < min(ids) < max(ids) < Annotation.unfiltered.create(**draft, written_text="三").pk


def test_bytes_and_automatic_times_are_stored(project, lead):
    first, _second = bulk_rows.insert(Upload(project=project, user=lead) for _twice in range(2))
    assert Upload.objects.get(pk=first.pk).created_at == first.created_at
    data = [bytes(range(256)), b""]
    bulk_rows.insert(UploadedFile(upload=first, name="a", data=each) for each in data)
    assert [bytes(file.data) for file in first.files.order_by("pk")] == data


def test_a_related_object_may_be_saved_after_it_is_assigned_but_must_be_saved(draft):
    parent = Annotation(**draft, written_text="一")
    children = [Annotation(**draft, written_text="二", parent=parent) for _twice in range(2)]
    with pytest.raises(ValueError, match="unsaved"):
        bulk_rows.insert(children)
    parent.save()
    bulk_rows.insert(children)
    assert Annotation.unfiltered.filter(parent=parent).count() == 2


def test_instances_share_no_default():
    first, second = (bulk_rows.unsaved(Annotation) for _twice in range(2))
    assert first.questions == [] and first.questions is not second.questions


def test_unknown_and_uneven_fields_are_refused(draft):
    with pytest.raises(TypeError):
        bulk_rows.unsaved(Annotation, colour="red")
    for rows in ([draft | {"colour": "red"}], [draft, draft | {"model": "m"}]):
        with pytest.raises(ValueError):
            bulk_rows.insert_values(Annotation, rows)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", [{"position": 2}, {"spoken_text": ""}, {"speaker": None}, {"document_id": 10**6}])
def test_a_broken_constraint_is_djangos_error_and_stores_nothing(state, fault):
    good = {"document_id": state.sentence.document_id, "position": 2, "spoken_text": "好", "speaker": ""}
    with pytest.raises(IntegrityError):
        bulk_rows.insert_values(Sentence, [good, good | {"position": 3} | fault])
    assert Sentence.unfiltered.count() == 1


def test_a_failure_rolls_the_callers_transaction_back(state):
    with pytest.raises(DatabaseError), transaction.atomic():
        run = Run.objects.create(document=state.run.document)
        bulk_rows.insert([SentenceState(sentence_id=state.pk, project_id=state.project_id, run=run)] * 2)
    assert Run.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_on_sqlite_it_begins_with_the_statement_that_waits_its_turn(draft, django_assert_max_num_queries):
    with django_assert_max_num_queries(4) as captured:
        bulk_rows.insert_values(Annotation, [draft | {"written_text": "好"}] * 2000, with_ids=True)
    assert captured[0]["sql"] == ("BEGIN IMMEDIATE" if connection.vendor == "sqlite" else "BEGIN")
