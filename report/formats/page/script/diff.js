// The view of a diff, coloured by growth.
/* global element, card, tile, switcher, table, named, warnings, timelineCard, heapLine,
   combinedPoints, callsCard, MAPPED_WORDS, unitOf, asChange, asGrowth, markOf */
/* exported diffView */
'use strict';

// Where the rows add up to the totals, a lone one would only repeat them.
const CHANGE_TABLES = [
    {key: 'sites', title: 'Call site', leastRows: 1},
    {key: 'mapped_sites', title: 'Site of mapped memory', leastRows: 1},
    {key: 'programs', title: 'Program', leastRows: 2},
    {key: 'phases', title: 'Phase', leastRows: 2},
    {key: 'arenas', title: 'Arena', leastRows: 2},
    {key: 'tags', title: 'Tag', leastRows: 1},
];
const CHANGES_SHOWN = 100;

// Totals, programs and phases have a peak of their own, in place of a share of the process's.
function changeOf(row, metric) {
    return row[metric.key] || (metric.key === 'at_peak_bytes' && row.peak_bytes);
}

function coloured(made, change) {
    made.classList.add(!change.significant ? 'same' : change.change > 0 ? 'worse' : 'better');
    return made;
}

function relativeChange({old, change, significant}) {
    if (!significant) {
        return change ? 'within noise' : 'no change';
    }
    return old > 0 ? asGrowth(old, old + change) : 'new';
}

function changeTile(totals, metric) {
    const change = changeOf(totals, metric);
    const asUnit = unitOf(metric);
    return coloured(
        tile(
            totals[metric.key] ? metric.title : 'Peak heap', asChange(change.change, asUnit),
            `${asUnit(change.old)} → ${asUnit(change.new)}, ${relativeChange(change)}`),
        change);
}

function placeOf({frames = []}) {
    return frames.map(({file, line, ...frame}, i) => {
        const place = file ? `${file.split('/').pop()}:${line}` : frame.module;
        return i === 0 ? place : frame.function;
    })
        .join(' ← ');
}

function changesTable(title, rows, metric, calls) {
    const asUnit = unitOf(metric);
    const size = row => changeOf(row, metric).significant * Math.abs(changeOf(row, metric).change);
    const cells = row => {
        const change = changeOf(row, metric);
        const mark = markOf(calls, change.estimated);
        return [
            named(row.name, placeOf(row)),
            row.in_old ? asUnit(change.old) : '–',
            row.in_new ? asUnit(change.new) : '–',
            coloured(element('td.leading', mark + asChange(change.change, asUnit)), change),
            coloured(element('td', relativeChange(change)), change),
        ];
    };
    const largest = [...rows].sort((a, b) => size(b) - size(a)).slice(0, CHANGES_SHOWN);
    return table([title, 'Old', 'New', 'Change', ''], largest.map(cells));
}

function changesCard({diff, first_metric, calls}, metrics) {
    const shown = CHANGE_TABLES.filter(({key, leastRows}) => diff[key].length >= leastRows);
    if (shown.length === 0) {
        return null;
    }
    const tables = element('div.changes');
    const choose = metric => tables.replaceChildren(
        ...shown.map(({key, title}) => changesTable(title, diff[key], metric, calls)));
    const first = metrics[first_metric] || metrics[0];
    choose(first);
    const note = diff.sites_not_listed > 0 &&
        element('span.note', `--top lists ${diff.sites_not_listed} more call sites`);
    return card('What changed', [note, switcher(metrics, first, choose)], tables);
}

function bothTimelines({old_timeline, new_timeline}) {
    const lines = [
        heapLine('New', 'heap', combinedPoints(new_timeline)),
        heapLine('Old', 'faint', combinedPoints(old_timeline), {fill: false, borderDash: [4, 3]}),
    ];
    return new_timeline.highs.length > 0 && timelineCard('Footprint', {
        lines: lines.filter(line => line.data.length > 0),
        peak: new_timeline,
        duration_ns: Math.max(old_timeline.duration_ns, new_timeline.duration_ns),
    });
}

function diffView(page) {
    const {diff} = page;
    const compared = metric => changeOf(diff.totals, metric);
    const metrics = page.metrics.filter(compared);
    const isAny = metric => compared(metric) && (compared(metric).old || compared(metric).new);
    const totals = [...metrics, ...page.process_metrics.filter(isAny)];
    return {
        title: [...new Set([diff.old.program, diff.new.program])].join(' → '),
        subtitle: 'What grew and shrank, from the old profile to the new',
        picker: null,
        parts: [
            ...warnings([...new Set([...diff.old.warnings, ...diff.new.warnings])]),
            element('div.tiles', totals.map(metric => changeTile(diff.totals, metric))),
            bothTimelines(page),
            changesCard(page, metrics),
            callsCard(page.calls, page),
            page.mapped_calls ? callsCard(page.mapped_calls, page, MAPPED_WORDS) : null,
        ],
    };
}
