"""The query of a request, and its description for OpenAPI."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from inkread.core.errors import InputError
from inkread.core.modes import check_mode
from inkread.core.selection import Selection
from inkread.outputs.formats import Format


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt option must fail, not be ignored

    @model_validator(mode="before")
    @classmethod
    def _without_password(cls, query: dict[str, Any]) -> dict[str, Any]:
        if "password" in query:
            raise ValueError("send the password as a form field: addresses end up in logs")
        return query


class ReadingOptions(_Query):
    pages: str | None = Field(None, max_length=1000, description="Such as `1-3,7` or `10-`.")
    force: bool = Field(False, description="Read PDFs from their pixels even where they have text.")
    fast: bool = Field(False, description="Read every line with the small recognizer.")
    accurate: bool = Field(False, description="Detect at a larger scale, and rescore more.")
    allow: str | None = Field(None, description="Give only these characters and spaces.")

    @model_validator(mode="after")
    def _one_mode(self) -> Self:
        check_mode(self.fast, self.accurate)
        return self

    @field_validator("pages")
    @classmethod
    def _selection(cls, pages: str | None) -> str | None:
        try:
            Selection.of(pages)
        except InputError as error:
            raise ValueError(str(error)) from error
        return pages

    @field_validator("allow")
    @classmethod
    def _characters(cls, characters: str | None) -> str | None:
        if characters is not None and not characters.strip():
            raise ValueError("give at least one character besides the space")
        return characters


class WritingOptions(_Query):
    format: Format = Format.JSON
    discard_signature: bool = Field(
        False, description="Make a signed PDF searchable, without its signature."
    )
    highlight: bool = Field(True, description="Mark what may be wrong in Word and Excel files.")


class Options(WritingOptions, ReadingOptions):
    pass


class Problem(BaseModel):
    detail: str = Field(description="One line that names the cause.")
