"""The attributes of the lake's types as typed values, with their defaults."""

import json
import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_pascal

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError

_CONTROLS = {r"\t": "\t", r"\n": "\n", r"\r": "\r"}


def escaped(text: str) -> str:
    """An attribute loses the white space at its ends, and a delimiter may be nothing else."""
    return re.sub(r"^\s|\s$|[\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04X}", text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\u((?![dD][89a-fA-F])[0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)), text)


def _delimiter(text: str) -> str:
    return _unescaped(re.sub(r"\\[tnr]", lambda found: _CONTROLS[found[0]], text))


def _parsed(given: Any) -> Any:
    return json.loads(given) if isinstance(given, str) else given


def _as_written(given: Any) -> Any:
    return json.dumps(given) if isinstance(given, bool | int | float) else given


Exact = Annotated[str, BeforeValidator(_unescaped)]
Delimiter = Annotated[str, BeforeValidator(_delimiter)]
Day = Annotated[date, BeforeValidator(lambda text: text[:10])]
Mapping = Annotated[dict[str, Any], BeforeValidator(_parsed)]
Written = Annotated[str | None, BeforeValidator(_as_written)]


class Settings(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, frozen=True, defer_build=True)

    @classmethod
    def of(cls, properties: Properties) -> Self:
        try:
            return cls.model_validate({name: v[0] for name, v in properties.items() if v})
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise HeadwaterError(f"{field} does not fit: {first['msg']}.") from None


class ProviderSettings(Settings):
    database_name: str = ""
    image: str = ""


class DatasetSettings(Settings):
    detail: str = ""
    image: str = ""
    additional_properties: Mapping = Field(default_factory=dict)
    regular_expression: str = Field("", max_length=500)
    start_valid_date: Day = date.min
    end_valid_date: Day = date.max
    files_per_drop: int = Field(1, ge=0)
    format: Literal["csv", "parquet"] = "csv"
    encoding: str = "UTF-8"
    header_lines: int = Field(0, ge=0, le=10_000)
    field_delimiter: Delimiter = ","
    row_delimiter: Delimiter = "\n"
    null_text: Exact = ""
    serde: str = ""
    serde_properties: str = ""
    table_name: str = Field("", max_length=256)
    table_format: Literal["Orc", "Parquet", "Delta"] = "Parquet"
    view_definition: str = ""
    is_merged: bool = False
    generate_delta_table: bool = False
    re_create_table_on_deployment: bool = False
    last_updated: str = ""
    last_deployed: str = ""
    encryption_key_reference: str = Field("headwater.encryptionKey", pattern=r"^[\w.-]+$")
    delta_attribute: str = ""
    auxiliary_delta_attribute: str = ""
    custom_get_max_value_expression: str = ""


class ValueFormat(Settings):
    model_config = ConfigDict(extra="forbid")

    source_value: Written = None
    reg_exp: str | None = None
    expression: Written = Field(None, alias="HQLExpression")
    lookup_expression: str | None = None


class ColumnSettings(Settings):
    source_name: str = Field("", max_length=150)
    order: int | None = None
    hive_type: str = Field("STRING", max_length=2_000)
    sql_type: str = Field("", alias="SQLType")
    max_len: int = 0
    is_nullable: bool = True
    need_trim: bool = False
    remove_quotes: bool = False
    treat_empty_as_null: bool = False
    replaced_text: Exact = ""
    replacement_text: Exact = ""
    special_format: str = ""
    validation_text: str = ""
    is_primary_key: bool = False
    is_partition_column: bool = False
    is_calculated: bool = False
    is_metadata: bool = False
    is_encrypted: bool = False
    formats: Annotated[list[ValueFormat], BeforeValidator(_parsed)] = Field(default_factory=list)


@dataclass(frozen=True)
class Column:
    name: str
    settings: ColumnSettings

    @property
    def is_in_file(self) -> bool:
        return not (self.settings.is_calculated or self.settings.is_metadata)

    @property
    def name_in_file(self) -> str:
        return self.settings.source_name or self.name

    @property
    def calculation(self) -> str:
        """Of one that is not in the file."""
        bare = (f.expression for f in self.settings.formats if f.source_value is f.reg_exp is None)
        return self.settings.special_format or next(bare, None) or ""


@dataclass(frozen=True)
class Dataset:
    provider_name: str
    provider: ProviderSettings
    name: str
    settings: DatasetSettings
    columns: list[Column]  # in their order

    @property
    def database(self) -> str:
        return self.provider.database_name or _plain(self.provider_name)

    @property
    def table(self) -> str:
        return self.settings.table_name or _plain(self.name)

    @property
    def file_columns(self) -> list[Column]:
        return [column for column in self.columns if column.is_in_file]

    @property
    def keys(self) -> list[Column]:
        return [column for column in self.columns if column.settings.is_primary_key]

    def column(self, name: str) -> Column | None:
        """Spark ignores letter case."""
        return next((c for c in self.columns if c.name.casefold() == name.casefold()), None)


def in_order(columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda c: (c.settings.order is None, c.settings.order or 0))


def _plain(name: str) -> str:
    """Spark's own catalog takes no other characters in a table's name, even in quotes."""
    return re.sub(r"[^A-Za-z0-9_]", lambda m: f"u{ord(m[0]):04x}" if m[0].isalnum() else "_", name)
