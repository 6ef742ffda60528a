"""Offline rules, a file each. They find defects, never matters of taste, and call no model."""

from promptassay.rules.rule import Rule

RULES: dict[str, Rule] = {}
