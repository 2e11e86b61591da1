// The heap over time, stacked by the functions that held it at the kept moments.
/* global colour */
/* exported holderBands */
'use strict';

const BAND_HUES = [215, 25, 160, 330, 265, 50, 190, 100];

function heldBy(moment, index) {
    const held = moment.held.find(([holder]) => holder === index);
    return held ? held[1] : 0;
}

// Those that ever held most, with the longest lasting at the bottom, where they lie still.
function stackedFunctions(moments, functions) {
    const indexes = functions.map((name, index) => index);
    const most = indexes.map(index => Math.max(...moments.map(moment => heldBy(moment, index))));
    const lasting = index => moments.filter(at => heldBy(at, index) > most[index] / 8).length;
    return indexes.sort((a, b) => most[b] - most[a])
        .slice(0, BAND_HUES.length)
        .sort((a, b) => lasting(b) - lasting(a));
}

// A moment that lasted is a level stretch, up to the next one.
function band(label, tint, moments, bytesAt) {
    const data = moments.flatMap((moment, i) => {
        const until = Math.min(moment.until_ns, (moments[i + 1] || {time_ns: Infinity}).time_ns);
        return [moment.time_ns, until].map(x => ({x, y: bytesAt(moment)}));
    });
    return {label, data, backgroundColor: tint, borderWidth: 0, pointRadius: 0};
}

// Each band is drawn from the top of the one below, so its points are running sums.
function holderBands({moments, moment_functions: functions}) {
    const stacked = stackedFunctions(moments, functions);
    const upTo = count => moment =>
        stacked.slice(0, count).reduce((sum, index) => sum + heldBy(moment, index), 0);
    const tint = i => `hsla(${BAND_HUES[i]}, 60%, 55%, 0.8)`;
    return [
        ...stacked.map((index, i) => band(functions[index].name, tint(i), moments, upTo(i + 1))),
        band('(other)', colour('box-plain'), moments, moment => moment.live_bytes),
    ].map((made, i) => ({...made, fill: i === 0 ? 'origin' : '-1'}));
}
