"""Drafts a tests file for a prompt that has none."""

from promptassay.errors import AssayError
from promptassay.prompt.cases.load import load_suite, tests_beside
from promptassay.protocol.assessment import Source
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject
from promptassay.writer.draft_tests import tests_request, write_tests


async def draft_tests(job: Job, subject: Subject) -> Source:
    """The new file, which is not written."""
    prompt, files = subject.prompt, job.workspace.files
    subject.require_runnable()
    beside = tests_beside(prompt.path)
    if taken := next(filter(files.exists, beside), None):
        raise AssayError(f"{taken.name} is there already. Add to it, or move it away first.")

    def fault_in(text: str) -> str | None:
        suite = load_suite(prompt, files, Source(path=beside[0], text=text))
        return next((problem.message for _, problem in suite.problems), None)

    writer = await job.model("writer", prompt)
    request = tests_request(prompt, inputs_only=writer.is_small)
    await writer.admit(request)
    job.context.host.progress("Drafting tests")
    return Source(path=beside[0], text=await write_tests(writer, request, fault_in))
