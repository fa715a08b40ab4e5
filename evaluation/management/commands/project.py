"""`chengwen project`: create, list, rename or archive projects."""

from argparse import ArgumentParser
from typing import Any

from corpus.management import base
from corpus.models import Project
from corpus.projects.projects import create_project, find_project, rename
from corpus.text import schemes


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="create a project")
        create.add_argument("name")
        create.add_argument("--scheme", default="coas2w", help="coas2w (default), coas2w-pilot, cs2w, or a JSON file")
        listing = actions.add_parser("list", help="list the projects")
        listing.add_argument("--archived", action="store_true", help="only the archived ones")
        renaming = actions.add_parser("rename", help="rename a project; its old name keeps working")
        renaming.add_argument("name")
        renaming.add_argument("new_name")
        actions.add_parser("archive", help="make a project read-only, and stop its jobs").add_argument("name")
        actions.add_parser("unarchive", help="bring an archived project back").add_argument("name")

    def handle(self, action: str, **options: Any) -> None:
        if action == "list":
            for project in Project.objects.all():
                if project.archived or not options["archived"]:
                    self.stdout.write(project.name)
            return
        if action == "create":
            project = create_project(options["name"], schemes.load(options["scheme"]))
            self.say(f"Created project {project.name} with the {project.scheme_name} labels.")
            return
        from evaluation import archiving  # noqa: PLC0415

        project = find_project(options["name"], even_archived=True)
        if action == "rename":
            rename(project, options["new_name"])
            self.say(f"The project is now named {project.name}. Its earlier names keep working.")
        elif action == "archive":
            stopped_count = archiving.archive(project)
            self.say(f"{project.name} is archived, and read-only. Jobs stopped: {stopped_count}.")
        else:
            archiving.bring_back(project)
            self.say(f"{project.name} is open again. Jobs that were stopped stay so until they are resumed.")
