# shellcheck shell=bash disable=SC2016,SC2154
# The size of a large HTML report, and how long it takes to open. A section of scripts/bench.

# Prints the median time from Chromium's start until it has saved a screenshot of a page.
seconds_to_show() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--window-size=1280,1600")
    ((EUID != 0)) || flags+=(--no-sandbox)
    for ((left = pairs; left > 0; left--)); do
        time_runs glibc 1 chromium "${flags[@]}" --user-data-dir="$work/output/chromium" \
            --screenshot="$work/page.png" "$1"
    done >"$work/times"
    printf '%.2f' "$(median_of '$1 / 1e9' "$work/times")"
}

time_runs heaptally-all 1 clang++ -O0 -c tests/workloads/templates.cpp -o /dev/null >/dev/null
"$build/heaptally" report --format=html --output="$work/clang.html" "$work/output"

table_head "The HTML page of the clang workload, with all stacks" "" Size \
    "Seconds to start Chromium, open it and take a screenshot"
table_row "An empty page" - "$(seconds_to_show about:blank)"
table_row "The report" "$(wc -c <"$work/clang.html" | numfmt --to=si --suffix=B)" \
    "$(seconds_to_show "file://$work/clang.html")"
