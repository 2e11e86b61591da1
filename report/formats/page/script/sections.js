// The smaller cards of one process. Each is null if it has nothing to show.
/* global element, styled, card, switcher, table, named, bar, bringIntoView, chosen, go, watch,
   histogram, stretchesOf, choiceOfMoment, unitOf, sum, asBytes, asCount, asDuration, asShare,
   counted, wholeTable */
/* exported stretchesCard, heatMapCard, suppressionsCard, residencyCard, sizesCard, lifetimesCard,
   pausesCard */
'use strict';

const HEAT_ROWS = 30;
const HEAT_COLUMNS = 10;
const LEAST_IDLE_SHARE = 1 / 100;

// Maps each name to its own heading, or to one for the rest if it is not among the largest.
function headings(cells, key, metric, most) {
    const totals = new Map();
    cells.forEach(cell => totals.set(cell[key], (totals.get(cell[key]) || 0) + cell[metric.key]));
    const names = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
    const rest = `(${names.length - most + 1} more)`;
    const kept = names.length > most ? most - 1 : most;
    return new Map(names.map((name, i) => [name, i < kept ? name : rest]));
}

function heatMap(cells, metric) {
    const rowOf = headings(cells, 'phase', metric, HEAT_ROWS);
    const columnOf = headings(cells, 'name', metric, HEAT_COLUMNS);
    const [rows, columns] = [rowOf, columnOf].map(map => [...new Set(map.values())]);
    const values = rows.map(() => columns.map(() => 0));
    for (const cell of cells) {
        values[rows.indexOf(rowOf.get(cell.phase))][columns.indexOf(columnOf.get(cell.name))] +=
            cell[metric.key];
    }
    const most = Math.max(1, ...values.flat());
    const asUnit = unitOf(metric);
    const heated = value => styled(
        element('td.heat', value ? asUnit(value) : '–'),
        {'--strength': Math.sqrt(Math.max(value, 0) / most)});
    return wholeTable(
        ['Phase', ...columns, 'In all'],
        rows.map((name, i) => [named(name), ...values[i].map(heated), asUnit(sum(values[i]))]));
}

// Its metric is the choice `key`.
function heatMapCard(title, key, cells, page) {
    if (cells.length < 2) {
        return null;
    }
    const metrics = page.metrics.filter(metric => metric.key in cells[0]);
    const map = element('div.heatmap');
    const control = switcher(metrics, metric => go({[key]: metric.key}));
    watch([key], () => {
        const metric = metrics.find(at => at.key === chosen(key)) || metrics[0];
        control.press(metric);
        map.replaceChildren(heatMap(cells, metric));
    });
    return card(title, control, map);
}

// Zooms to a span or stage, and shows the holders of its highest moment that was kept.
function openStretch({calls, duration_ns}, {start_ns, end_ns}) {
    const within =
        (calls.moments || []).filter(at => start_ns <= at.time_ns && at.time_ns <= end_ns);
    const [highest] = within.sort((a, b) => b.live_bytes - a.live_bytes || b.peak - a.peak);
    const margin = Math.ceil((end_ns - start_ns) / 20);
    go({
        from: Math.max(start_ns - margin, 0),
        to: Math.min(end_ns + margin, duration_ns),
        ...highest && choiceOfMoment(calls, calls.moments.indexOf(highest)),
    });
    bringIntoView('.timeline', 'start');
    document.querySelector('.timeline canvas')?.focus({preventScroll: true});
}

function stretchesCard(process) {
    const areSpans = stretchesOf(process) === process.spans;
    // Such as a parent that resumes for an instant between two phases.
    const isIdle = at => at.start_bytes === at.peak_bytes && at.end_bytes === at.peak_bytes &&
        at.end_ns - at.start_ns < process.duration_ns * LEAST_IDLE_SHARE;
    const stretches = stretchesOf(process).filter(at => !isIdle(at));
    const cells = at =>
        [styled(
            named(at.phase, '', () => openStretch(process, at)),
            {'--depth': Math.min(at.depth, 6)}),
        bar(at.peak_bytes, process.totals.peak_bytes),
        asBytes(at.peak_bytes),
        asDuration(at.start_ns),
        asDuration(Math.max(at.end_ns - at.start_ns, 0)),
        ...areSpans ?
            [
                asBytes(at.start_bytes), asBytes(at.end_bytes),
                at.spike_bytes ? asBytes(at.spike_bytes) : '–'
            ] :
            [],
        ];
    const titles = [
        areSpans ? 'Phase' : 'Stage', element('th.bar'), 'Highest', 'From', 'For',
        ...areSpans ? ['Start', 'End', 'Spike'] : [],
    ];
    const dropped = process.dropped_spans ?
        ` Not kept: ${counted(process.dropped_spans, 'earlier span')}.` :
        '';
    const note = areSpans ? `A spike is the rise above both start and end.${dropped}` :
        'Parts of the program that ran one after another';
    return stretches.length > 0 && card(
        areSpans ? 'Spans' : 'Stages', element('span.note', note),
        element('div.stretches', table(titles, stretches, cells)));
}

function suppressionsCard({suppressions}) {
    const used = suppressions.filter(row => row.blocks > 0);
    const idle = suppressions.length - used.length;
    const note =
        idle > 0 &&
        element(
            'span.note',
            `${asCount(idle)} of ${counted(suppressions.length, 'suppression')} set nothing aside`);
    const cells = row => [named(row.pattern), asBytes(row.bytes), asCount(row.blocks)];
    return suppressions.length > 0 &&
        card('Suppressions used', note,
            used.length > 0 &&
                 element('div.suppressions', table(['Pattern', 'Bytes', 'Blocks'], used, cells)));
}

function residencyCard({residency, residency_detail, resident_parts, moment}) {
    if (!residency) {
        return null;
    }
    const parts = resident_parts.filter(([, bytes]) => bytes !== 0);
    const most = Math.max(...parts.map(([, bytes]) => bytes));
    const rows = parts.flatMap(
        ([title, bytes, ...holders]) => [
            [
                named(title), bar(bytes, most), asBytes(bytes),
                bytes > 0 && bytes <= residency.rss_bytes ? asShare(bytes, residency.rss_bytes) : ''
            ],
            ...holders.map(
                ([
                    name, held
                ]) => [styled(named(name), {'--depth': 1}), element('td.bar'), asBytes(held), '']),
        ]);
    const when = residency_detail && residency_detail.from_outside ?
        `Read from outside at ${asDuration(residency_detail.time_ns)}` : moment;
    const note = element('span.note', `${when}: ${asBytes(residency.rss_bytes)}`);
    const listed = wholeTable(['Part', element('th.bar'), 'Size', 'Share'], rows);
    return card('Resident memory', note, element('div.parts', listed));
}

function histogramCard(title, note, series, asUnit) {
    const isEmpty = series.every(({buckets}) => buckets.every(([, count]) => count <= 0));
    return isEmpty ? null : card(title, element('span.note', note), histogram(series, asUnit));
}

function sizesCard({sizes}) {
    const buckets = sizes.map(bucket => [bucket.max_bytes, bucket.allocations]);
    return histogramCard(
        'Sizes', 'Requests up to', [{label: 'Allocations', tint: 'heap', buckets}], asBytes);
}

function lifetimesCard({lifetimes, calls}) {
    const of = key => lifetimes.map(bucket => [bucket.max_ns, bucket[key]]);
    const series = [
        {label: 'Freed blocks', tint: 'heap', buckets: of('freed_blocks')},
        {label: 'Live blocks', tint: 'rss', buckets: of('live_blocks')},
    ];
    const note = calls.sampled ? 'Age up to; estimates from samples' : 'Age up to';
    return histogramCard('Lifetimes', note, series, asDuration);
}

function pausesCard({pauses}) {
    const of = call => pauses.filter(row => row.call === call)
        .flatMap(row => row.histogram.map(at => [at.max_ns, at.samples]));
    const series = [
        {label: 'Sampled allocations', tint: 'heap', buckets: of('allocate')},
        {label: 'Sampled frees', tint: 'rss', buckets: of('free')},
    ];
    const worst = asDuration(pauses.reduce((ns, row) => Math.max(ns, row.worst_ns), 0));
    return histogramCard('Allocator pauses', `The worst was ${worst}`, series, asDuration);
}
