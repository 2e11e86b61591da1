# shellcheck shell=bash disable=SC2016,SC2154
# A build of many short processes: gcc, cc1 and as for each file. A section of scripts/bench.

files=333
mkdir "$work/sources"
for ((file = 0; file < files; file++)); do
    echo "int f$file(void) { return $file; }" >"$work/sources/f$file.c"
done
echo 'all: $(patsubst %.c,%.o,$(wildcard *.c))' >"$work/sources/Makefile"

table_head "A make of $files one-line C files, one at a time, once" "" Seconds "Over make alone" \
    "The same by processor time" Profiles
for contender in glibc jemalloc heaptally heaptally-run; do
    rm -f "$work"/sources/*.o
    time_runs "$contender" 1 make --silent --directory "$work/sources" >/dev/null
    [[ $contender != glibc ]] || cp "$work/result" "$work/alone"
    read -r seconds by_clock by_processor < <(paste -d ' ' "$work/alone" "$work/result" |
        awk '{ printf "%.1f %.2f %.2f\n", $4 / 1e9, $4 / $1, $6 / $3 }')
    size=-
    [[ $contender != heaptally* ]] || size=$(du -sb "$work/output" | cut -f 1 | numfmt --to=si --suffix=B)
    table_row "$contender" "$seconds" "$by_clock" "$by_processor" "$size"
done
