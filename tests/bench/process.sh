# shellcheck shell=bash disable=SC2016,SC2154
# The cost of starting and ending a process, its profile included. A section of scripts/bench.

table_head 'Starting and ending `true`' "" "Milliseconds more than with no preload"
for contender in $contenders; do
    runs=200
    [[ $contender != heaptrack ]] || runs=1
    time_pairs glibc "$contender" "$pairs" "$runs" /usr/bin/true >"$work/process"
    table_row "$contender" "$(printf '%.2f' "$(median_of '($3 - $1) / 1e6' "$work/process")")"
done
