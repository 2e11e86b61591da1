// Chart.js, dressed in the page's colours.
/* global Chart, element, asBound, asCount, asRoughCount */
/* exported colour, newChart, resetCharts, histogram */
'use strict';

const colours = new Map();
let awaitingView = null;

// Of a custom property in page.css.
function colour(name) {
    if (!colours.has(name)) {
        const style = getComputedStyle(document.documentElement);
        colours.set(name, style.getPropertyValue(`--${name}`).trim());
    }
    return colours.get(name);
}

// Call it before drawing a view.
function resetCharts() {
    colours.clear();
    awaitingView?.disconnect();
    awaitingView = new IntersectionObserver(entries => entries.filter(at => at.isIntersecting)
        .forEach(({target}) => {
            awaitingView.unobserve(target);
            newChart(target.firstChild, target.config);
        }));
    Object.values(Chart.instances).forEach(chart => chart.destroy());
    Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        color: colour('faint'),
        borderColor: colour('line'),
    });
    Object.assign(Chart.defaults.font, {family: colour('font'), size: 11});
    Object.assign(Chart.defaults.plugins.legend, {position: 'bottom', onClick: null});
    Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 10, boxHeight: 10});
}

function newChart(canvas, config) {
    return new Chart(canvas, config);
}

// It is drawn once it is scrolled to.
function lateChart(config) {
    const made = Object.assign(element('div.chart', element('canvas')), {config});
    awaitingView.observe(made);
    return made;
}

// Each series has a label, a colour's name, and buckets as [upper bound, count].
function histogram(series, asUnit) {
    const shown = series.filter(({buckets}) => buckets.some(([, count]) => count > 0));
    const bounds = [...new Set(shown.flatMap(({buckets}) => buckets.map(([bound]) => bound)))];
    bounds.sort((a, b) => a - b);
    const datasets = shown.map(({label, tint, buckets}) => ({
        label,
        data: bounds.map(
            bound => buckets.reduce((all, [end, count]) => all + (end === bound ? count : 0), 0)),
        backgroundColor: colour(tint),
        borderRadius: 2,
        maxBarThickness: 36,
    }));
    const callbacks = {
        title: ([item]) => `Up to ${item.label}`,
        label: item => `${item.dataset.label}: ${asCount(item.raw)}`,
    };
    const options = {
        interaction: {mode: 'index', intersect: false},
        plugins: {tooltip: {callbacks}},
        scales: {
            x: {stacked: true, grid: {display: false}, ticks: {maxRotation: 0}},
            y: {
                stacked: true,
                grid: {drawBorder: false},
                ticks: {maxTicksLimit: 5, precision: 0, callback: n => asBound(n, asRoughCount)},
            },
        },
    };
    const labels = bounds.map(bound => asBound(bound, asUnit));
    return lateChart({type: 'bar', data: {labels, datasets}, options});
}
