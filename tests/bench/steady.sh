# shellcheck shell=bash disable=SC2016,SC2154
# Processor time and memory of each mode, finer than the noise between runs. A section of
# scripts/bench.
#
# All contenders start at once and take turns on one core, where they meet the same noise.

read -ra columns <<<"${workloads:-$programs $others}"
core=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9][0-9]*\)$/\1/p' /proc/self/status)

# A row is a mode, or MODE@other for the same with the other library.
rows=()
declare -A baseline_of contender_of bare
for mode in $modes; do
    read -r contender over < <(mode_contenders "$mode")
    bare[$over]=1
    for row in "$mode" ${other_library:+"$mode@other"}; do
        [[ $row == "$mode" || $contender == heaptally* ]] || continue
        rows+=("$row")
        baseline_of[$row]=$over
        contender_of[$row]=$contender
    done
done

# start_run NAME CONTENDER COMMAND...: in the background, with $work/steady/NAME for its files.
start_run() {
    local chosen=$library
    [[ $1 != *@other ]] || chosen=$other_library
    mkdir -p "$work/steady/$1"
    (
        taskset --cpu-list --pid "$core" "$BASHPID"
        library=$chosen work=$work/steady/$1 time_runs "$2" 1 "${@:3}"
    ) >/dev/null &
    runs+=($!)
}

# run_together WORKLOAD: adds a line to each row's file, in the form of time_pairs.
run_together() {
    local runs=() run over row ours theirs failed=0
    describe "$1" "$baseline"
    for over in "${!bare[@]}"; do
        start_run "bare-$over" "$over" "${command[@]}"
    done
    for row in "${rows[@]}"; do
        start_run "$row" "${contender_of[$row]}" "${command[@]}"
    done
    for run in "${runs[@]}"; do
        wait "$run" || failed=1
    done
    ((!failed)) || exit 2
    for row in "${rows[@]}"; do
        ours=$work/steady/$row theirs=$work/steady/bare-${baseline_of[$row]}
        cmp -s "$theirs"/*.out "$ours"/*.out || give_up "$1 printed something else in mode $row"
        paste "$theirs/result" "$ours/result" | awk '{ print $3, $2, $6, $5 }' >>"$work/steady-$row.$1"
    done
}

# ratios_table TITLE EXPRESSION
ratios_table() {
    local row workload cells
    table_head "$1" Mode Over "${columns[@]}"
    for row in "${rows[@]}"; do
        cells=()
        for workload in "${columns[@]}"; do
            cells+=("$(printf '%.3f' "$(median_of "$2" "$work/steady-$row.$workload")")")
        done
        table_row "$row" "${baseline_of[$row]}" "${cells[@]}"
    done
}

# means ROW WORKLOADS
means() {
    local time rss
    time=$(geometric_mean "steady-$1" '$3 / $1' "$2" 3)
    rss=$(geometric_mean "steady-$1" '$4 / $2' "$2" 3)
    if [[ $time == - ]]; then echo -; else echo "$time, $rss"; fi
}

for ((round = 1; round <= rounds; round++)); do
    for workload in "${columns[@]}"; do
        [[ ! -t 2 ]] || printf '\r\e[Kround %d: %s' "$round" "$workload" >&2
        run_together "$workload"
    done
done
[[ ! -t 2 ]] || printf '\r\e[K' >&2

ratios_table "Processor time, sharing one core (medians of $rounds)" '$3 / $1'
ratios_table "Maximum RSS" '$4 / $2'
table_head "Geometric means of processor time and of maximum RSS" \
    Mode Over "The six" Others "All ten" "Held back"
for row in "${rows[@]}"; do
    table_row "$row" "${baseline_of[$row]}" "$(means "$row" "$programs")" "$(means "$row" "$others")" \
        "$(means "$row" "$programs $others")" "$(means "$row" "$held_back")"
done
