"""What the API's views and serializers share."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from corpus.accounts.access import ProjectRequest, refuse_change_if_archived, require_role
from corpus.models import Role

MAX_ID = 2**63 - 1


# The base of every view under /api/projects/NAME/. It sets request.project and request.role.
# Views and serializers have comments where a docstring would be published in the OpenAPI schema.
class ProjectAPIView(APIView):
    required_role = Role.REVIEWER
    lookup_url_kwarg: str | None = "id"
    request: Any

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_role(request, kwargs["project"], self.required_role)
        refuse_change_if_archived(request, self.allows_while_archived)

    def allows_while_archived(self, request: ProjectRequest) -> bool:
        return False


class DownloadView(ProjectAPIView):
    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        """A download ignores the Accept header."""
        return super().perform_content_negotiation(request, force=True)


def validated_body(request: Request, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
    serializer = serializer_class(data=request.data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_ID, **options)
