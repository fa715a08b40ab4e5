"""A table that says what it counts, also when it is copied."""

from dataclasses import dataclass, fields, replace

from corpus.base.i18n import _
from evaluation.display.tables import Table, as_markdown


@dataclass(frozen=True)
class CountedTable(Table):
    population: str = ""  # such as "finals: 120 sentences in 2 of 9 documents"

    @staticmethod
    def of(table: Table, population: str) -> "CountedTable":
        return CountedTable(
            **{field.name: getattr(table, field.name) for field in fields(Table)}, population=population
        )

    @property
    def plain(self) -> Table:
        return Table(**{field.name: getattr(self, field.name) for field in fields(Table)})

    @property
    def captioned(self) -> Table:
        """With the population in its title."""
        return replace(self.plain, title=_("{title}, for {population}", title=self.title, population=self.population))

    @property
    def csv(self) -> str:
        """The population has a column, since a line of its own would be read as a row."""
        rows = [[*row, self.population] for row in self.rows]
        return replace(self.plain, header=[*self.header, _("Population")], rows=rows).csv

    @property
    def markdown(self) -> str:
        return f"{self.plain.markdown}\n{as_markdown(self.captioned.title)}\n"

    @property
    def latex(self) -> str:
        return self.captioned.latex
