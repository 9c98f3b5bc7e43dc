from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class SelectRadii(Algorithm):
    theme = "training"

    def displayName(self) -> str:
        return tr("Select radii")

    def explanation(self) -> list[str]:
        return [
            tr("Finds the radius at which each morphology indicator best explains the levels of monitoring sites."),
            tr(
                "The table gives R2 and its significance for each indicator and radius. Each site counts once, "
                "however many readings it has."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            *shared.readings(),
            *shared.survey(),
            p.vector_output("OUTPUT", tr("Radii"), tr("A row for each indicator and radius."), p.TABLES),
            shared.report(),
            shared.summary(),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.monitors.radii import RadiusFit, fit_radii
        from ...algorithms.reports.monitors import radii_report, radii_summary
        from .. import layers

        sites = layers.Sites(job)
        survey = layers.read_survey(job, sites.reader)
        fits = fit_radii(sites.measured(), sites.scene(max(survey.radii_m)), survey, job.progress())
        layers.write_table(job, "OUTPUT", dict(zip(RadiusFit._fields, zip(*fits, strict=True), strict=True)))
        layers.write_summary(job, radii_summary(fits))
        layers.write_report(job, lambda: radii_report(fits, job.notes))


ALGORITHM = SelectRadii
