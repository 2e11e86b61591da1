/* The metrics, one row each. A new one needs its row, at the end, and the code that counts it:
 *
 *     TOTAL(REMAPS, remaps, "remaps", AMOUNT, .label = "Remaps", .phrase = "remaps",
 *           .place = EVERYWHERE, .help = "Blocks that were moved by remapping.")
 *
 * TOTAL(NAME, key, word, range, ...) also makes `key` a member of struct totals, whose range is an
 * AMOUNT or, if it can be below zero, a BALANCE. OTHER(NAME, key, word, ...) is a figure that is
 * kept elsewhere in a profile. The rest of a row is that of a struct metric_row (metrics.h).
 */
#pragma once

// clang-format off
#define METRIC_LIST(TOTAL, OTHER)                                                                  \
    TOTAL(PEAK, peak_bytes, "peak", AMOUNT, .label = "Peak", .long_label = "Peak heap",            \
          .phrase = "peak", .unit = UNIT_BYTES, .merge = MERGE_HIGHEST,                            \
          .place = {.totals = 7, .diff = 1, .check = 1, .prometheus = 3, .spread = 1},             \
          .floor = 8 * KIB, .in_every_baseline = true,                                             \
          .help = "The most live bytes since the start.",                                          \
          .site = {"at_peak_bytes", "At peak", "bytes held at the peak", "at the peak",            \
                   OF_SITE(cost.at_peak_bytes), OF_SITE(at_peak_bytes_error)})                     \
    TOTAL(LIVE, live_bytes, "live", BALANCE, .label = "Live", .long_label = "Live at the end",     \
          .phrase = "live at exit", .unit = UNIT_BYTES,                                            \
          .place = {.totals = 6, .diff = 2, .check = 4, .prometheus = 1, .spread = 3},             \
          .floor = 8 * KIB, .in_every_baseline = true,                                             \
          .help = "Requested bytes in live heap blocks.",                                          \
          .site = {"live_bytes", "Live", "live bytes", "live at exit",                             \
                   OF_SITE(cost.live_bytes), OF_SITE(live_bytes_error)})                           \
    TOTAL(ALLOCATIONS, allocations, "allocations", AMOUNT, .label = "Allocations",                 \
          .phrase = "allocations",                                                                 \
          .place = {.totals = 1, .diff = 3, .check = 2, .prometheus = 5, .spread = 4},             \
          .floor = 32, .in_every_baseline = true,                                                  \
          .series = "allocations_total", .help = "Successful allocations.",                        \
          .site = {"allocations", "Allocations", "allocations", "allocations",                     \
                   OF_SITE(cost.allocations), OF_SITE(allocations_error)})                         \
    TOTAL(ALLOCATED, allocated_bytes, "allocated", AMOUNT, .label = "Allocated",                   \
          .phrase = "bytes allocated", .unit = UNIT_BYTES,                                         \
          .place = {.totals = 4, .diff = 4, .check = 3, .prometheus = 8},                          \
          .floor = 8 * KIB, .in_every_baseline = true,                                             \
          .series = "allocated_bytes_total", .help = "Bytes requested by all allocations.",        \
          .site = {"allocated_bytes", "Allocated", "bytes allocated", "allocated",                 \
                   OF_SITE(cost.allocated_bytes), OF_SITE(allocated_bytes_error)})                 \
    OTHER(TEMPORARIES, temporaries, "temporaries", .label = "Temporary",                           \
          .site = {"temporaries", "Temporary", "temporary allocations", "temporary",               \
                   OF_SITE(temporaries), 0})                                                       \
    OTHER(LOST, lost_bytes, "lost", OF_PROCESS(leaks.lost_bytes), .label = "Lost",                 \
          .phrase = "lost bytes", .unit = UNIT_BYTES,                                              \
          .place = {.check = 5},                                                                   \
          .site = {"lost_bytes", "Lost", "lost bytes", "lost", OF_SITE(lost_bytes), 0})            \
    OTHER(PINNED, pinned_bytes, "pinned", OF_PROCESS(pinning.pinned_bytes), .label = "Pinned",     \
          .unit = UNIT_BYTES,                                                                      \
          .site = {"pinned_bytes", "Pinned", "free bytes pinned in their pages", "pinned",         \
                   OF_SITE(pinned_bytes), 0})                                                      \
    OTHER(GROWTH, growth_bytes, "growth", .label = "Growth", .unit = UNIT_BYTES,                   \
          .site = {"growth_bytes", "Growth", "steady growth", "of growth",                         \
                   OF_SITE(growth_bytes), 0})                                                      \
    OTHER(MOMENT, at_moment_bytes, "moment", OF_CHOSEN(live_bytes), .label = "At the moment",      \
          .unit = UNIT_BYTES, .place = {.diff = 20},                                               \
          .site = {"at_moment_bytes", "At the moment", "bytes held at that moment",                \
                   "at that moment", OF_SITE(at_moment_bytes), OF_SITE(at_moment_bytes_error)})    \
    TOTAL(LIVE_BLOCKS, live_blocks, "blocks", BALANCE, .label = "Live blocks",                     \
          .place = {.totals = 5, .prometheus = 2},                                                 \
          .help = "Live heap blocks.")                                                             \
    TOTAL(PEAK_ERROR, peak_error_bytes, "peak_error", AMOUNT, .label = "Peak error",               \
          .unit = UNIT_BYTES, .merge = MERGE_HIGHEST,                                              \
          .place = {.totals = 8, .prometheus = 4},                                                 \
          .help = "How far the true peak may be from heaptally_peak_bytes.")                       \
    TOTAL(FREES, frees, "frees", AMOUNT, .label = "Frees",                                         \
          .place = {.totals = 2, .prometheus = 6},                                                 \
          .series = "frees_total", .help = "Blocks freed.")                                        \
    TOTAL(FAILED, failed, "failed", AMOUNT, .label = "Failed",                                     \
          .place = {.totals = 3, .prometheus = 7},                                                 \
          .series = "failed_allocations_total", .help = "Requests that were refused.")             \
    OTHER(RSS, rss_bytes, "rss", OF_PROCESS(memory.rss_bytes), .label = "RSS",                     \
          .unit = UNIT_BYTES,                                                                      \
          .place = {.prometheus = 9},                                                              \
          .series = "resident_bytes", .help = "Resident memory at the latest reading, or 0.")      \
    OTHER(MAX_RSS, max_rss_bytes, "max_rss", OF_PROCESS(memory.max_rss_bytes), .label = "Max RSS", \
          .unit = UNIT_BYTES, .merge = MERGE_HIGHEST,                                              \
          .place = {.spread = 2})                                                                  \
    OTHER(MAPPED_PEAK, mapped_peak_bytes, "mapped_peak", OF_SECTION(mapped, peak_bytes),           \
          .label = "Mapped peak", .phrase = "mapped peak", .unit = UNIT_BYTES,                     \
          .merge = MERGE_HIGHEST, .place = {.diff = 5, .check = 6, .prometheus = 11},              \
          .floor = MIB, .site = {.suffix = "mapped"},                                              \
          .help = "The most anonymous memory that the program had mapped itself.")                 \
    OTHER(MAPPED_LIVE, mapped_live_bytes, "mapped_live", OF_SECTION(mapped, live_bytes),           \
          .label = "Mapped live", .unit = UNIT_BYTES, .place = {.diff = 6, .prometheus = 10},      \
          .help = "Accessible anonymous memory from mmap, mremap, brk and sbrk.")                  \
    OTHER(RESERVED, mapped_reserved_bytes, "reserved", OF_SECTION(mapped, reserved_bytes),         \
          .label = "Reserved", .unit = UNIT_BYTES, .place = {.prometheus = 12},                    \
          .help = "Anonymous memory that the program has mapped with no access.")                  \
    OTHER(MAPPED_FILES, mapped_file_bytes, "mapped_files", OF_SECTION(mapped, file_bytes),         \
          .label = "Mapped files", .unit = UNIT_BYTES, .place = {.prometheus = 13},                \
          .help = "Files that the program has mapped itself.")                                     \
    OTHER(OWN_RSS, max_own_rss_bytes, "max_rss", OF_SECTION(own_rss, peak_bytes),                  \
          .label = "Max own RSS", .phrase = "max own RSS", .unit = UNIT_BYTES,                     \
          .merge = MERGE_HIGHEST, .place = {.diff = 7, .check = 7},                                \
          .floor = MIB, .least_percent = 5, .site = {.suffix = "resident"},                        \
          .help = "The most resident memory, less files' pages and heaptally's own.")
// clang-format on

/* For a walk that passes over one kind of row. */
#define SKIP_METRIC(...)
