"""JSON Schemas for the files that users write, in draft 7, which editors know best."""

from collections.abc import Callable
from typing import Any

from promptassay.assist.schemas.settings import settings_schema
from promptassay.assist.schemas.tests import tests_schema
from promptassay.config import WORKSPACE_FILE, Settings, UserSettings

_DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}

SCHEMAS: dict[str, Callable[[], dict[str, Any]]] = {
    "tests": lambda: _DRAFT | tests_schema(),
    "settings": lambda: _DRAFT | settings_schema(Settings, WORKSPACE_FILE),
    "config": lambda: _DRAFT | settings_schema(UserSettings, "promptassay's config.toml"),
}
