# shellcheck shell=bash disable=SC2016,SC2154
# The size of a large HTML report, and how long it takes to open and to answer. A section of
# scripts/bench.

# ask METHOD PARAMETERS: prints the result. Chromium's messages end with a zero byte.
ask() {
    local message
    jq --null-input --join-output --compact-output --arg method "$1" --argjson params "$2" \
        --arg session "$session" \
        '{id: 1, $method, $params} + if $session == "" then {} else {sessionId: $session} end,
         "\u0000"' >&5
    while IFS= read -r -d '' message <&6; do
        [[ $message != '{"id":'* ]] || break
    done
    jq --exit-status .result <<<"$message" || give_up "Chromium answered $message to $1"
}

# Prints what tests/bench/clicks.js finds, in a new browser.
visit_page() (
    local session='' target
    local flags=(--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
        --disable-sync --disable-background-networking --disable-component-update
        "--window-size=1280,900" --user-data-dir="$work/chromium")
    ((EUID != 0)) || flags+=(--no-sandbox)
    coproc chromium "${flags[@]}" 3<&0 4>&1 &>/dev/null
    exec 5>&"${COPROC[1]}" 6<&"${COPROC[0]}"
    target=$(ask Target.createTarget '{"url": "about:blank"}' | jq '{targetId, flatten: true}')
    session=$(ask Target.attachToTarget "$target" | jq --raw-output .sessionId)
    sleep 2 # the browser's own start is not the page's
    ask Page.navigate "$(jq --null-input --arg url "file://$1" '{$url}')" >/dev/null
    ask Runtime.evaluate "$(jq --raw-input --slurp '{expression: ., awaitPromise: true}' \
        tests/bench/clicks.js)" | jq --exit-status --raw-output .result.value
    session='' ask Browser.close '{}' >/dev/null
    wait
)

time_runs heaptally-all 1 clang++ -O0 -c tests/workloads/templates.cpp -o /dev/null >/dev/null
"$build/heaptally" report --format=html --output="$work/clang.html" "$work/output"
for ((left = slow_pairs; left > 0; left--)); do
    visit_page "$work/clang.html"
done >"$work/times"

table_head "The HTML page of the clang workload with all stacks, in Chromium (medians of $slow_pairs)" \
    Size "First paint, ms" "Median click, ms" "Slowest click, ms"
table_row "$(wc -c <"$work/clang.html" | numfmt --to=si --suffix=B)" \
    "$(median_of '$1' "$work/times")" "$(median_of '$2' "$work/times")" \
    "$(median_of '$3' "$work/times") ($(cut -d ' ' -f 4- "$work/times" | sort -u | paste -s -d ,))"
