#!/bin/sh
# For the Helm chart's CronJob: exports yesterday, in UTC, to the folders that DuckDB reads as partitions.
# Usage: export-day.sh FOLDER
set -eu
today=$(date -u +%F)
day=$(date -u -d "$today - 1 day" +%F)
for kind in events deliveries; do
  mkdir -p "$1/$kind/day=$day"
  hookline export "$kind" --since "$day" --until "$today" --output "$1/$kind/day=$day/all.jsonl.gz"
done
