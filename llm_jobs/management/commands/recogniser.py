"""`chengwen recogniser`: sets up speech recognisers, and says where a project's sound may go."""

from argparse import ArgumentParser
from typing import Any

from corpus.base.errors import Refusal
from corpus.management import base
from corpus.projects.projects import find_project
from llm_jobs.management import endpoint_flags
from llm_jobs.recognisers import registry
from llm_jobs.speech import permission, previewing


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = endpoint_flags.add_parser(actions, "recogniser")
        add.add_argument("--price", type=float, help="the price of a minute of sound")
        actions.add_parser("test", help="send it a second of tone").add_argument("name", nargs="?")
        actions.add_parser("remove", help="remove a recogniser; its transcripts stay").add_argument("name")
        actions.add_parser("list", help="list the recognisers, the default first")
        for action, help_text in (
            ("allow", "let a project's recordings go to a recogniser on another machine"),
            ("forbid", "take that back"),
        ):
            permit = actions.add_parser(action, help=help_text)
            permit.add_argument("project")
            permit.add_argument("name", nargs="?", help="default: the first recogniser")

    def handle(self, action: str, **options: Any) -> None:
        if action == "add":
            self._add(options)
        elif action == "test":
            config = registry.find(options["name"])
            previewing.try_on_a_tone(config)
            self.stdout.write(f"{config.name} answers.")
        elif action == "remove":
            registry.remove(options["name"])
        elif action == "list":
            for config in registry.all_configs():
                self.stdout.write(endpoint_flags.listed(config))
        else:
            self._permit(options["project"], options["name"], allowed=action == "allow")

    def _add(self, options: dict[str, Any]) -> None:
        if bool(options["local"]) == bool(options["base_url"]):
            raise Refusal("A recogniser needs either --url and --model, or --local.")
        if options["local"]:
            chosen = {"model": options["local"]} | {name: options[name] for name in ("trust_remote_code", "extra_body")}
        else:
            chosen = {name: options[name] for name in (*endpoint_flags.OPTIONS, "price") if options[name] is not None}
        config = registry.add(options["name"], chosen, options["replace"])
        self.say(endpoint_flags.added(config))
        if config.on_another_machine:
            self.say(f"To let a project's sound go there, run: chengwen recogniser allow PROJECT {config.name}")

    def _permit(self, project_name: str, name: str | None, allowed: bool) -> None:
        project = find_project(project_name)
        config = registry.find(name)
        if not config.on_another_machine:
            self.say(f"{config.name} runs on this machine, so no sound leaves it.")
            return
        permission.set_allowed(project, config.host, allowed)
        self.say(f"Recordings of {project.name} {'may' if allowed else 'may not'} go to {config.host}.")
