# shellcheck shell=bash disable=SC2154
# What each part of heaptally's work costs the real programs. A section of scripts/bench.
#
# The parts differ by less than the noise between runs. So all run at once and take turns on one
# core, where they meet the same noise, and their processor times are compared.

parts=(jemalloc jemalloc-prof table-only heaptally-none heaptally glibc)

# processor_seconds CONTENDER COMMAND...
processor_seconds() {
    local TIMEFORMAT='%3U %3S' words times
    mapfile -t words < <(launcher "$1")
    times=$({ time in_plain_environment taskset --cpu-list 0 env "${words[@]}" "${@:2}" \
        &>/dev/null; } 2>&1) || give_up "${*:2} failed under $1"
    awk '{ print $1 + $2 }' <<<"$times"
}

# run_together NAME COMMAND...: adds a line to each part's file, in the form of time_pairs.
run_together() {
    local part runs=()
    renew_library
    processor_seconds "$baseline" "${@:2}" >"$work/seconds" &
    runs+=($!)
    for part in "${parts[@]}"; do
        processor_seconds "$part" "${@:2}" >"$work/$part.seconds" &
        runs+=($!)
    done
    for part in "${runs[@]}"; do
        wait "$part"
    done
    for part in "${parts[@]}"; do
        echo "$(<"$work/seconds") 0 $(<"$work/$part.seconds") 0" >>"$work/shares-$part.$1"
    done
}

for program in $programs; do
    describe "$program" "$baseline"
    for ((round = 0; round < slow_pairs; round++)); do
        run_together "$program" "${command[@]}"
    done
done

read -ra columns <<<"$programs"
table_head "Processor time over bare jemalloc's, sharing one core" "" "${columns[@]}" "Geometric mean"
for part in "${parts[@]}"; do
    cells=()
    for program in $programs; do
        cells+=("$(time_ratio "$work/shares-$part.$program")")
    done
    table_row "$part" "${cells[@]}" "$(geometric_mean "shares-$part")"
done
