// The view of a diff, coloured by growth.
/* global element, card, tile, switcher, table, named, warnings, chosen, go, watch, timelineCard,
   heapLine, combinedPoints, sourcesOf, selectionOf, leadTo, SELECTION_KEYS, holdersCard,
   showInGraph, unitOf, asBytes, asChange, asGrowth, counted, markOf */
/* exported diffView */
'use strict';

// Where the rows add up to the totals, a lone one would only repeat them.
const CHANGE_TABLES = [
    {key: 'programs', title: 'Program', leastRows: 2},
    {key: 'phases', title: 'Phase', leastRows: 2},
    {key: 'arenas', title: 'Arena', leastRows: 2},
    {key: 'tags', title: 'Tag', leastRows: 1},
];
const MAPPED_TOTALS = {mapped_peak_bytes: 'at_peak_bytes', mapped_live_bytes: 'live_bytes'};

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

function changeTile(totals, metric, sources) {
    const change = changeOf(totals, metric);
    const asUnit = unitOf(metric);
    const mapped = MAPPED_TOTALS[metric.key];
    return coloured(
        tile(
            totals[metric.key] ? metric.title : 'Peak heap', asChange(change.change, asUnit),
            `${asUnit(change.old)} → ${asUnit(change.new)}, ${relativeChange(change)}`,
            leadTo(sources, mapped ? 'mapped' : 'heap', mapped || metric.key)),
        change);
}

// A side that was not scanned has less than nothing.
function lostChangeTile({lost, metrics}, sources) {
    if (lost.old >= 0 && lost.new >= 0) {
        return changeTile(
            {lost_bytes: lost}, metrics.find(({key}) => key === 'lost_bytes'), sources);
    }
    const bytes = Math.max(lost.old, lost.new);
    const note = `in the ${lost.old < 0 ? 'new' : 'old'} run; the other had no --leaks`;
    return bytes >= 0 && tile('Lost', asBytes(bytes), note);
}

// With `calls` the rows are call sites.
function changesTable(title, rows, metric, calls = null) {
    const asUnit = unitOf(metric);
    const size = row => changeOf(row, metric).significant * Math.abs(changeOf(row, metric).change);
    const cells = row => {
        const change = changeOf(row, metric);
        const mark = calls ? markOf(calls, change.estimated) : '';
        const show = () => showInGraph({find: row.name, side: change.new > 0 ? null : 'old'});
        return [
            named(row.name, row.place, calls && show),
            row.in_old ? asUnit(change.old) : '–',
            row.in_new ? asUnit(change.new) : '–',
            coloured(element('td.leading', mark + asChange(change.change, asUnit)), change),
            coloured(element('td', relativeChange(change)), change),
        ];
    };
    const largest = [...rows].sort((a, b) => size(b) - size(a));
    return element('div.changes', table([title, 'Old', 'New', 'Change', ''], largest, cells));
}

function changedSites({source, calls, metric}) {
    const {count, sites} = calls.changes[metric.index];
    const title = source.key === 'heap' ? 'Call site' : 'Site of mapped memory';
    const note = count === 0 ? 'No call site changed in this by more than noise.' :
        count > sites.length && `${counted(count - sites.length, 'more site')} changed by less.`;
    return element(
        'div', count > 0 && changesTable(title, sites, metric, calls),
        note && element('p.note', note));
}

// It follows the metric of the call sites, as far as its rows have that.
function partsCard(page, metrics, sources) {
    const shown = CHANGE_TABLES.filter(({key, leastRows}) => page.diff[key].length >= leastRows);
    const had =
        metrics.filter(metric => shown.every(({key}) => changeOf(page.diff[key][0], metric)));
    // Its rows are of whole runs.
    if (shown.length === 0 || page.metrics[page.first_metric].key === 'at_moment_bytes') {
        return null;
    }
    const tables = element('div');
    const control = switcher(had, ({key}) => go({metric: key}));
    watch(SELECTION_KEYS, () => {
        const wanted = chosen('metric') ||
            (sources.length > 0 ? selectionOf(sources, page).metric :
                page.metrics[page.first_metric])
                .key;
        const metric = had.find(({key}) => key === wanted) || had[0];
        control.press(metric);
        tables.replaceChildren(
            ...shown.map(({key, title}) => changesTable(title, page.diff[key], metric)));
    });
    return card('Where it changed', control, tables);
}

// Pinned bytes and growth differ between runs that do the same, and lost bytes need two scans.
function comparedSources(page) {
    const isCompared = ({key, index}) => key === 'lost_bytes' ?
        page.lost.old >= 0 && page.lost.new >= 0 :
        index === page.first_metric || !['pinned_bytes', 'growth_bytes'].includes(key);
    return sourcesOf(page, page)
        .map(source => ({...source, metrics: source.metrics.filter(isCompared)}))
        .filter(({metrics}) => metrics.length > 0);
}

function bothTimelines({old_timeline, new_timeline}) {
    const lines = [
        heapLine('New', 'heap', combinedPoints(new_timeline)),
        heapLine('Old', 'faint', combinedPoints(old_timeline), {fill: false, borderDash: [4, 3]}),
    ];
    return new_timeline.highs.length > 0 && timelineCard({
        lines: lines.filter(line => line.data.length > 0),
        peaks: [{x: new_timeline.peak_time_ns, y: new_timeline.peak_bytes, rank: 1}],
        duration_ns: Math.max(old_timeline.duration_ns, new_timeline.duration_ns),
    });
}

function diffView(page) {
    const {diff} = page;
    const compared = metric => changeOf(diff.totals, metric);
    const metrics = page.metrics.filter(compared);
    const isAny = metric => compared(metric) && (compared(metric).old || compared(metric).new);
    const totals = [...metrics, ...page.process_metrics.filter(isAny)];
    const sources = comparedSources(page);
    return {
        title: [...new Set([diff.old.program, diff.new.program])].join(' → '),
        subtitle: 'What grew and shrank, from the old profile to the new',
        picker: null,
        parts: [
            ...warnings([...new Set([...diff.old.warnings, ...diff.new.warnings])]),
            element(
                'div.tiles', totals.map(metric => changeTile(diff.totals, metric, sources)),
                lostChangeTile(page, sources)),
            bothTimelines(page),
            holdersCard(sources, page, 'What changed', changedSites),
            partsCard(page, metrics, sources),
        ],
    };
}
