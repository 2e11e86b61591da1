# shellcheck shell=bash
# What the benchmark's sections measure with. Sourced by scripts/bench, which sets $build,
# and $work to a temporary folder.
: "${build:?}" "${work:?}"

library=$build/libheaptally.so
baseline=jemalloc
slow_contenders="memusage heaptrack"

# Prints the words that go before a command to run it under a contender, one to a line.
launcher() {
    local heaptally=("LD_PRELOAD=$work/libheaptally.so" HEAPTALLY_QUIET=1
        "HEAPTALLY_OUTPUT=$work/output")
    case $1 in
    glibc) ;;
    jemalloc) echo LD_PRELOAD=libjemalloc.so.2 ;;
    jemalloc-prof) printf '%s\n' LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=prof:true ;;
    memusage) echo LD_PRELOAD=libmemusage.so ;;
    heaptrack) printf '%s\n' heaptrack --output "$work/output/heaptrack" ;;
    heaptally) printf '%s\n' "${heaptally[@]}" ;;
    heaptally-all) printf '%s\n' "${heaptally[@]}" HEAPTALLY_STACKS=all ;;
    heaptally-none) printf '%s\n' "${heaptally[@]}" HEAPTALLY_STACKS=none ;;
    heaptally-native) printf '%s\n' "${heaptally[@]}" HEAPTALLY_ALLOCATOR=native ;;
    heaptally-check) printf '%s\n' "${heaptally[@]}" HEAPTALLY_STACKS=all HEAPTALLY_PEAK=exact ;;
    heaptally-own) printf '%s\n' "${heaptally[0]} libjemalloc.so.2" "${heaptally[@]:1}" ;;
    heaptally-run) printf '%s\n' "$build/heaptally" run --output "$work/output" -- ;;
    heaptally-attached) printf '%s\n' tests/bench/attached "$build/heaptally" --wait "$work/output" ;;
    heaptally-detached) printf '%s\n' tests/bench/attached "$build/heaptally" --for=1ms "$work/output" ;;
    heaptally-watched) printf '%s\n' tests/bench/watched "$build/heaptally" "${heaptally[@]}" ;;
    *) return 1 ;;
    esac
}

# Prints the contender that a mode of the section steady stands for, and the one it is divided by.
mode_contenders() {
    case $1 in
    default) echo heaptally jemalloc ;;
    all | none | check | own) echo "heaptally-$1 jemalloc" ;;
    native | attached | detached) echo "heaptally-$1 glibc" ;;
    glibc | jemalloc | jemalloc-prof | memusage | heaptrack) echo "$1 jemalloc" ;;
    *) return 1 ;;
    esac
}

# describe WORKLOAD CONTENDER: sets `command`. The slow contenders get a tenth of each loop.
# shellcheck disable=SC2034
describe() {
    local inputs=tests/workloads built=$build/tests/workloads million=1000000
    local churn=$built/churn
    ! is_slow "$2" || million=100000
    case $1 in
    python) command=(python3 "$inputs/records.py") ;;
    perl) command=(perl "$inputs/words.pl" 3) ;;
    lua) command=(lua5.4 "$inputs/trees.lua") ;;
    sqlite) command=(sqlite3 :memory: ".read $inputs/orders.sql") ;;
    jq) command=(jq -n -f "$inputs/groups.jq") ;;
    clang) command=(clang++ -O0 -c "$inputs/templates.cpp" -o /dev/null) ;;
    maps | cache) command=("$built/$1") ;;
    xml) command=(xmllint --xpath 'sum(//item[tag = "t7"]/price)' "$built/catalogue.xml") ;;
    bash) command=(bash "$inputs/settings.sh") ;;
    graph) command=(python3 "$inputs/graph.py") ;;
    elements) command=(python3 "$inputs/elements.py") ;;
    zsh) command=(zsh -f "$inputs/paths.zsh") ;;
    routes) command=(lua5.4 "$inputs/routes.lua") ;;
    local-1) command=("$churn" local 1 $((20 * million))) ;;
    local-2) command=("$churn" local 2 $((20 * million))) ;;
    handoff) command=("$churn" handoff 1 $((10 * million))) ;;
    grow) command=("$churn" grow 2 $((2 * million))) ;;
    *) give_up "no workload is named $1" ;;
    esac
}

is_slow() {
    [[ " $slow_contenders " == *" $1 "* ]]
}

give_up() {
    echo "scripts/bench: $*" >&2
    exit 2
}

# Two copies of the same library can differ by a fifth on the loops, each of them steadily. With a new
# copy for every run, a median does not rest on the luck of one.
renew_library() {
    cp "$library" "$work/next.so"
    mv "$work/next.so" "$work/libheaptally.so"
}

in_plain_environment() {
    env -i PATH=/usr/bin:/bin HOME="$work" PYTHONMALLOC=malloc PYTHONHASHSEED=0 PERL_HASH_SEED=0 \
        "$@" </dev/null
}

await_output() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        [[ -z $(ls "$work/output") ]] || break
        sleep 0.1
    done
}

# time_runs CONTENDER RUNS COMMAND...
# Prints "NANOSECONDS KIB". Leaves the stdout in $work/CONTENDER.out, profiles in $work/output, and all
# the stopwatch's figures in $work/result.
time_runs() {
    local contender=$1 runs=$2 words
    shift 2
    mapfile -t words < <(launcher "$contender")
    rm -rf "$work/output"
    mkdir "$work/output"
    renew_library
    if ! in_plain_environment "$build/tests/bench/stopwatch" "$work/result" "$runs" "${words[@]}" \
        "$@" >"$work/$contender.out" 2>"$work/stderr" ||
        grep -q 'cannot be preloaded' "$work/stderr"; then
        give_up "$* failed under $contender: $(tail -n 5 "$work/stderr")"
    fi
    [[ $contender != heaptally-??tached ]] || await_output
    if [[ $contender == heapt* && -z $(ls "$work/output") ]]; then
        give_up "$* left no profile under $contender"
    fi
    if [[ $contender == heaptrack ]]; then
        sed -i '1,/^starting application/d; /^Heaptrack finished/,$d' "$work/heaptrack.out"
    fi
    cut -d ' ' -f 1,2 "$work/result"
}

# time_pairs REFERENCE CONTENDER PAIRS RUNS COMMAND...
# Prints "REFERENCE_NS REFERENCE_KIB CONTENDER_NS CONTENDER_KIB" for each pair. The two take turns
# to go first, the contender going last of all, and must print the same.
time_pairs() {
    local reference=$1 contender=$2 left=$3 theirs ours
    shift 3
    [[ ! -t 2 ]] || printf '\r\e[K%s: %s' "$contender" "${2##*/}" >&2
    for (( ; left > 0; left--)); do
        if ((left % 2)); then
            theirs=$(time_runs "$reference" "$@")
            ours=$(time_runs "$contender" "$@")
        else
            ours=$(time_runs "$contender" "$@")
            theirs=$(time_runs "$reference" "$@")
        fi
        cmp -s "$work/$reference.out" "$work/$contender.out" ||
            give_up "${*:2} printed something else under $contender"
        echo "$theirs $ours"
    done
    [[ ! -t 2 ]] || printf '\r\e[K' >&2
}

# median_of EXPRESSION FILE: of an awk expression over the lines that time_pairs printed.
median_of() {
    awk "{ print $1 }" "$2" | sort -g | awk '{ values[NR] = $1 }
        END { print (values[int((NR + 1) / 2)] + values[int(NR / 2) + 1]) / 2 }'
}

# shellcheck disable=SC2016 # awk's fields
time_ratio() {
    printf '%.2f' "$(median_of '$3 / $1' "$1")"
}

# geometric_mean NAME EXPRESSION WORKLOADS DECIMALS
# Of its medians over the files $work/NAME.WORKLOAD, or "-" unless all those workloads ran.
geometric_mean() {
    local workload
    for workload in $3; do
        [[ ! -f $work/$1.$workload ]] || median_of "$2" "$work/$1.$workload"
    done | awk -v all="$(wc -w <<<"$3")" -v format="%.$4f" '{ sum += log($1) }
        END { if (NR == all) printf format, exp(sum / NR); else printf "-" }'
}

table_row() {
    printf '| %s ' "$@"
    printf '|\n'
}

# table_head TITLE COLUMN...
table_head() {
    printf '\n### %s\n\n' "$1"
    shift
    table_row "$@"
    printf '|---'
    printf '|--:%.0s' "${@:2}"
    printf '|\n'
}

# pair_with_baseline CONTENDER FILE COMMAND...
pair_with_baseline() {
    local contender=$1 file=$2 count=${pairs:?}
    shift 2
    ! is_slow "$contender" || count=${slow_pairs:?}
    time_pairs "$baseline" "$contender" "$count" 1 "$@" >"$file"
}
