// The views of a report: one process, or all of them together.
/* global holdersCard,
   element, card, tile, button, table, named, bar, warnings, timelineCard, heapLine,
   combinedPoints, callsCard, heatMapCard, residencyCard, sizesCard, lifetimesCard, pausesCard,
   MAPPED_WORDS, unitOf, asBytes, asCount, asDuration */
/* exported reportView */
'use strict';

const OVERVIEW = -1;

function identity({pid, member, snapshot}) {
    return [`pid ${pid}`, member, snapshot && `snapshot ${snapshot}`].filter(Boolean).join(', ');
}

function lostTile({lost_bytes, lost_blocks, suppressed_bytes, suppressed_blocks}) {
    const suppressed = suppressed_blocks ? `, ${asBytes(suppressed_bytes)} suppressed` : '';
    return tile(
        'Lost', asBytes(lost_bytes - suppressed_bytes),
        `in ${asCount(lost_blocks - suppressed_blocks)} blocks${suppressed}`);
}

// For the metrics that have no tile of their own making.
function metricTiles(figures, page) {
    return page.process_metrics.filter(metric => metric.in_summary)
        .map(metric => tile(metric.title, unitOf(metric)(figures[metric.key]), metric.meaning));
}

function mappedTile({peak_bytes, live_bytes, resident_bytes}, moment) {
    const resident =
        live_bytes > 0 && resident_bytes >= 0 ? `, ${asBytes(resident_bytes)} resident` : '';
    return tile(
        'Mapped peak', asBytes(peak_bytes),
        `${asBytes(live_bytes)} ${moment.toLowerCase()}${resident}`);
}

// What there is of the heap, with what there is of mapped memory before or after it.
function inOrder({mapped_leads}, ofHeap, ofMapped) {
    return mapped_leads ? [ofMapped, ...ofHeap] : [...ofHeap, ofMapped];
}

function callsCards(view, page, heapOverTime = null) {
    const mapped = view.mapped_calls && view.mapped_calls.has_stacks ?
        callsCard(view.mapped_calls, page, MAPPED_WORDS) :
        null;
    return inOrder(view, [heapOverTime, callsCard(view.calls, page)], mapped);
}

function processTiles(process, page) {
    const {totals, memory, mapped, moment, leaks, allocator} = process;
    const bound = totals.peak_error_bytes ? `, ±${asBytes(totals.peak_error_bytes)}` : '';
    const failed = totals.failed ? `, ${asCount(totals.failed)} failed` : '';
    const ofHeap = [
        tile(
            'Peak heap', asBytes(totals.peak_bytes),
            `at ${asDuration(totals.peak_time_ns)}${bound}`),
        tile(moment, asBytes(totals.live_bytes), `in ${asCount(totals.live_blocks)} blocks`),
        tile(
            'Allocations', asCount(totals.allocations),
            `${asBytes(totals.allocated_bytes)} in all${failed}`),
    ];
    const ofMapped = mapped && mapped.peak_bytes > 0 ? mappedTile(mapped, moment) : null;
    return element(
        'div.tiles',
        inOrder(process, ofHeap, ofMapped),
        memory.max_rss_bytes > 0 &&
            tile('Max RSS', asBytes(memory.max_rss_bytes), `allocator: ${allocator}`),
        metricTiles({...memory, ...totals}, page),
        leaks ? lostTile(leaks) : null);
}

function processTimeline({timeline, totals, mapped, spans, duration_ns}) {
    if (timeline.length === 0) {
        return null;
    }
    const start = {x: 0, y: totals.inherited_bytes};
    const of = key => timeline.map(point => ({x: point.time_ns, y: point[key]}));
    const resident = of('rss_bytes').filter(point => point.y > 0);
    // A step that ends at a point has that point's value, like the interval that it stands for.
    const high = {stepped: 'after', borderWidth: 0};
    const mappedPoints = mapped && mapped.peak_bytes > 0 ?
        [{x: 0, y: mapped.inherited_bytes}, ...of('mapped_peak_bytes')] :
        [];
    const lines = [
        heapLine('Live heap', 'heap', [start, ...of('live_bytes')]),
        heapLine('Highest of each interval', 'heap', [start, ...of('peak_bytes')], high),
        heapLine('Mapped', 'mapped', mappedPoints, {stepped: 'after', fill: false}),
        heapLine('RSS', 'rss', resident, {fill: false}),
    ];
    return timelineCard('Footprint', {
        lines: lines.filter(line => line.data.length > 0),
        spans: spans.length > 1 ? spans : [],
        peak: totals,
        duration_ns,
    });
}

function processView(process, listed, page) {
    const tagged = process.phase_tags.map(cell => ({...cell, name: cell.name || '(untagged)'}));
    const small = [residencyCard, sizesCard, lifetimesCard, pausesCard];
    return {
        title: process.command.length > 1 ? process.command.join(' ') : process.program,
        subtitle: `${identity(listed)} · ${process.ending} · ${asDuration(process.duration_ns)}`,
        parts: [
            ...warnings(process.warnings),
            processTiles(process, page),
            processTimeline(process),
            ...callsCards(process, page, holdersCard(process)),
            heatMapCard('Phase by arena', process.phase_arenas, page),
            heatMapCard('Phase by tag', tagged, page),
            element('div.grid', small.map(makeCard => makeCard(process))),
        ],
    };
}

function processesCard({list, views, overview}, pick) {
    const row = (process, i) => [
        named(i < views.length ? button(process.program, () => pick(i)) : process.program,
            identity(process)),
        bar(process.peak_bytes, list[0].peak_bytes),
        asBytes(process.peak_bytes),
        process.max_rss_bytes ? asBytes(process.max_rss_bytes) : '–',
        asCount(process.allocations),
        asDuration(process.duration_ns),
    ];
    const note = overview.count > views.length &&
        element('span.note', `The ${views.length} largest can be opened; --process picks others`);
    const titles = ['Process', '', 'Peak heap', 'Max RSS', 'Allocations', 'Time'];
    return card('Processes', note, table(titles, list.map(row)));
}

function overviewView(page, pick) {
    const {overview, list: [largest]} = page;
    const {together, together: {duration_ns}} = overview;
    const tiles = element(
        'div.tiles',
        tile(
            'Largest peak', asBytes(largest.peak_bytes),
            `${largest.program}, ${identity(largest)}`),
        tile(
            'Median peak', asBytes(overview.median_peak_bytes),
            `the least is ${asBytes(overview.least_peak_bytes)}`),
        tile('Together', asBytes(together.peak_bytes), 'an estimate'),
        tile(
            'Allocations', asCount(overview.allocations),
            `${asBytes(overview.allocated_bytes)} in all`),
        overview.mapped_peak_bytes > 0 &&
            tile('Mapped peak', asBytes(overview.mapped_peak_bytes), 'of the largest process'),
        metricTiles(overview, page));
    const lines = [heapLine('Heap of all processes', 'heap', combinedPoints(together))];
    return {
        title: overview.first_command,
        subtitle: `${asCount(overview.count)} processes · ${asDuration(duration_ns)}`,
        parts: [
            tiles,
            together.highs.length > 0 &&
                timelineCard('Footprint', {lines, peak: together, duration_ns}),
            processesCard(page, pick),
            ...callsCards(overview, page),
        ],
    };
}

function processPicker(page, chosen, pick) {
    const label = at => `${at.program} (${identity(at)}): ${asBytes(at.peak_bytes)}`;
    const picker = element(
        'select', page.overview ? new Option('All processes', OVERVIEW) : null,
        page.views.map((view, i) => new Option(label(page.list[i]), i)));
    return Object.assign(
        picker, {value: chosen, ariaLabel: 'Process', onchange: () => pick(Number(picker.value))});
}

// `pick` draws the page again with another choice.
function reportView(page, pick, chosen = page.overview ? OVERVIEW : 0) {
    const view = chosen === OVERVIEW ? overviewView(page, pick) :
        processView(page.views[chosen], page.list[chosen], page);
    return {...view, picker: page.views.length > 1 && processPicker(page, chosen, pick)};
}
