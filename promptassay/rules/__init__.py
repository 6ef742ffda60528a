"""Offline rules, a file each. They find defects, never matters of taste, and call no model."""

from promptassay.rules.contradictory_limits import contradictory_limits
from promptassay.rules.dead_reference import dead_reference
from promptassay.rules.example_breaks_format import example_breaks_format
from promptassay.rules.format_limit import format_limit
from promptassay.rules.invalid_header import invalid_header
from promptassay.rules.invalid_schema import invalid_schema
from promptassay.rules.invalid_template import invalid_template
from promptassay.rules.invalid_tests import invalid_tests
from promptassay.rules.invisible_character import invisible_character
from promptassay.rules.leftover_placeholder import leftover_placeholder
from promptassay.rules.missing_file import missing_file
from promptassay.rules.missing_variable import missing_variable
from promptassay.rules.misspelt_key import misspelt_key
from promptassay.rules.misspelt_variable import misspelt_variable
from promptassay.rules.repeated_instruction import repeated_instruction
from promptassay.rules.rule import Rule
from promptassay.rules.secret import secret
from promptassay.rules.too_large import too_large
from promptassay.rules.too_long_for_model import too_long_for_model
from promptassay.rules.unclosed_fence import unclosed_fence
from promptassay.rules.unclosed_tag import unclosed_tag
from promptassay.rules.undefined_variable import undefined_variable
from promptassay.rules.unused_variable import unused_variable

RULES: dict[str, Rule] = {
    rule.name: rule
    for rule in (
        invalid_header,
        invalid_template,
        invalid_schema,
        invalid_tests,
        missing_file,
        missing_variable,
        too_large,
        undefined_variable,
        misspelt_variable,
        unused_variable,
        misspelt_key,
        dead_reference,
        secret,
        unclosed_tag,
        unclosed_fence,
        repeated_instruction,
        contradictory_limits,
        example_breaks_format,
        leftover_placeholder,
        invisible_character,
        format_limit,
        too_long_for_model,
    )
}
