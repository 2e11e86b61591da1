// The figures at the top of a report. Each leads to the functions behind it.
/* global element, tile, leadTo, wholeOf, unitOf, sum, asBytes, asCount, asDuration, counted,
   fitted, least */
/* exported metricTiles, sourceTiles, processTiles */
'use strict';

const TILE_CHARACTERS = 22;
// Less is pinned in any heap.
const LEAST_PINNED_BYTES = 1 << 20;

// For the metrics that have no tile of their own making.
function metricTiles(figures, page) {
    return page.process_metrics.filter(metric => metric.in_summary)
        .map(metric => tile(metric.title, unitOf(metric)(figures[metric.key]), metric.meaning));
}

// For what only the call sites know.
function sourceTiles(sources) {
    const {calls, metrics = []} = sources.find(({key}) => key === 'heap') || {};
    const tileOf = (key, title, leastBytes, note) => {
        const metric = metrics.find(at => at.key === key);
        if (!metric || wholeOf(calls.flame, metric) < leastBytes) {
            return null;
        }
        const {name} = least(calls.functions, row => -row.values[metric.index]);
        return tile(
            title, asBytes(wholeOf(calls.flame, metric)),
            `${note()}, most by ${fitted(name, TILE_CHARACTERS)}`, leadTo(sources, 'heap', key));
    };
    const rate = () => `${asBytes(sum(calls.functions.map(row => row.per_hour)) / 3600)}/s`;
    return [
        tileOf('growth_bytes', 'Still rising', 1, rate),
        tileOf('pinned_bytes', 'Pinned', LEAST_PINNED_BYTES, () => 'free but kept'),
    ];
}

function lostTile({lost_bytes, lost_blocks, suppressed_bytes, suppressed_blocks}, sources) {
    const suppressed = suppressed_blocks ? `, ${asBytes(suppressed_bytes)} suppressed` : '';
    return tile(
        'Lost', asBytes(lost_bytes - suppressed_bytes),
        `in ${counted(lost_blocks - suppressed_blocks, 'block')}${suppressed}`,
        leadTo(sources, 'heap', 'lost_bytes'));
}

function mappedTile({peak_bytes, live_bytes, resident_bytes}, moment, sources) {
    const resident =
        live_bytes > 0 && resident_bytes >= 0 ? `, ${asBytes(resident_bytes)} resident` : '';
    return tile(
        'Mapped peak', asBytes(peak_bytes),
        `${asBytes(live_bytes)} ${moment.toLowerCase()}${resident}`,
        leadTo(sources, 'mapped', 'at_peak_bytes'));
}

// `peak` is its point on the timeline.
function processTiles(process, page, sources, peak) {
    const {totals, memory, mapped, moment, leaks, allocator} = process;
    const bound = totals.peak_error_bytes ? `, ±${asBytes(totals.peak_error_bytes)}` : '';
    const during = peak.stretch ? `, in ${fitted(peak.stretch.phase, TILE_CHARACTERS)}` : '';
    const failed = totals.failed ? `, ${asCount(totals.failed)} failed` : '';
    const ofHeap = [
        tile(
            'Peak heap', asBytes(totals.peak_bytes),
            `at ${asDuration(totals.peak_time_ns)}${during}${bound}`,
            leadTo(sources, 'heap', 'at_peak_bytes')),
        tile(
            moment, asBytes(totals.live_bytes), `in ${counted(totals.live_blocks, 'block')}`,
            leadTo(sources, 'heap', 'live_bytes')),
        tile(
            'Allocations', asCount(totals.allocations),
            `${asBytes(totals.allocated_bytes)} in all${failed}`,
            leadTo(sources, 'heap', 'allocations')),
    ];
    const ofMapped = mapped && mapped.peak_bytes > 0 ? mappedTile(mapped, moment, sources) : null;
    return element(
        'div.tiles',
        process.mapped_leads ? [ofMapped, ...ofHeap] : [...ofHeap, ofMapped],
        memory.max_rss_bytes > 0 &&
            tile('Max RSS', asBytes(memory.max_rss_bytes), `allocator: ${allocator}`),
        sourceTiles(sources),
        metricTiles({...memory, ...totals}, page),
        leaks ? lostTile(leaks, sources) : null);
}
