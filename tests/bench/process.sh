# shellcheck shell=bash disable=SC2016,SC2154
# The cost of starting and ending a process, its profile included. A section of scripts/bench.

# The contenders take turns too, so that a slow minute falls on all of them.
sampler=jemalloc-prof
timed=$(xargs -n 1 <<<"$sampler $contenders" | awk '!seen[$0]++')
for ((round = 0; round < pairs; round++)); do
    for contender in $timed; do
        runs=200
        [[ $contender != heaptrack ]] || runs=1
        time_pairs glibc "$contender" 1 "$runs" /usr/bin/true >>"$work/process.$contender"
    done
done

table_head 'Starting and ending `true`' "" "Milliseconds more than with no preload" \
    "Over what jemalloc's sampler adds"
for contender in $timed; do
    paste -d ' ' "$work/process.$contender" "$work/process.$sampler" >"$work/process"
    table_row "$contender" "$(printf '%.2f' "$(median_of '($3 - $1) / 1e6' "$work/process")")" \
        "$(printf '%.2f' "$(median_of '($3 - $1) / ($7 - $5)' "$work/process")")"
done
