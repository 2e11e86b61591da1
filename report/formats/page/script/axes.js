// The axes of a timeline. Their ticks are round, and no two read alike.
/* global asBytes, asBound, asDuration */
/* exported timeAxis, byteAxis */
'use strict';

const SECOND_NS = 1e9;
const PIXELS_PER_TICK = 100;
const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

function timeStep(least_ns) {
    const unit = least_ns > 86400 * SECOND_NS ? 86400 * SECOND_NS : 1;
    const power = 10 ** Math.floor(Math.log10(Math.max(least_ns / unit, 1)));
    const steps = least_ns > 10 * SECOND_NS && unit === 1 ? CLOCK_STEPS.map(s => s * SECOND_NS) :
        [1, 2, 5, 10].map(times => times * power * unit);
    return steps.find(step => step >= least_ns);
}

// A zoomed axis needs more digits than the three of asDuration.
function timeLabel(ns, step, end) {
    const [unit, name] = [[SECOND_NS, 's'], [1e6, 'ms'], [1e3, 'us']].find(([n]) => end >= n) ||
        [1, 'ns'];
    const finest = end < 3600 * SECOND_NS ? 1 : end < 48 * 3600 * SECOND_NS ? 60 : 3600;
    if (end >= 100 * SECOND_NS && step >= finest * SECOND_NS) {
        return asBound(ns, asDuration);
    }
    const digits = {maximumFractionDigits: 9};
    return `${(ns / unit).toLocaleString('en-US', digits)} ${name}`;
}

function timeAxis(min, max) {
    let step = 1;
    function afterBuildTicks(axis) {
        step = timeStep((max - min) / Math.max(axis.chart.width / PIXELS_PER_TICK, 3));
        axis.ticks = [];
        for (let i = Math.ceil(min / step); i * step <= max; i++) {
            axis.ticks.push({value: i * step});
        }
    }
    const ticks = {maxRotation: 0, callback: ns => ns === 0 ? '0' : timeLabel(ns, step, max)};
    return {type: 'linear', min, max, grid: {display: false}, afterBuildTicks, ticks};
}

// With room above `most` for the peak's label.
function byteAxis(most) {
    const stepSize = 2 ** Math.ceil(Math.log2(Math.max(most, 16) / 7));
    return {
        min: 0,
        max: Math.ceil(1.1 * Math.max(most, 16) / stepSize) * stepSize,
        grid: {drawBorder: false},
        ticks: {stepSize, callback: bytes => asBound(bytes, asBytes)},
    };
}
