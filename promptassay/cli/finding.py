"""Finds the prompts that a command's paths mean."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from promptassay.config import Flags, find_root, load_config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import prompts_beside
from promptassay.prompt.cases.skill_evals import skill_of
from promptassay.prompt.formats import is_partial, looks_like_prompt
from promptassay.prompt.promptfoo_config import is_config
from promptassay.reports.file_report import shown_path
from promptassay.text.globs import lenient_spec
from promptassay.workflows.workspace import Workspace

_HIDDEN_FOLDERS_READ = (".github", ".claude", ".cursor", ".agents", ".codex", ".gemini")
_SKIPPED = ("node_modules", "site-packages")


def workspace_of(path: Path, flags: Flags) -> Workspace:
    root = find_root(path if path.is_dir() else path.parent, [Path.cwd().resolve()])
    return Workspace(load_config(root, flags))


def find_prompts(
    paths: Sequence[Path], flags: Flags, *, to_check: bool = False, tracked: Collection[Path] = ()
) -> dict[Path, Workspace]:
    """A file that is named is taken for a prompt. In a folder, only those that look like one.

    As in git, no `.gitignore` applies to what is `tracked`.
    """
    kept = {*tracked, *(folder for file in tracked for folder in file.parents)}
    found: dict[Path, Workspace] = {}
    for path in paths:
        workspace = workspace_of(path, flags)
        if path.is_dir():
            inside = dict(_under(path, workspace, flags, kept))
        elif is_config(path) or prompts_beside(path) or skill_of(path):
            inside = _tested_by(path, workspace)
        else:
            found[path] = workspace
            continue
        inside = {f: w for f, w in inside.items() if to_check or not _is_only_checked(f, w)}
        if not (inside or path.is_dir()):
            raise AssayError(f"No prompt was found for {shown_path(path)}. Name its file.")
        found |= inside
    return found


def _is_only_checked(file: Path, workspace: Workspace) -> bool:
    return is_partial(file) or (is_config(file) and not workspace.is_prompt(file))


def _tested_by(tests: Path, workspace: Workspace) -> dict[Path, Workspace]:
    if is_config(tests):  # it may lie where its prompts would not look for it
        workspace = Workspace(workspace.config, {tests: workspace.text(tests)})
    itself = [tests] * (is_config(tests) and workspace.is_checked(tests))
    return dict.fromkeys([*workspace.prompts_of(tests), *itself], workspace)


def _under(
    folder: Path, workspace: Workspace, flags: Flags, kept: set[Path]
) -> Iterator[tuple[Path, Workspace]]:
    """Less what a `.gitignore` on the way lists."""
    from pathspec import GitIgnoreSpec

    inherited = {str(folder): (workspace, list[tuple[Path, GitIgnoreSpec]]())}
    for parent, folders, files in os.walk(folder):
        here, (workspace, ignores) = Path(parent), inherited.pop(parent)
        if here != folder and (".git" in (*folders, *files) or "promptassay.toml" in files):
            workspace = workspace_of(here, flags)
        with suppress(AssayError):
            if ".gitignore" in files and (listed := workspace.files.read(here / ".gitignore")):
                ignores = [*ignores, (here, lenient_spec(listed))]

        def ignored(
            name: str, specs: list[tuple[Path, GitIgnoreSpec]] = ignores, at: Path = here
        ) -> bool:
            listed = any(s.match_file(f"{at.relative_to(base)}/{name}") for base, s in specs)
            return listed and at / name not in kept

        folders[:] = sorted(
            name
            for name in folders
            if name in _HIDDEN_FOLDERS_READ or not (name[0] == "." or name in _SKIPPED)
            if not ignored(f"{name}/")
        )
        inherited |= {os.path.join(parent, name): (workspace, ignores) for name in folders}
        for file in (here / name for name in sorted(files) if not ignored(name)):
            try:
                if is_config(file):
                    yield from _tested_by(file, workspace).items()
                elif workspace.is_checked(file):
                    yield file, workspace
            except AssayError:
                if looks_like_prompt(file, "", workspace.files):  # by its name: say what is wrong
                    yield file, workspace
