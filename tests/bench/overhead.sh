# shellcheck shell=bash disable=SC2016,SC2154
# Time and memory of each workload under each contender. A section of scripts/bench.

# describe WORKLOAD CONTENDER: sets `command`. The slow contenders get a tenth of each loop.
describe() {
    local inputs=tests/workloads churn=$build/tests/workloads/churn million=1000000
    ! is_slow "$2" || million=100000
    case $1 in
    python) command=(python3 "$inputs/records.py") ;;
    perl) command=(perl "$inputs/words.pl" 3) ;;
    lua) command=(lua5.4 "$inputs/trees.lua") ;;
    sqlite) command=(sqlite3 :memory: ".read $inputs/orders.sql") ;;
    jq) command=(jq -n -f "$inputs/groups.jq") ;;
    clang) command=(clang++ -O0 -c "$inputs/templates.cpp" -o /dev/null) ;;
    local-1) command=("$churn" local 1 $((20 * million))) ;;
    local-2) command=("$churn" local 2 $((20 * million))) ;;
    handoff) command=("$churn" handoff 1 $((10 * million))) ;;
    grow) command=("$churn" grow 2 $((2 * million))) ;;
    *) give_up "no workload is named $1" ;;
    esac
}

# Of the real programs, when all of them ran.
geometric_mean() {
    local program
    for program in $programs; do
        [[ ! -f $work/$1.$program ]] || median_of '$3 / $1' "$work/$1.$program"
    done | awk -v all="$(wc -w <<<"$programs")" '{ sum += log($1) }
        END { if (NR == all) printf "%.2f", exp(sum / NR); else printf "-" }'
}

read -ra columns <<<"$workloads"
for workload in $workloads; do
    describe "$workload" "$baseline"
done

table_head "Wall time over bare jemalloc's" "" "${columns[@]}" "Geometric mean of the six programs"
for contender in $contenders; do
    cells=()
    for workload in $workloads; do
        describe "$workload" "$contender"
        pair_with_baseline "$contender" "$work/$contender.$workload" "${command[@]}"
        cells+=("$(time_ratio "$work/$contender.$workload")")
    done
    table_row "$contender" "${cells[@]}" "$(geometric_mean "$contender")"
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
