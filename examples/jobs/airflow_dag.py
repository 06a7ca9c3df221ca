"""Holds `publish` until the day's load has been checked. Workers need `tieout`, TIEOUT_URL and TIEOUT_TOKEN."""

from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("orders", schedule="@daily", start_date=datetime(2027, 1, 1, tzinfo=UTC)):
    # A retry, or a cleared task, keeps its run id and gets a new gate. A blocked gate exits 1, and fails the task.
    load = BashOperator(
        task_id="load",
        bash_command='tieout job run load_orders --project shop --run-id "$RUN_ID" --at "$DAY" -- load-orders "$DAY"',
        env={"RUN_ID": "{{ run_id }}", "DAY": "{{ ds }}"},
        append_env=True,
    )
    publish = BashOperator(task_id="publish", bash_command='publish-orders "{{ ds }}"')
    load >> publish
