# shellcheck shell=bash disable=SC2016,SC2154
# Time and memory of each workload under each contender. A section of scripts/bench.

workloads=${workloads:-$programs $loops}
read -ra columns <<<"$workloads"

table_head "Wall time over bare jemalloc's" "" "${columns[@]}" "Geometric mean of the six programs"
for contender in $contenders; do
    cells=()
    for workload in $workloads; do
        describe "$workload" "$contender"
        pair_with_baseline "$contender" "$work/$contender.$workload" "${command[@]}"
        cells+=("$(time_ratio "$work/$contender.$workload")")
    done
    table_row "$contender" "${cells[@]}" "$(geometric_mean "$contender" '$3 / $1' "$programs" 2)"
done

table_head "Maximum RSS over bare jemalloc's (and the difference in MiB)" "" "${columns[@]}"
for contender in $contenders; do
    cells=()
    for workload in $workloads; do
        cells+=("$(printf '%.2f (%+.0f)' "$(median_of '$4 / $2' "$work/$contender.$workload")" \
            "$(median_of '($4 - $2) / 1024' "$work/$contender.$workload")")")
    done
    table_row "$contender" "${cells[@]}"
done
