# shellcheck shell=bash disable=SC2016,SC2154
# What tags and tasks cost, against a malloc and its free under heaptally. A section of scripts/bench.

for ((run = 0; run < pairs; run++)); do
    time_runs heaptally 1 "$build/tests/bench/scopes" 5000000 >/dev/null
    cat "$work/heaptally.out"
done >"$work/scopes"

# scope_row LABEL FIELD BUDGET
scope_row() {
    table_row "$1" "$(printf '%.1f' "$(median_of "$2" "$work/scopes")")" \
        "$(printf '%.2f' "$(median_of "$2 / \$1" "$work/scopes")")" "$3"
}

table_head "Tags and tasks" "" Nanoseconds "In malloc/free pairs" Budget
scope_row "malloc and free" '$1' -
scope_row "A tag's begin and end" '$2' 2
scope_row "A task's begin and end" '$3' 10
