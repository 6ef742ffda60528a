"""The editor's panel: the report with its actions, and the dialogs of compare and optimise.

The client shows this HTML, sends back a form's values as it changes, and runs a button's command.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from promptassay.protocol.assessment import digest
from promptassay.protocol.commands import Arguments
from promptassay.protocol.comparison import SlotRole
from promptassay.protocol.optimization import MOST_ROUNDS, Optimization
from promptassay.reports.file_report import FileReport
from promptassay.reports.page import laid_out, templates
from promptassay.reports.plots import by_round
from promptassay.workflows.comparing.lineup import Draft, Rival
from promptassay.workflows.optimize import Outlook


@dataclass(frozen=True)
class Offers:
    """What can be done to the text as it is now."""

    patches: Mapping[str, str] = field(default_factory=dict)
    """Each one's title, by its id."""
    findings: Sequence[str] = ()


@dataclass(frozen=True)
class Panel:
    name: str
    form: Arguments
    running: bool

    def _render(self, part: str, **values: object) -> dict[str, str]:
        page = templates().get_template("panel.html")
        shared = {"panel": self, "form": self.form, "part": part}
        style = "".join(templates().get_template(n).render() for n in ("page.css", "panel.css"))
        return {"uri": self.form.uri, "style": style, "body": page.render(shared | values)}

    def message(self, text: str) -> dict[str, str]:
        return self._render("message.html", message=text)

    def results(self, report: FileReport, offers: Offers | None = None) -> dict[str, str]:
        return self._render("result.html", file=laid_out(report), offers=offers)

    def compare_dialog(
        self, rivals: Sequence[Rival], draft: Draft, *, has_own_slots: bool
    ) -> dict[str, str]:
        listed = {rival.slot for rival in rivals}
        typed = [Rival(name, name) for name in self.form.others if name not in listed]
        return self._render(
            "compare_dialog.html",
            rivals=[*rivals, *typed],
            draft=draft,
            has_own_slots=has_own_slots,
            all_roles=get_args(SlotRole),
        )

    def optimize_dialog(self, models: Sequence[str], outlook: Outlook) -> dict[str, str]:
        values = {"models": models, "outlook": outlook, "most_rounds": MOST_ROUNDS}
        return self._render("optimize_dialog.html", **values)

    def run_card(self, report: FileReport, state: Optimization | None) -> dict[str, str]:
        plots = [plot for plot in by_round(state) if len(plot.points) > 1] if state else []
        return self._render("run_card.html", state=state, plots=plots, hide=report.masked)

    def result_card(self, report: FileReport, current_text: str) -> dict[str, str]:
        now = {"current_text": current_text, "base": digest(current_text)}
        return self._render("result_card.html", file=laid_out(report), **now)
