from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.arrays import ints
from catalog.editing.edges import Link, add_edge
from catalog.entities.naming import current_id, resolve
from catalog.vocabulary import EdgeKind
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.v1.shapes import (
    CURATION_REFUSALS,
    REFUSALS,
    Entity,
    Paging,
    Revised,
    Shape,
    list_of,
    name_field,
    page_of,
)
from lineage.glossary import add_term, all_terms, describe_terms, untie


class Term(Entity):
    definition = serializers.CharField()
    tied_total = serializers.IntegerField()
    tied = Entity(many=True)


class TermQuery(Paging):
    q = serializers.CharField(default="", help_text="Part of the name.")


class NewTerm(Shape):
    name = serializers.CharField()
    definition = serializers.CharField(default="", allow_blank=True)
    parent = name_field(default=None, allow_null=True, help_text="By default /Glossary.")  # type: ignore[assignment]


class Tie(Shape):
    entity = name_field()


class TermsView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(parameters=[TermQuery], responses={200: list_of(Term, paged=True), **REFUSALS})
    def get(self, request: Request) -> Response:
        """The terms, by name, each with what it is tied to."""
        query, view = TermQuery.of_query(request), view_of(request)
        terms = all_terms(view, query["q"])
        results = [term.as_json() for term in describe_terms(view, terms[page_of(query)])]
        return Response({"total": len(terms), "results": results})

    @extend_schema(request=NewTerm, responses={201: Term, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Add a term. It is an entity, and is edited and removed as one."""
        given, view = NewTerm.of_data(request.data), view_of(request)
        parent = resolve(view, given["parent"]) if given["parent"] else None
        _, made = add_term(view, given["name"], given["definition"], editor_of(request), parent)
        return Response(describe_terms(view_of(request), ints([made]))[0].as_json(), status=201)


class TiesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=Tie, responses={200: Revised, **CURATION_REFUSALS})
    def post(self, request: Request, term_id: int) -> Response:
        """Tie a term to a column or dataset, with a MAPS_TO edge."""
        view = view_of(request)
        link = Link(
            current_id(view, term_id),
            resolve(view, Tie.of_data(request.data)["entity"]),
            EdgeKind.MAPS_TO,
        )
        return Response({"revision": add_edge(view, link, editor_of(request))})

    @extend_schema(parameters=[Tie], responses={200: Revised, **CURATION_REFUSALS})
    def delete(self, request: Request, term_id: int) -> Response:
        """Untie them."""
        view = view_of(request)
        entity = resolve(view, Tie.of_query(request)["entity"])
        return Response(
            {"revision": untie(view, current_id(view, term_id), entity, editor_of(request))}
        )
