// The heap over time as points of a line, and the phase or stage that each belongs to.
/* exported stretchesOf, stretchAt, heapPoints, combinedPoints, least */
'use strict';

const AUTOMATIC_PHASES = ['startup', 'main', 'exit'];

// The first item with the lowest score, or undefined.
function least(items, score) {
    return items.reduce((best, item) => score(item) < score(best) ? item : best, items[0]);
}

// The spans of a program that has phases of its own, or else its stages.
function stretchesOf({spans, stages}) {
    return spans.some(span => !AUTOMATIC_PHASES.includes(span.phase)) ? spans : stages;
}

// The one in which the heap had `bytes`, at some time between `from` and `to`. An interval of the
// timeline can cover the end of one phase and the start of the next, and their peaks tell which.
function stretchAt(stretches, from, to, bytes) {
    const near = stretches.filter(at => at.start_ns <= to && from <= at.end_ns);
    const high = near.filter(at => at.peak_bytes >= bytes);
    const candidates = high.length > 0 ? high : near;
    const contains = (outer, inner) => outer.depth < inner.depth &&
        outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
    const innermost = candidates.filter(at => !candidates.some(other => contains(at, other)));
    return least(innermost, at => Math.abs(at.peak_bytes - bytes));
}

// A high within an interval, at the time of a kept moment if it has one.
function spikePoint(process, {from, to}, y, stretch) {
    const {totals, calls: {moments = []}} = process;
    const known = [{time_ns: totals.peak_time_ns, live_bytes: totals.peak_bytes}, ...moments]
        .find(at => at.live_bytes === y && from <= at.time_ns && at.time_ns <= to);
    const first = Math.max(from, stretch ? stretch.start_ns : from);
    const last = Math.min(to, stretch ? stretch.end_ns : to);
    const x = known ? Math.min(Math.max(known.time_ns, first), last) : (first + last) / 2;
    return {x, y, stretch};
}

// Through the end of each interval and span, and through the top of each spike in either.
function heapPoints(process) {
    const {timeline, totals, spans} = process;
    const stretches = stretchesOf(process);
    const ends = [{x: 0, y: totals.inherited_bytes}];
    const spikes = [];
    const intervals = [];
    for (const {time_ns: to, live_bytes, peak_bytes} of timeline) {
        const {x: from, y: before} = ends[ends.length - 1];
        intervals.push({from, to, peak_bytes});
        if (peak_bytes > Math.max(before, live_bytes)) {
            const stretch = stretchAt(stretches, from, to, peak_bytes);
            spikes.push(spikePoint(process, {from, to}, peak_bytes, stretch));
        }
        ends.push({x: to, y: live_bytes});
    }
    for (const span of stretches === spans ? spans : []) {
        const isDrawn = spikes.some(at => at.stretch === span && at.y >= span.peak_bytes);
        const interval = span.spike_bytes > 0 && !isDrawn &&
            intervals.find(
                at => at.peak_bytes >= span.peak_bytes && at.from < span.end_ns &&
                    span.start_ns < at.to);
        if (interval) {
            spikes.push(spikePoint(process, interval, span.peak_bytes, span));
        }
        ends.push({x: span.end_ns, y: span.end_bytes, stretch: span});
    }
    return [...spikes, ...ends].sort((a, b) => a.x - b.x);
}

// The points of a timeline that has only the highest footprint of equal intervals.
function combinedPoints({highs, duration_ns}) {
    return highs.map((y, i) => ({x: duration_ns * i / (highs.length - 1), y}));
}
