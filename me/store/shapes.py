"""Checks a line of a log against a type."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from me.store.files import encode_json


@cache
def adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def fits(kind: type, fields: object) -> bool:
    """Whether a record has that type's shape. One that was damaged or edited amiss is passed over."""
    try:
        adapter(kind).validate_json(encode_json(fields), strict=True)
    except ValidationError:
        return False
    return True
