// Chart.js, dressed in the page's colours.
/* global Chart, element, asBound, asCount, asRoughCount */
/* exported colour, newChart, resetCharts, histogram */
'use strict';

// Of a custom property in page.css.
function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Call it before drawing a view.
function resetCharts() {
    Object.values(Chart.instances).forEach(chart => chart.destroy());
    Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        color: colour('faint'),
        borderColor: colour('line'),
    });
    Object.assign(Chart.defaults.font, {family: colour('font'), size: 11});
    Object.assign(Chart.defaults.plugins.legend, {position: 'bottom'});
    Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 10, boxHeight: 10});
}

// Returns the chart. Its element is chart.canvas.parentNode.
function newChart(kind, config) {
    const canvas = element('canvas');
    element(kind, canvas);
    return new Chart(canvas, config);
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
    const chart = newChart('div.chart', {type: 'bar', data: {labels, datasets}, options});
    return chart.canvas.parentNode;
}
