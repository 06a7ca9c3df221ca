"""Other systems' reports, each turned into the one job event. An AWS service is a module here, and its line below."""

from tieout.jobs.adapters import batch, emr, emr_serverless, glue, step_functions
from tieout.jobs.adapters.report import Adapter

BY_EVENT_SOURCE: dict[str, Adapter] = {
    "aws.batch": batch.adapt,
    "aws.emr": emr.adapt,
    "aws.emr-serverless": emr_serverless.adapt,
    "aws.glue": glue.adapt,
    "aws.states": step_functions.adapt,
}
