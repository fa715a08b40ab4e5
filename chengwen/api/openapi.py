"""Names the pages of lists in the OpenAPI schema."""

from drf_spectacular.openapi import AutoSchema


class PageNamingSchema(AutoSchema):
    def get_paginated_name(self, serializer_name: str) -> str:
        """The operation list_jobs returns a JobsPage."""
        return self.get_operation_id().removeprefix("list_").title() + "Page"
