// Figures for people, in the words of the text report.
/* exported asBytes, asCount, asRoughCount, asDuration, asShare, asChange, asBound, unitOf, sum */
'use strict';

function inUnits(value, base, units) {
    let size = Math.abs(value);
    let step = 0;
    for (; size >= 999.5 && step < units.length - 1; step++) {
        size /= base;
    }
    const digits = step === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return `${value < 0 ? '−' : ''}${size.toFixed(digits)} ${units[step]}`.trim();
}

function asBytes(bytes) {
    return inUnits(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']);
}

function asCount(count) {
    return count.toLocaleString('en-US').replace('-', '−');
}

function asRoughCount(count) {
    return inUnits(count, 1000, ['', 'k', 'M', 'G', 'T', 'P', 'E']);
}

function asDuration(ns) {
    const seconds = Math.round(ns / 1e9);
    const pair = (large, small) => `${large} ${small.padStart(3, '0')}`;
    if (seconds >= 3600) {
        return pair(`${Math.floor(seconds / 3600)}h`, `${Math.floor(seconds / 60) % 60}m`);
    }
    if (seconds >= 600) {
        return pair(`${Math.floor(seconds / 60)}m`, `${seconds % 60}s`);
    }
    return inUnits(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

function asShare(part, whole) {
    const percent = whole > 0 ? 100 * part / whole : 0;
    return percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

function asChange(amount, asUnit) {
    return (amount > 0 ? '+' : '') + asUnit(amount);
}

// The upper end of a bucket, or a tick of an axis: a round figure needs no decimals.
function asBound(bound, asUnit) {
    const text = asUnit(bound).replace(/(\.\d*?)0+ /, '$1 ').replace('. ', ' ');
    return bound >= 2 ** 62 ? 'more' : text;
}

function unitOf(metric) {
    return metric.in_bytes ? asBytes : asCount;
}

function sum(values) {
    return values.reduce((total, value) => total + value, 0);
}
