from argparse import ArgumentParser
from typing import Any

from corpus import commands
from corpus.projects import find_project
from llm_jobs import ledger


class Command(commands.Command):
    help = "Show what a project's calls have cost, or set its budget."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("amount", nargs="?", help="the most that all its calls may cost, or none")

    def handle(self, project: str, amount: str | None, **options: Any) -> None:
        found = find_project(project)
        if amount is not None:
            ledger.set_budget(found, ledger.parse_budget(amount))
        policy = ledger.policy_of(found)
        budget = policy.budget
        spend = ledger.spend_of(found.calls.all())
        self.stdout.write(
            f"{spend.calls} calls, cost: {spend}, budget: {'none' if budget is None else ledger.money(budget)}"
        )
        if policy.committed > spend.known:
            self.say(f"Also counted, for calls without an answer: {ledger.money(policy.committed - spend.known)}")
