# shellcheck shell=bash disable=SC2016,SC2154
# Whether merging profiles takes time in proportion to their number. A section of scripts/bench.

# make_ranks COUNT: copies of one profile in $work/ranks-COUNT, 16 ranks to a host.
make_ranks() {
    local rank
    mkdir "$work/ranks-$1"
    for ((rank = 0; rank < $1; rank++)); do
        sed -E "s/^( *\"rank\": )-1/\\1$rank/; s/^( *\"host\": \")[^\"]*/\\1node$((rank / 16))/" \
            "$work"/rank/*.json >"$work/ranks-$1/sqlite3.$rank.json"
    done
}

# seconds_to_merge COUNT FORMAT
seconds_to_merge() {
    for ((left = pairs; left > 0; left--)); do
        time_runs glibc 1 "$build/heaptally" report --format="$2" "$work/ranks-$1"
    done >"$work/times"
    [[ $2 != text ]] || [[ $(tr -d , <"$work/glibc.out") == *"Spread over $1 ranks"* ]] ||
        give_up "the report is not of $1 ranks: $(grep Spread "$work/glibc.out")"
    median_of '$1 / 1e9' "$work/times"
}

"$build/heaptally" run --quiet --output="$work/rank" -- \
    sqlite3 :memory: ".read tests/workloads/orders.sql" >/dev/null
make_ranks 100
make_ranks 1000

table_head "Merging ranks' profiles of $(cat "$work"/rank/* | wc -c | numfmt --to=si --suffix=B)" \
    Format "Seconds for 100" "Seconds for 1,000" Ratio
for format in text html; do
    few=$(seconds_to_merge 100 "$format")
    many=$(seconds_to_merge 1000 "$format")
    table_row "$format" "$(printf %.2f "$few")" "$(printf %.2f "$many")" \
        "$(awk "BEGIN { printf \"%.1f\", $many / $few }")"
done
