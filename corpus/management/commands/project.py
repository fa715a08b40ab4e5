"""`chengwen project`: create or list projects."""

from argparse import ArgumentParser
from typing import Any

from corpus.management import base
from corpus.models import Project
from corpus.projects.projects import create_project
from corpus.text import schemes


class Command(base.Command):
    help = "Create a project, or list the projects."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="create a project")
        create.add_argument("name")
        create.add_argument("--scheme", default="coas2w", help="coas2w (default), coas2w-pilot, cs2w, or a JSON file")
        actions.add_parser("list", help="list the projects")

    def handle(self, action: str, **options: Any) -> None:
        if action == "list":
            for project in Project.objects.all():
                self.stdout.write(project.name)
            return
        project = create_project(options["name"], schemes.load(options["scheme"]))
        self.say(f"Created project {project.name} with the {project.scheme_name} labels.")
