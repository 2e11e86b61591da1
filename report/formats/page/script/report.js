// The view of one process, and the choice between it and the overview.
/* global element, warnings, chosenIndex, timelineCard, heapLine, heapPoints, stretchesOf,
   stretchAt, holderBands, sourcesOf, momentChooser, holdersCard, processTiles, stretchesCard,
   heatMapCard, suppressionsCard, residencyCard, sizesCard, lifetimesCard, pausesCard, overviewView,
   identity, openProcess, asBytes, asDuration */
/* exported reportView */
'use strict';

const LEAST_MARKED_SHARE = 1 / 20;

// A moment's time may be a little off its phase, so the whole interval around it is asked.
function pointOfMoment(process, {time_ns, live_bytes: y, peak: rank, kind}) {
    const after = process.timeline.findIndex(point => point.time_ns >= time_ns);
    const [from, to] = [after - 1, after].map(i => process.timeline[i]?.time_ns ?? time_ns);
    const stretches = stretchesOf(process);
    const exact = stretchAt(stretches, time_ns, time_ns, y);
    const isHigh = kind === 'peak' || kind === 'phase';
    const stretch = isHigh && exact?.peak_bytes < y ? stretchAt(stretches, from, to, y) : exact;
    const x = stretch ? Math.min(Math.max(time_ns, stretch.start_ns), stretch.end_ns) : time_ns;
    return {x, y, rank, stretch};
}

function processTimeline(process, page, sources, peak) {
    const {timeline, mapped, duration_ns, calls} = process;
    const of = key => timeline.map(point => ({x: point.time_ns, y: point[key]}));
    const mappedPoints = mapped && mapped.peak_bytes > 0 ?
        [{x: 0, y: mapped.inherited_bytes}, ...of('mapped_peak_bytes')] :
        [];
    const lines = [
        heapLine('Heap', 'heap', heapPoints(process)),
        // A step that ends at a point has that point's value, like the interval that it stands for.
        heapLine('Mapped', 'mapped', mappedPoints, {stepped: 'after', fill: false}),
        heapLine('RSS', 'rss', of('rss_bytes').filter(point => point.y > 0), {fill: false}),
    ];
    const pointOf = moment => pointOfMoment(process, moment);
    const hasMoments = sources.some(source => source.calls.moments);
    const isNotable = at => at.peak > 1 && at.live_bytes >= peak.y * LEAST_MARKED_SHARE;
    const lower = hasMoments ? calls.moments.filter(isNotable) : [];
    return timelineCard({
        lines: lines.filter(line => line.data.length > 0),
        peaks: [peak, ...lower.map(pointOf).sort((a, b) => a.rank - b.rank)],
        duration_ns,
        leadingBytes: process.mapped_leads ? mapped.peak_bytes : peak.y,
        stretches: stretchesOf(process),
        bands: hasMoments ? () => holderBands(calls) : null,
        moments: hasMoments ? momentChooser(process, sources, page, pointOf) : null,
    });
}

function processView(process, listed, page) {
    const tagged = process.phase_tags.map(cell => ({...cell, name: cell.name || '(untagged)'}));
    const small = [suppressionsCard, residencyCard, sizesCard, lifetimesCard, pausesCard];
    const sources = sourcesOf(process, page);
    const {peak_time_ns: time_ns, peak_bytes: live_bytes} = process.totals;
    const peak = pointOfMoment(process, {time_ns, live_bytes, peak: 1, kind: 'peak'});
    const troubles = listed.troubles.filter(({label}) => label !== 'Leaks').map(({label, text}) =>
        label === 'Warning' ? text.slice(2) :
            `${process.program}${label === 'Killed' ? ` ${listed.ending}, and` : ''}${text}.`);
    return {
        title: process.command.length > 1 ? process.command.join(' ') : process.program,
        subtitle: `${identity(listed)} · ${listed.ending} · ${asDuration(process.duration_ns)}`,
        parts: [
            ...warnings(troubles),
            processTiles(process, page, sources, peak),
            process.timeline.length > 0 && processTimeline(process, page, sources, peak),
            holdersCard(sources, page),
            stretchesCard(process),
            heatMapCard('Phase by arena', 'arenas', process.phase_arenas, page),
            heatMapCard('Phase by tag', 'tags', tagged, page),
            element('div.grid', small.map(makeCard => makeCard(process))),
        ],
    };
}

function processPicker({list, overview}, index) {
    const label = at => `${at.name} (${identity(at)}): ${asBytes(at.peak_bytes)}`;
    const picker = element(
        'select', overview ? new Option('All processes', '') : null,
        list.filter(at => at.view >= 0).map(at => new Option(label(at), at.view)));
    picker.setAttribute('aria-label', 'Process');
    return Object.assign(
        picker,
        {id: 'process', value: index ?? '', onchange: () => openProcess(picker.value || null)});
}

function reportView(page) {
    const index = chosenIndex('process', page.views.length) ?? (page.overview ? null : 0);
    const view = index === null ? overviewView(page) :
        processView(page.views[index], page.list.find(at => at.view === index), page);
    return {...view, picker: page.views.length > 1 && processPicker(page, index)};
}
