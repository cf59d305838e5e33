from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.arrays import ints
from catalog.vocabulary import EdgeKind
from catalog.write.edges import EdgeRef, add_edge
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    list_of,
    name_field,
    validated,
    validated_query,
)
from lineage.glossary import add_term, all_terms, describe_terms, untie
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer


class Term(EntitySerializer):
    definition = serializers.CharField()
    tied_total = serializers.IntegerField()
    tied = EntitySerializer(many=True)


class TermQuery(PageQuery):
    q = serializers.CharField(default="", help_text="Part of the name.")


class NewTerm(BaseSerializer):
    name = serializers.CharField()
    definition = serializers.CharField(default="", allow_blank=True)
    parent = name_field(default=None, allow_null=True, help_text="By default /Glossary.")  # type: ignore[assignment]


class Tie(BaseSerializer):
    entity = name_field()


class TermsView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(
        parameters=[TermQuery], responses={200: list_of(Term, paged=True), **READ_ERRORS}
    )
    def get(self, request: Request) -> Response:
        """The terms, by name, each with what it is tied to."""
        query, reader = validated_query(TermQuery, request), view_of(request)
        terms = all_terms(reader, query["q"])
        results = [term.as_json() for term in describe_terms(reader, terms[page_in(query)])]
        return Response({"total": len(terms), "results": results})

    @extend_schema(request=NewTerm, responses={201: Term, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Add a term. It is an entity, and is edited and removed as one."""
        given, reader = validated(NewTerm, request.data), view_of(request)
        parent = reader.resolve(given["parent"]) if given["parent"] else None
        _, made = add_term(reader, given["name"], given["definition"], editor_of(request), parent)
        return Response(describe_terms(view_of(request), ints([made]))[0].as_json(), status=201)


class TiesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=Tie, responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def post(self, request: Request, term_id: int) -> Response:
        """Tie a term to a column or dataset, with a MAPS_TO edge."""
        reader = view_of(request)
        link = EdgeRef(
            reader.current_id(term_id),
            reader.resolve(validated(Tie, request.data)["entity"]),
            EdgeKind.MAPS_TO,
        )
        return Response({"revision": add_edge(reader, link, editor_of(request))})

    @extend_schema(parameters=[Tie], responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def delete(self, request: Request, term_id: int) -> Response:
        """Untie them."""
        reader = view_of(request)
        entity = reader.resolve(validated_query(Tie, request)["entity"])
        return Response(
            {"revision": untie(reader, reader.current_id(term_id), entity, editor_of(request))}
        )


urlpatterns = [
    path("terms", TermsView.as_view()),
    path("terms/<int:term_id>/ties", TiesView.as_view()),
]
