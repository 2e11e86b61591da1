# shellcheck shell=bash disable=SC2154
# Whether a watching `heaptally top` slows the loops. A section of scripts/bench.

table_head "Watched by top: wall time over bare jemalloc's" churn Alone Watched
for loop in "local 1 20000000" "local 2 20000000" "handoff 1 10000000" "grow 2 2000000"; do
    read -ra words <<<"$loop"
    cells=()
    for contender in heaptally heaptally-watched; do
        pair_with_baseline "$contender" "$work/watching" "$build/tests/workloads/churn" "${words[@]}"
        cells+=("$(time_ratio "$work/watching")")
    done
    table_row "\`$loop\`" "${cells[@]}"
done
