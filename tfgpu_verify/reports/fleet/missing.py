"""The report that stands in for a host that sent none."""

from __future__ import annotations

import time

from ...causes import Cause
from ...model import TIME_FORMAT, Json, document

# What a report holds in place of checks when the gate never answered.
CONNECTION_CHECK = "connection"
_DETAIL_LENGTH = 400


def missing_report(host: str, cause: Cause, detail: str) -> Json:
    """Programs say what went wrong last, so the end is kept."""
    summary = " ".join(detail.split())[-_DETAIL_LENGTH:] or cause.meaning
    finding = {"id": CONNECTION_CHECK, "status": "fail", "cause": cause.id, "summary": summary}
    return document(
        cause.id,
        verdict="fail",
        level=None,
        host=host,
        time=time.strftime(TIME_FORMAT, time.gmtime()),
        versions={},
        gpus=[],
        checks=[finding | {"fix": cause.fix}],
    )
