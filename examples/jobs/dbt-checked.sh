#!/bin/sh
# Builds the staging models for a day, and the marts only if the gate opens.  Usage: dbt-checked.sh 2026-12-31
set -eu
day=$1

tieout job run load_orders --project shop --at "$day" -- dbt build --select staging --vars "{day: '$day'}"
dbt build --select marts --vars "{day: '$day'}"
