"""Takes fields from JSON that a person wrote. Each ValueError names the field."""

from typing import Any


def field[Item](row: Any, name: str, kind: type[Item], default: Item | None = None) -> Item:
    if not isinstance(row, dict):
        raise ValueError("expected a JSON object")
    value = default if row.get(name) is None else row[name]
    if not isinstance(value, kind):
        kinds = {str: "text", list: "a list", bool: "true or false", int: "a whole number"}
        raise ValueError(
            f'"{name}" must be {kinds[kind]}' if name in row else f'"{name}" is missing'
        )
    return value
