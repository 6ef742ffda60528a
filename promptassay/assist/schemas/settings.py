"""The schemas of the settings, made from the models that read them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import NullableSchema

from promptassay.config import Settings
from promptassay.rules import RULES


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a title that repeats its key says nothing."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: v for k, v in super().default_schema(schema).items() if v is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def settings_schema(model: type[Settings], title: str) -> JsonSchemaValue:
    schema = model.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_ForToml
    )
    schema["definitions"] = schema.pop("$defs")
    rules = schema["properties"]["rules"]
    level, rules["additionalProperties"] = rules["additionalProperties"], False
    rules["properties"] = {
        name: {"description": rule.page.partition("\n")[0], **level} for name, rule in RULES.items()
    }
    return {**schema, "title": title}
