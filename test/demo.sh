#!/bin/sh
# Runs the main job on a generated log, in the folder given.
set -eu

mkdir -p "$1"
cd "$1"
generate access 300000 1 >access.log
generate access 300000 2 | gzip -1 >access.log.2.gz

job="splitlines access.log access.log.2.gz |
  colscan -w 'status >= 500' -g path -a 'count(*) as n, sum(bytes)' -s 'n desc' -n 10 |
  tuplecat -t table"
printf '\n$ cd %s\n$ %s\n\n' "$1" "$job"
eval "$job"
