// The footprint over time, with phase bands, the peak, and zooming by dragging.
/* global card, button, element, styled, colour, newChart, asBytes, asBound, asDuration */
/* exported timelineCard, timelineOptions, heapLine, combinedPoints */
'use strict';

const PHASE_STRIP_PIXELS = 18;
const PHASE_HUES = [265, 215, 160, 40, 330, 190, 95, 10];
const LEAST_DRAG_PIXELS = 4;

function heapLine(label, tint, data, more = {}) {
    const look = {borderColor: colour(tint), backgroundColor: colour(`${tint}-wash`)};
    return {label, data, borderWidth: 1.5, pointRadius: 0, fill: true, ...look, ...more};
}

// The points of a timeline that has only the highest footprint of equal intervals.
function combinedPoints({highs, duration_ns}) {
    return highs.map((y, i) => ({x: duration_ns * i / (highs.length - 1), y}));
}

function drawPhases({ctx, chartArea, scales}, spans) {
    const top = chartArea.top - PHASE_STRIP_PIXELS - 2;
    ctx.save();
    ctx.font = `11px ${colour('font')}`;
    ctx.textBaseline = 'middle';
    const ink = colour('text');
    const phases = [...new Set(spans.map(span => span.phase))];
    for (const span of spans) {
        const left = Math.max(scales.x.getPixelForValue(span.start_ns), chartArea.left);
        const width = Math.min(scales.x.getPixelForValue(span.end_ns), chartArea.right) - left;
        if (width <= 0) {
            continue;
        }
        const hue = PHASE_HUES[phases.indexOf(span.phase) % PHASE_HUES.length];
        ctx.fillStyle = `hsla(${hue}, 60%, 55%, 0.06)`;
        ctx.fillRect(left, chartArea.top, width, chartArea.height);
        ctx.fillStyle = `hsla(${hue}, 60%, 55%, 0.3)`;
        ctx.fillRect(left, top, Math.max(width - 1, 0.5), PHASE_STRIP_PIXELS);
        if (ctx.measureText(span.phase).width < width - 10) {
            ctx.fillStyle = ink;
            ctx.fillText(span.phase, left + 5, top + PHASE_STRIP_PIXELS / 2);
        }
    }
    ctx.restore();
}

function drawPeak({ctx, chartArea, scales}, peak) {
    const x = scales.x.getPixelForValue(peak.peak_time_ns);
    const y = scales.y.getPixelForValue(peak.peak_bytes);
    if (x < chartArea.left - 1 || x > chartArea.right + 1) {
        return;
    }
    const label = `Peak ${asBytes(peak.peak_bytes)}`;
    const leftwards = x > chartArea.left + chartArea.width / 2;
    const place = [x + (leftwards ? -8 : 8), y - 7];
    ctx.save();
    Object.assign(ctx, {
        font: `600 12px ${colour('font')}`,
        textAlign: leftwards ? 'right' : 'left',
        fillStyle: colour('peak'),
        strokeStyle: colour('card'),
        lineJoin: 'round',
        lineWidth: 4,
    });
    ctx.beginPath();
    ctx.arc(x, y, 4, 0, 2 * Math.PI);
    ctx.stroke();
    ctx.fill();
    ctx.strokeText(label, ...place);
    ctx.fillText(label, ...place);
    ctx.restore();
}

// Ticks at round numbers of KiB or MiB, with room for the peak's label.
function byteAxis(lines) {
    const most = Math.max(...lines.map(line => line.data.reduce((y, at) => Math.max(y, at.y), 16)));
    const stepSize = 2 ** Math.ceil(Math.log2(most / 7));
    return {
        min: 0,
        max: Math.ceil(1.1 * most / stepSize) * stepSize,
        grid: {drawBorder: false},
        ticks: {stepSize, callback: bytes => asBound(bytes, asBytes)},
    };
}

// Calls zoom(from, to) with the times that were dragged over.
function watchDragging(chart, zoom) {
    const selection = element('div.selection');
    const {canvas} = chart;
    const within = event => Math.min(
        Math.max(event.clientX - canvas.getBoundingClientRect().left, chart.chartArea.left),
        chart.chartArea.right);
    let start = null;
    canvas.onmousedown = event => {
        start = within(event);
        event.preventDefault();
    };
    canvas.onmousemove = event => {
        if (start !== null) {
            const [left, width] = [Math.min(start, within(event)), Math.abs(within(event) - start)];
            canvas.after(styled(selection, {left: `${left}px`, width: `${width}px`}));
        }
    };
    canvas.onmouseup = canvas.onmouseleave = event => {
        selection.remove();
        if (start !== null && Math.abs(within(event) - start) >= LEAST_DRAG_PIXELS) {
            const times = [start, within(event)].map(x => chart.scales.x.getValueForPixel(x));
            zoom(Math.min(...times), Math.max(...times));
        }
        start = null;
    };
}

function timelineOptions(lines, spans, duration_ns) {
    const phaseAt = ns => spans.find(span => span.start_ns <= ns && ns <= span.end_ns);
    const callbacks = {
        title: ([{raw}]) => asDuration(raw.x) + (phaseAt(raw.x) ? `, ${phaseAt(raw.x).phase}` : ''),
        label: item => `${item.dataset.label}: ${asBytes(item.raw.y)}`,
    };
    const ticks = {maxRotation: 0, includeBounds: false, maxTicksLimit: 12};
    ticks.callback = ns => ns === 0 ? '0' : asBound(ns, asDuration);
    return {
        layout: {padding: {top: spans.length > 0 ? PHASE_STRIP_PIXELS + 4 : 0, right: 8}},
        interaction: {mode: 'nearest', axis: 'x', intersect: false},
        plugins: {tooltip: {callbacks}},
        scales: {
            x: {type: 'linear', min: 0, max: duration_ns, grid: {display: false}, ticks},
            y: byteAxis(lines),
        },
    };
}

// `peak` has peak_bytes and peak_time_ns.
function timelineCard(title, {lines, spans = [], peak, duration_ns}) {
    const marks = {
        id: 'marks',
        beforeDatasetsDraw: drawn => drawPhases(drawn, spans),
        afterDatasetsDraw: drawn => drawPeak(drawn, peak),
    };
    const chart = newChart('div.chart.timeline', {
        type: 'line',
        data: {datasets: lines},
        options: timelineOptions(lines, spans, duration_ns),
        plugins: [marks],
    });
    const range = element('span.note', 'Drag to zoom');
    const reset = Object.assign(button('Reset zoom', () => zoom(0, duration_ns)), {hidden: true});
    function zoom(min, max) {
        Object.assign(chart.options.scales.x, {min, max});
        chart.update();
        reset.hidden = min === 0 && max === duration_ns;
        range.textContent =
            reset.hidden ? 'Drag to zoom' : `${asDuration(min)} to ${asDuration(max)}`;
    }
    watchDragging(chart, zoom);
    return card(title, [range, reset], chart.canvas.parentNode);
}
