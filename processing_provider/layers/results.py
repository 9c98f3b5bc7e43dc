"""Writing models and reports."""

from collections.abc import Callable

from ...algorithms.modelfile import Storable, save_model
from ...algorithms.reports.page import Page
from ..job import Job


def write_report(job: Job, build: Callable[[], Page]) -> None:
    """The report is built only if it is asked for."""
    if job.given("REPORT"):
        job.output_file("REPORT").write_text(build().html(), encoding="utf-8")


def write_summary(job: Job, summary: str) -> None:
    job.results["SUMMARY"] = summary
    job.feedback.pushInfo(summary)


def write_trained(job: Job, model: Storable, r2: float, rmse: float, summary: str, report: Callable[[], Page]) -> None:
    save_model(model, job.output_file("OUTPUT"))
    job.results |= {"CV_R2": r2, "CV_RMSE": rmse}
    write_summary(job, summary)
    write_report(job, report)
