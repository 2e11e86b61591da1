# shellcheck shell=bash disable=SC2016,SC2154
# What a loop of munmap and mmap costs, by the number of live ranges. A section of scripts/bench.

# remap_row RANGES PAGES
remap_row() {
    local run contender
    for ((run = 0; run < pairs; run++)); do
        for contender in glibc heaptally; do
            time_runs "$contender" 1 "$build/tests/bench/remaps" "$1" 200000 "$2" >/dev/null
        done
        paste "$work/glibc.out" "$work/heaptally.out"
    done >"$work/mapped"
    table_row "$1" "$2" "$(printf '%.0f' "$(median_of '$1' "$work/mapped")")" \
        "$(printf '%.0f' "$(median_of '$2 - $1' "$work/mapped")")" \
        "$(printf '%.2f' "$(median_of '$2 / $1' "$work/mapped")")"
}

table_head "A munmap and an mmap" "Live ranges" "Pages touched" "Nanoseconds with no preload" \
    "Nanoseconds more" Ratio
for pages in 0 1; do
    for ranges in 1 100 10000 60000; do
        remap_row "$ranges" "$pages"
    done
done
