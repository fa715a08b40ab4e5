from argparse import ArgumentParser
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from llm_jobs.llm import budgets


class Command(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("amount", nargs="?", help="the most that all its calls may cost, or none")

    def handle(self, amount: str | None, **options: Any) -> None:
        project = find_project(options["project"], even_archived=amount is None)
        if amount is not None:
            budgets.set_budget(project, budgets.parse_budget(amount))
        llm_settings = budgets.settings_of(project)
        budget = "none" if llm_settings.budget is None else budgets.money(llm_settings.budget)
        spend = budgets.spend_of(project.calls.all())
        sound = f", {spend.audio_minutes:,.1f} minutes of sound" if spend.audio_ms else ""
        self.stdout.write(f"{spend.calls} calls{sound}, cost: {spend}, budget: {budget}")
        unanswered = llm_settings.committed - spend.known
        if unanswered > 0:
            self.say(f"Also counted, for calls without an answer: {budgets.money(unanswered)}")
