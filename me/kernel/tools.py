"""A tool is a typed function: its docstring describes it, and its signature is its schema."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from me.errors import Problem
from me.kernel.actions import Action, Result

BUILT_IN = "built in"


class LeanSchema(GenerateJsonSchema):
    """Leaves out titles and nulls, which cost tokens in every request and tell the model nothing."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])


@lru_cache(maxsize=256)
def _model_of(function: Callable[..., object]) -> type[BaseModel]:
    """By the function and not the tool, so that a child agent builds none again."""
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    }
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


@lru_cache(maxsize=256)
def _schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=LeanSchema)
    del schema["title"], schema["additionalProperties"]
    return schema


class Tool:
    """A core tool is listed in every request; the others are reached through `find_tools` and `use_tool`."""

    source = BUILT_IN

    def __init__(self, function: Callable[..., Awaitable[Action | Result]], *, core: bool = False) -> None:
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self.core = core
        self._function = function

    @property
    def _arguments(self) -> type[BaseModel]:
        return _model_of(getattr(self._function, "__func__", self._function))

    @cached_property
    def schema(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": _schema_of(self._arguments)}

    async def __call__(self, arguments: Mapping[str, Any]) -> Action | Result:
        try:
            valid = self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            takes = ", ".join(self._arguments.model_fields) or "no arguments"
            raise Problem(f"Not run. {faults}. {self.name} takes {takes}.") from None
        return await self._function(**vars(valid))


class AddedTool(Tool):
    """One that comes with its schema, from a file or a server. It never takes a built-in tool's name."""

    def __init__(
        self,
        name: str,
        description: str,
        input_schema: Mapping[str, Any],
        source: str,
        plan: Callable[[dict[str, Any]], Awaitable[Action | Result]],
    ) -> None:
        self.name, self.description, self.source, self.core = name, description, source, False
        self.schema = {"name": name, "description": description, "input_schema": input_schema}
        self._function = plan

    async def __call__(self, arguments: Mapping[str, Any]) -> Action | Result:
        return await self._function(dict(arguments))
