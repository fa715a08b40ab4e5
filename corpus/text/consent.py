"""The values of a document's consent. It is empty if none is recorded."""

GIVEN = "given"
WITHDRAWN = "withdrawn"
