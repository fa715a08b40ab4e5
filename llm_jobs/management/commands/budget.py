from argparse import ArgumentParser
from typing import Any

from corpus.management import base
from corpus.projects.projects import find_project
from llm_jobs.llm import budgets


class Command(base.Command):
    help = "Show what a project's calls have cost, or set its budget."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("amount", nargs="?", help="the most that all its calls may cost, or none")

    def handle(self, project: str, amount: str | None, **options: Any) -> None:
        found = find_project(project)
        if amount is not None:
            budgets.set_budget(found, budgets.parse_budget(amount))
        llm_settings = budgets.settings_of(found)
        budget = llm_settings.budget
        spend = budgets.spend_of(found.calls.all())
        self.stdout.write(
            f"{spend.calls} calls, cost: {spend}, budget: {'none' if budget is None else budgets.money(budget)}"
        )
        if llm_settings.committed > spend.known:
            self.say(
                f"Also counted, for calls without an answer: {budgets.money(llm_settings.committed - spend.known)}"
            )
