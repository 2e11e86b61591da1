# shellcheck shell=bash disable=SC2016,SC2154
# Reporting on a large profile, beside heaptrack's report on the same work. A section of scripts/bench.

describe clang heaptally-all
time_runs heaptrack 1 "${command[@]}" >/dev/null
mv "$work/output" "$work/traced"
time_runs heaptally-all 1 "${command[@]}" >/dev/null
mv "$work/output" "$work/unnamed"
"$build/heaptally" report --format=json --output="$work/named.json" "$work/unnamed"

for ((left = pairs; left > 0; left--)); do
    theirs=$(time_runs glibc 1 heaptrack_print "$work"/traced/*)
    for profile in unnamed named.json; do
        echo "$theirs $(time_runs glibc 1 "$build/heaptally" report "$work/$profile")" \
            >>"$work/times.$profile"
    done
done

# report_row TITLE FIELD FILE: FIELD is that of the nanoseconds.
report_row() {
    table_row "$1" "$(printf '%.2f' "$(median_of "\$$2 / 1e9" "$3")")" \
        "$(printf '%.2f' "$(median_of "\$$2 / \$1" "$3")")" \
        "$(printf '%.0f' "$(median_of "\$($2 + 1) / 1024" "$3")")"
}

table_head "Reporting on the clang workload, with all stacks" "" Seconds "Over heaptrack_print" \
    "Maximum RSS in MiB"
report_row heaptrack_print 1 "$work/times.unnamed"
report_row "heaptally report, naming included" 3 "$work/times.unnamed"
report_row "heaptally report, once it has names" 3 "$work/times.named.json"
