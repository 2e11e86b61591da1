# shellcheck shell=bash disable=SC2016,SC2154
# How the leak scan and the split of resident memory grow with the heap. A section of scripts/bench.

# median_ms JQ_PATH [VARIABLE=VALUE] COMMAND...: of a time in the final profile.
median_ms() {
    local path=$1 run
    shift
    for ((run = 0; run < pairs; run++)); do
        time_runs heaptally 1 "$@" >/dev/null
        jq ".processes[0] | select(.snapshot == 0) | $path" "$work"/output/*.json
    done >"$work/times"
    median_of '$1 / 1e6' "$work/times"
}

linked=$build/tests/bench/linked

table_head "The leak scan, in milliseconds" "Blocks of 32 bytes" "1 million" "10 million" Ratio
for shape in list shuffled lost; do
    few=$(median_ms .leaks.scan_ns HEAPTALLY_LEAKS=1 "$linked" "$shape" 1000000 32)
    many=$(median_ms .leaks.scan_ns HEAPTALLY_LEAKS=1 "$linked" "$shape" 10000000 32)
    table_row "$shape" "$(printf %.0f "$few")" "$(printf %.0f "$many")" \
        "$(awk "BEGIN { printf \"%.1f\", $many / $few }")"
done

table_head "A snapshot, with its split of resident memory" "Blocks of 1 KiB" "Milliseconds"
for mebibytes in 1 256 4096; do
    pause=$(median_ms '.epochs[0].pause_ns' "$linked" snapshot $((mebibytes * 1024)) 1024)
    table_row "$mebibytes MiB" "$(printf %.1f "$pause")"
done
