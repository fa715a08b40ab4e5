from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chengwen.api.plumbing import refused
from corpus.accounts.access import admit
from corpus.models import Role

F = TypeVar("F", bound=Callable[..., Any])
Shape = type[serializers.Serializer]

LARGEST_ID = 2**63 - 1


class Pages(CursorPagination):
    ordering = "pk"
    page_size, page_size_query_param, max_page_size = 100, "limit", 500

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        position = str(cursor.position if cursor and cursor.position is not None else 0)
        if not (position.isascii() and position.isdecimal() and len(position) < 19):
            raise NotFound(self.invalid_cursor_message)
        return cursor


class View(APIView):
    """Under a project, `least` is the role that it takes."""

    least = Role.REVIEWER
    request: Any

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "project" in kwargs:
            admit(request, kwargs["project"], self.least)

    def handle_exception(self, error: Exception) -> Response:
        return refused(error) or super().handle_exception(error)

    def given(self, shape: Shape) -> dict[str, Any]:
        (sent := shape(data=self.request.data)).is_valid(raise_exception=True)
        return dict(sent.validated_data)

    def paged(self, rows: QuerySet[Any], show: Callable[[list[Any]], Iterable[Any]]) -> Response:
        pages = Pages()
        return pages.get_paginated_response(list(show(pages.paginate_queryset(rows, self.request) or [])))


def lists(shape: Shape, name: str, *filters: OpenApiParameter) -> Callable[[F], F]:
    """Describes a view that answers with pages of this shape."""
    links = {key: serializers.URLField(allow_null=True) for key in ("next", "previous")}
    paging = [
        OpenApiParameter("cursor", description="As in the address under `next`."),
        OpenApiParameter("limit", int, description="Up to 500; 100 by default."),
    ]
    page = inline_serializer(f"{name.title()}Page", links | {"results": shape(many=True)})
    return extend_schema(operation_id=f"list_{name}", parameters=[*filters, *paging], responses=page)


def identifier(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)
