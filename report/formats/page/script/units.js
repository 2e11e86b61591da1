// Figures for people, to the letter as stats/text/units.c writes them. A test compares the two.
/* exported asBytes, asCount, asRoughCount, asDuration, asShare, asError, asGrowth, asChange,
   asBound, counted, markOf, unitOf, sum */
'use strict';

// Of BigInts, since a double would round some halves the other way.
function roundedRatio(part, whole) {
    return Number((2n * part + whole) / (2n * whole));
}

// Three significant digits, in the first unit that brings the value under 1000.
function scaled(value, step, units) {
    const amount = BigInt(Math.round(Math.abs(value)));
    let perUnit = 1n;
    let unit = 0;
    for (; 10n * amount >= 9995n * perUnit && unit < units.length - 1; unit++) {
        perUnit *= step;
    }
    const rounded = [1n, 10n, 100n].map(times => roundedRatio(times * amount, perUnit));
    const decimals = unit === 0 || rounded[1] >= 1000 ? 0 : rounded[2] >= 1000 ? 1 : 2;
    const digits = (rounded[decimals] / 10 ** decimals).toFixed(decimals);
    return `${value < 0 ? '-' : ''}${digits} ${units[unit]}`;
}

function asBytes(bytes) {
    return scaled(bytes, 1024n, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']);
}

function asCount(count) {
    return String(BigInt(Math.round(count))).replace(/\B(?=(\d{3})+$)/g, ',');
}

// "1 block", "2 blocks"
function counted(count, one, many = `${one}s`) {
    return `${asCount(count)} ${count === 1 ? one : many}`;
}

function asRoughCount(count) {
    return count < 1e5 ? asCount(count) : scaled(count, 1000n, ['', 'k', 'M', 'G', 'T', 'P', 'E']);
}

function asShortCount(count) {
    return count < 1e9 ? asCount(count) : asRoughCount(count);
}

function asDuration(ns) {
    const seconds = BigInt(Math.round(ns)) / 1000000000n;
    const [minutes, hours] = [seconds / 60n, seconds / 3600n];
    const pair = (large, small) => `${large} ${small.padStart(3, '0')}`;
    if (seconds < 100n) {
        return scaled(ns, 1000n, ['ns', 'us', 'ms', 's']);
    }
    if (hours === 0n) {
        return pair(`${minutes}m`, `${seconds % 60n}s`);
    }
    return hours < 48n ? pair(`${hours}h`, `${minutes % 60n}m`) :
        pair(`${hours / 24n}d`, `${hours % 24n}h`);
}

function asShare(part, whole) {
    const [hundredfold, all] = [100n * BigInt(Math.max(part, 0)), BigInt(whole)];
    if (whole <= 0) {
        return '';
    }
    if (part > 0 && hundredfold < all) {
        return '<1%';
    }
    if (part < whole && hundredfold > 99n * all) {
        return '>99%';
    }
    return `${Math.min(roundedRatio(hundredfold, all), 999)}%`;
}

// Where every figure of the call stacks is an estimate, one note says so instead.
function markOf(calls, estimated) {
    return estimated && !calls.only_sampled ? '~' : '';
}

function asError(error, value) {
    return `±${asShare(Math.min(error, value), value).replace(/[<>]/, '')}`;
}

// As printf does, an exact half goes to the even digit.
function fixed(size, decimals) {
    const isHalf = size * 2 ** (decimals + 1) % 2 === 1;
    const even = 2 * Math.round(size * 10 ** decimals / 2) / 10 ** decimals;
    return (isHalf ? even : size).toFixed(decimals);
}

// As as_growth in report/analysis/change.c.
function asGrowth(old, now) {
    const ratio = now / old;
    if (ratio >= 10) {
        return `${fixed(ratio, 0)}x`;
    }
    const size = Math.abs(ratio - 1);
    return size < 0.001 ? '<0.1%' : `${ratio < 1 ? '-' : '+'}${fixed(100 * size, 1)}%`;
}

function asChange(amount, asUnit) {
    return (amount > 0 ? '+' : amount < 0 ? '-' : '') + asUnit(Math.abs(amount));
}

// The upper end of a bucket, or a tick of an axis: a round figure needs no decimals.
function asBound(bound, asUnit) {
    const text = asUnit(bound).replace(/(\.\d*?)0+ /, '$1 ').replace('. ', ' ');
    return bound >= 2 ** 62 ? 'more' : text;
}

function unitOf(metric) {
    return metric.in_bytes ? asBytes : asShortCount;
}

function sum(values) {
    return values.reduce((total, value) => total + value, 0);
}
