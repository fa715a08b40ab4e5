from annotation.documents import metadata
from annotation.models import Annotation
from corpus.accounts import users
from corpus.models import Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from evaluation import archiving
from evaluation.dashboards import project_states
from tests.scenes import add_rows, answer, interview, set_process, words, work


def waiting(user):
    return {
        state.project.name: {item.url_name: item.figure for item in state.waiting}
        for state in project_states.of_user(user)
    }


def test_each_person_sees_their_own_projects_and_what_waits_for_them(
    project, span_project, reviewer, colleague, senior, admin
):
    set_process(project, overlap=100)
    add_rows(project, interview("a", 120))
    for user in (reviewer, colleague):
        work(project, user, lambda state, user=user: answer(user.username), most=1)
    assert waiting(reviewer) == {"talks": {"review": "99+"}}
    assert waiting(senior) == {"talks": {"review": "99+", "adjudicate": "1"}}
    assert waiting(admin)["spans"] == {"documents": ""}
    set_process(project, entry_test=True)
    assert waiting(reviewer) == {"talks": {"entry-test": ""}}
    project.members.filter(user=reviewer).update(removed=True)
    assert waiting(reviewer) == {}


def test_the_last_activity_is_the_newest_answer_whether_or_not_it_is_final(project, reviewer, colleague, senior):
    set_process(project, overlap=100)
    add_rows(project, interview("a", 2))
    for user, most in ((reviewer, 2), (colleague, 1), (colleague, 1)):
        text = "不一样" if Annotation.unfiltered.filter(author=colleague).exists() else "一样"
        work(project, user, lambda state, text=text: answer(text), most=most)
        assert project_states.of_user(senior)[0].last_activity == Annotation.unfiltered.latest("pk").created_at


def test_the_page_leaves_out_withdrawn_documents_and_sets_archived_projects_apart(project, reviewer, signed_in):
    *_kept, gone = add_rows(project, [*interview("a", 2), *interview("b", 1)], as_final=True)
    add_rows(project, interview("c", 1))
    metadata.describe(gone.sentence.document, {"consent": "withdrawn"})
    assert "talks reviewer 2 of 3 sentences are final 66% Review 1" in words(signed_in(reviewer).get("/"))
    archiving.archive(project)
    page = words(signed_in(reviewer).get("/"))
    assert "All your projects are archived. Archived 1 talks" in page and "Review 1" not in page


def test_the_number_of_queries_does_not_grow_with_the_projects(reviewer, signed_in, django_assert_num_queries):
    client = signed_in(reviewer)
    for number in range(3):
        other = create_project(f"p{number}", schemes.shipped("coas2w"))
        users.set_role(other, reviewer, Role.SENIOR)
        add_rows(other, interview("a", 1))
        with django_assert_num_queries(3):  # the session, the user, and the projects
            client.get("/")
