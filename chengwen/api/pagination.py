"""Cursor pagination for every list, and its description in the OpenAPI schema."""

import re
from typing import Any

from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request

STORABLE_ID = re.compile(r"[0-9]{1,18}")


class IdCursorPagination(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 500

    def decode_cursor(self, request: Request) -> Cursor | None:
        """DRF would pass any position on to the database."""
        cursor = super().decode_cursor(request)
        if cursor and cursor.position is not None and not STORABLE_ID.fullmatch(str(cursor.position)):
            raise NotFound(self.invalid_cursor_message)
        return cursor

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        return [
            _query_parameter("cursor", "string", "As in the URL under `next`."),
            _query_parameter("limit", "integer", "Up to 500; 100 by default."),
        ]

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "properties": {"next": link, "previous": link, "results": schema},
            "required": ["next", "previous", "results"],
        }


def _query_parameter(name: str, json_type: str, description: str) -> dict[str, Any]:
    return {"in": "query", "name": name, "schema": {"type": json_type}, "description": description}
