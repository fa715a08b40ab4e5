"""The OpenAPI schema, and a page made from it."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer


def _schema() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@login_not_required
@require_safe
def schema(_request: HttpRequest) -> HttpResponse:
    return HttpResponse(OpenApiJsonRenderer().render(_schema(), renderer_context={}), content_type="application/json")


@login_not_required
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    whole = _schema()
    known = whole["components"]["schemas"]
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "description": own.get("description", ""),
            "takes": [
                *(
                    _row(one["name"], one | one["schema"], False, known)
                    for one in own.get("parameters", ())
                    if one["in"] == "query"
                ),
                *_rows(_body(own.get("requestBody", {})), known, marks_required=True),
            ],
            "gives": list(_rows(_body(next(iter(own["responses"].values()))), known)),
        }
        for path, methods in whole["paths"].items()
        for method, own in methods.items()
    ]
    return render(request, "api.html", {"operations": operations})


def _body(message: Any) -> Any:
    return next((form["schema"] for form in message.get("content", {}).values()), {})


def _resolved(shape: Any, known: Any) -> Any:
    inner = shape.get("allOf", shape.get("oneOf", [shape]))[0]
    return known[inner["$ref"].rpartition("/")[2]] | shape if "$ref" in inner else shape


def _rows(shape: Any, known: Any, prefix: str = "", marks_required: bool = False) -> Iterator[dict[str, Any]]:
    shape = _resolved(shape.get("items", shape), known)
    for name, own in shape.get("properties", {}).items():
        yield _row(prefix + name, own, marks_required and name in shape.get("required", ()), known)
        yield from _rows(own, known, f"{prefix}{name}.", marks_required)


def _row(name: str, shape: Any, required: bool, known: Any) -> dict[str, Any]:
    shape = _resolved(shape, known)
    kind = " | ".join(map(str, shape["enum"])) if "enum" in shape else shape.get("type", "JSON")
    return {"name": name, "type": kind, "required": required, "description": shape.get("description", "")}
