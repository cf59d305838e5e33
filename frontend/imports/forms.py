from typing import Any

from django import forms

from catalog import limits
from catalog.errors import HeadwaterError, quoted
from catalog.models import Source
from catalog.write.commit import check_source_name
from lineage.formats.code_pages import PAGES
from lineage.imports.files import source_name_for
from lineage.imports.uploads import Upload


def _dialects() -> list[tuple[str, str]]:
    from lineage.formats.sql.dialects import dialect_names, title_of  # slow to import

    return [
        ("", "Detect"),
        *sorted(((n, title_of(n)) for n in dialect_names()), key=lambda pair: pair[1].lower()),
    ]


class SqlForm(forms.Form):
    dialect = forms.ChoiceField(
        choices=_dialects, required=False, widget=forms.Select({"class": "form-select"})
    )
    provider = forms.CharField(required=False, widget=forms.TextInput({"class": "form-control"}))
    schema = forms.CharField(required=False, widget=forms.TextInput({"class": "form-control"}))


class UploadForm(SqlForm):
    file = forms.FileField()
    source = forms.ModelChoiceField(
        Source.objects.filter(kind__in=Source.IMPORTED),
        required=False,
        to_field_name="name",
        empty_label="A new source",
        widget=forms.Select(attrs={"class": "form-select"}),
    )
    new_source = forms.CharField(required=False, max_length=limits.SOURCE_NAME_LENGTH)
    add = forms.BooleanField(required=False)
    skip_bad_rows = forms.BooleanField(required=False)
    headers = forms.NullBooleanField(
        required=False,
        widget=forms.Select(
            {"class": "form-select"},
            [("", "Detect"), ("true", "Every file has one"), ("false", "No file has one")],
        ),
    )
    encoding = forms.ChoiceField(
        choices=[("", "Detect"), *((page, f"{script} ({page})") for page, script in PAGES.items())],
        required=False,
        widget=forms.Select({"class": "form-select"}),
    )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("source"):
            given["name"] = given["source"].name
        elif "file" in given and "new_source" in given:
            given["name"] = given["new_source"] or source_name_for(given["file"].name)
            self._check_new(given["name"])
        return given

    def _check_new(self, name: str) -> None:
        try:
            check_source_name(name)
        except HeadwaterError as error:
            self.add_error("new_source", str(error))
        if Source.objects.filter(name=name).exists():
            message = f"{quoted(name)} is already a source. Choose it above to replace it."
            self.add_error("new_source", message)

    def upload(self) -> Upload:
        given = self.cleaned_data
        names = ("add", "skip_bad_rows", "headers", "encoding", *SqlForm.base_fields)
        options = {name: given[name] for name in names}
        return Upload(source=given["name"], dry_run=True, **options)
