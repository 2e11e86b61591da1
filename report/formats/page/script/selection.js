// What the holders are ranked by: the heap or mapped memory, a metric, and maybe a moment.
/* global chosen, chosenIndex, go, bringIntoView, least, wholeOf */
/* exported SELECTION_KEYS, sourcesOf, selectionOf, choiceOfMoment, momentChooser, leadTo */
'use strict';

const SELECTION_KEYS = ['of', 'metric', 'moment'];
const MOMENT_METRIC = 'at_moment_bytes';
const MAPPED_METRICS = {
    at_peak_bytes: {meaning: 'bytes mapped at the mapped peak'},
    live_bytes: {meaning: 'bytes still mapped'},
    allocations: {title: 'Calls', meaning: 'calls that mapped memory'},
    allocated_bytes: {title: 'Mapped in all', meaning: 'bytes mapped in all'},
};

// Those that have stacks, the leading one first, each with the metrics that it has anything in.
function sourcesOf(view, page) {
    const mappedMetrics = page.metrics.map(metric => ({...metric, ...MAPPED_METRICS[metric.key]}));
    const sources = [
        {key: 'heap', title: 'Heap', calls: view.calls, all: page.metrics},
        {key: 'mapped', title: 'Mapped', calls: view.mapped_calls, all: mappedMetrics},
    ].filter(({calls}) => calls?.has_stacks).map(source => ({
        ...source,
        metrics: source.all.filter(metric => wholeOf(source.calls.flame, metric) > 0),
    })).filter(({metrics}) => metrics.length > 0);
    return view.mapped_leads ? sources.reverse() : sources;
}

// `moment` is an index, or null.
function selectionOf(sources, page) {
    const source = sources.find(({key}) => key === chosen('of')) || sources[0];
    const moment = chosenIndex('moment', source.calls.flame.moments.length);
    const metric = moment !== null ? source.all.find(({key}) => key === MOMENT_METRIC) :
        source.metrics.find(({key}) => key === chosen('metric')) ||
            source.metrics.find(({index}) => index === page.first_metric) || source.metrics[0];
    return {source, calls: source.calls, metric, moment};
}

// The highest peak and the end are metrics, which keep every site.
function choiceOfMoment({moments}, index) {
    const {peak, kind} = moments[index];
    const metric = peak === 1 ? 'at_peak_bytes' : kind === 'end' ? 'live_bytes' : null;
    return {of: 'heap', metric, moment: metric ? null : index, focus: null};
}

// An action for a tile, or null if nothing would come of it.
function leadTo(sources, of, metric, more = {}) {
    const source = sources.find(({key}) => key === of);
    return !source?.metrics.some(({key}) => key === metric) ? null : () => {
        go({of, metric, moment: null, focus: null, ...more});
        bringIntoView('.holders', 'start');
    };
}

// The timeline's side of the selection. `pointOf` places a moment on it.
function momentChooser(view, sources, page, pointOf) {
    const {calls, calls: {moments}} = view;
    function current() {
        const {source, metric, moment} = selectionOf(sources, page);
        const isShown = {
            at_peak_bytes: at => at.peak === 1,
            live_bytes: at => at.kind === 'end',
            [MOMENT_METRIC]: at => at.time_ns === calls.chosen_ns,
        }[metric.key];
        return source.key !== 'heap' ? null : moments[moment] || isShown && moments.find(isShown);
    }
    const choose = moment => moment && go(choiceOfMoment(calls, moments.indexOf(moment)));
    // Of several names for one instant, that of a peak is the best known.
    const nearest = (candidates, distance) =>
        least(candidates, at => distance(at) - (at.peak > 0) / 2);
    return {
        chosenPoint: () => current() ? pointOf(current()) : null,
        chosenTime: () => current() ? pointOf(current()).x : null,
        step(direction) {
            const now = current()?.time_ns ?? -direction * Number.MAX_SAFE_INTEGER / 2;
            const distance = at => direction * (at.time_ns - now);
            choose(nearest(moments.filter(at => distance(at) > 0), distance));
        },
        // A peak is only an instant, so it takes the clicks that come close.
        chooseNear(ns, reach) {
            const distance = at => Math.max(at.time_ns - ns, ns - at.until_ns, 0);
            const peaks = moments.filter(at => at.peak && distance(at) <= reach);
            choose(least(peaks, at => at.peak) || nearest(moments, distance));
        },
    };
}
