# shellcheck shell=bash disable=SC2154
# Whether heaptally's cost per call and its profile stay flat. A section of scripts/bench.

# scaling_row LABEL CHURN_ARGUMENT...
scaling_row() {
    local label=$1 contender cells=()
    shift
    for contender in "${ours[@]}"; do
        pair_with_baseline "$contender" "$work/scaling" "$build/tests/workloads/churn" "$@"
        cells+=("$(time_ratio "$work/scaling")" "$(cat "$work"/output/* | wc -c | numfmt --to=iec-i --suffix=B)")
    done
    table_row "$label" "\`$*\`" "${cells[@]}"
}

ours=() columns=()
for contender in $contenders; do
    if [[ $contender == heaptally* ]]; then
        ours+=("$contender")
        columns+=("$contender" "Its profile")
    fi
done
((${#ours[@]})) || return 0

table_head "Scaling: wall time over bare jemalloc's" "" churn "${columns[@]}"
scaling_row "1 thread" local 1 10000000
scaling_row "2 threads" local 2 10000000
scaling_row "64 threads" local 64 1000000
scaling_row "Ten times the run time" local 1 100000000
scaling_row "500,000 live blocks" grow 1 500000
scaling_row "Ten times the live blocks" grow 1 5000000
