"""The OpenAPI schema, and the reference page that is made from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

Node = dict[str, Any]  # any object in the OpenAPI document


@dataclass(frozen=True)
class FieldRow:
    name: str
    type: str
    required: bool
    description: str


@login_not_required
@require_safe
def schema(_request: HttpRequest) -> HttpResponse:
    content = OpenApiJsonRenderer().render(_openapi_document(), renderer_context={})
    return HttpResponse(content, content_type="application/json")


@login_not_required
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    document = _openapi_document()
    components = document["components"]["schemas"]
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "segments": path.split("/"),
            "description": operation.get("description", ""),
            "request_fields": list(_request_fields(operation, components)),
            "response_fields": list(_response_fields(operation, components)),
        }
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    return render(request, "api.html", {"operations": operations})


def _openapi_document() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


def _request_fields(operation: Node, components: Node) -> Iterator[FieldRow]:
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "query":
            yield _field_row(parameter["name"], parameter | parameter["schema"], components, required=False)
    body = _body_schema(operation.get("requestBody", {}))
    yield from _nested_fields(body, components, show_required=True)


def _response_fields(operation: Node, components: Node) -> Iterator[FieldRow]:
    first_response = next(iter(operation["responses"].values()))
    return _nested_fields(_body_schema(first_response), components, show_required=False)


def _body_schema(message: Node) -> Node:
    """The schema of a request's or a response's first media type. Empty if it has no body."""
    return next((media_type["schema"] for media_type in message.get("content", {}).values()), {})


def _nested_fields(node: Node, components: Node, show_required: bool, prefix: str = "") -> Iterator[FieldRow]:
    """The fields of an object or of a list's items, at every depth, under names such as drafts.labels.code."""
    node = _resolve_reference(node.get("items", node), components)
    for name, field in node.get("properties", {}).items():
        required = show_required and name in node.get("required", ())
        yield _field_row(prefix + name, field, components, required)
        yield from _nested_fields(field, components, show_required, prefix=f"{prefix}{name}.")


def _field_row(name: str, field: Node, components: Node, required: bool) -> FieldRow:
    field = _resolve_reference(field, components)
    type_name = " | ".join(map(str, field["enum"])) if "enum" in field else field.get("type", "JSON")
    return FieldRow(name, type_name, required, field.get("description", ""))


def _resolve_reference(node: Node, components: Node) -> Node:
    """A $ref stands in the node itself, or first in its allOf or oneOf."""
    first, *_others = node.get("allOf") or node.get("oneOf") or [node]
    if "$ref" not in first:
        return node
    component: Node = components[first["$ref"].removeprefix("#/components/schemas/")]
    return component | node
