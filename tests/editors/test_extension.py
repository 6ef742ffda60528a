"""The extension's source and manifest."""

import json

import pytest

from promptassay import __version__
from promptassay.config import Settings
from scripts import vsix
from tests.support import tools

MANIFEST = json.loads((tools.EXTENSION / "package.json").read_text(encoding="utf-8"))
DECLARED = {
    key.removeprefix("promptassay."): schema
    for key, schema in MANIFEST["contributes"]["configuration"]["properties"].items()
}


@pytest.mark.vscode
def test_tsc_and_eslint_pass(node_modules):
    vsix.npm("run", "check")  # raises on a finding


def test_it_has_the_servers_version_and_settings():
    assert MANIFEST["version"] == __version__
    own = {"server.path", "trace.server", "previewRewrites"}
    assert DECLARED.keys() - own == {field.alias for field in Settings.model_fields.values()}


def test_it_names_the_schemas_that_it_ships():
    rules = [
        rule for kind in ("yaml", "toml") for rule in MANIFEST["contributes"][f"{kind}Validation"]
    ]
    assert {tools.EXTENSION / rule["url"] for rule in rules} == {*tools.EXTENSION.glob("schemas/*")}


def test_no_default_overrides_the_users_config():
    """VS Code sends a default as if it were set, and 0 for a number that has none."""
    for key, schema in DECLARED.items():
        if key.startswith("max"):
            assert schema["default"] is None, key
        elif key in ("model", "judge", "writer"):
            assert "default" not in schema, key


def test_the_lock_file_names_no_registry():
    lock = json.loads((tools.EXTENSION / "package-lock.json").read_text(encoding="utf-8"))
    assert [name for name, package in lock["packages"].items() if "resolved" in package] == []
