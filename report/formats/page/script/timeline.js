// The footprint over time. A drag zooms, and a click chooses the moment whose holders are shown.
/* global card, button, element, styled, switcher, colour, newChart, chosen, go, watch, least,
   stretchAt, timeAxis, byteAxis, stripsPixels, drawStretches, drawPeaks, drawChosenTime, fitted,
   asBytes, asDuration, SELECTION_KEYS */
/* exported timelineCard, heapLine */
'use strict';

const LEAST_DRAG_PIXELS = 4;
const REACH_PIXELS = 6;
const LEAST_ZOOM_NS = 100;
const LEGEND_CHARACTERS = 40;
const MOST_TIMES_HIGHER = 4;
const CHART_KINDS = [{title: 'Totals', key: null}, {title: 'By function', key: 'stacked'}];

function heapLine(label, tint, data, more = {}) {
    const look = {borderColor: colour(tint), backgroundColor: colour(`${tint}-wash`)};
    const plain = {borderWidth: 1.5, borderJoinStyle: 'round', pointRadius: 0, fill: true};
    return {label, data, ...plain, ...look, ...more};
}

// With the points just outside, through which the line comes and goes.
function highestBetween(points, from, to) {
    const shows = (at, i) => (points[i + 1] || at).x >= from && (points[i - 1] || at).x <= to;
    return points.filter(shows).reduce((y, at) => Math.max(y, at.y), 0);
}

class Timeline {
    // `peaks` are points with ranks. The rest is only for one process: see processTimeline.
    constructor({lines, peaks, duration_ns, leadingBytes, stretches = [], bands = null, moments}) {
        Object.assign(this, {lines, peaks, stretches, bands, moments});
        // A line far above the leading one would flatten it, and waits to be asked for.
        const towers = ({data}) => data.some(at => at.y > MOST_TIMES_HIGHER * leadingBytes);
        this.hiddenAtFirst = leadingBytes > 0 ? lines.filter(towers).map(line => line.label) : [];
        this.duration_ns = Math.max(duration_ns, 1);
        this.canvas = Object.assign(element('canvas'), {tabIndex: 0});
        this.canvas.setAttribute('aria-label', 'The footprint over time');
        this.canvas.onkeydown = event => this.press(event);
        this.readout = element('p.readout');
        this.readout.setAttribute('aria-live', 'polite');
        this.legend = element('div.legend');
        this.reset = button('Reset zoom', () => {
            this.zoom(0, this.duration_ns);
            this.canvas.focus();
        });
        this.kinds = bands && switcher(CHART_KINDS, ({key}) => go({chart: key}));
        this.watchPointer();
    }

    range() {
        const [from, to] = [Number(chosen('from')), Number(chosen('to'))];
        return from >= 0 && to > from && to <= this.duration_ns ? [from, to] :
            [0, this.duration_ns];
    }

    zoom(from, to) {
        const width = Math.min(Math.max(to - from, LEAST_ZOOM_NS), this.duration_ns);
        const start = Math.round(Math.min(Math.max(from, 0), this.duration_ns - width));
        const end = Math.min(start + Math.round(width), this.duration_ns);
        go(width === this.duration_ns ? {from: null, to: null} : {from: start, to: end});
    }

    press(event) {
        const [from, to] = this.range();
        const middle = Math.min(Math.max(this.moments?.chosenTime() ?? (from + to) / 2, from), to);
        const scale = by => this.zoom(middle - (to - from) * by / 2, middle + (to - from) * by / 2);
        const move = step => this.moments && !event.shiftKey ? this.moments.step(step) :
            this.zoom(from + step * (to - from) / 4, to + step * (to - from) / 4);
        const action = {
            'ArrowLeft': () => move(-1),
            'ArrowRight': () => move(1),
            '+': () => scale(1 / 2),
            '=': () => scale(1 / 2),
            '-': () => scale(2),
            'Escape': () => this.zoom(0, this.duration_ns),
        }[event.key];
        if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            action();
        }
    }

    timeAt(pixel) {
        return this.chart.scales.x.getValueForPixel(pixel);
    }

    reach() {
        return this.timeAt(REACH_PIXELS) - this.timeAt(0);
    }

    watchPointer() {
        const {canvas} = this;
        const selection = element('div.selection');
        const pixelOf = ({clientX}) => Math.min(
            Math.max(clientX - canvas.getBoundingClientRect().left, this.chart.chartArea.left),
            this.chart.chartArea.right);
        let start = null;
        canvas.onpointerdown = event => {
            start = event.button === 0 ? pixelOf(event) : null;
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onpointermove = event => {
            const at = pixelOf(event);
            this.describe(this.timeAt(at), this.reach());
            if (start !== null) {
                const place = {
                    left: `${Math.min(start, at)}px`,
                    width: `${Math.abs(at - start)}px`
                };
                canvas.after(styled(selection, place));
            }
        };
        canvas.onpointerup = canvas.onpointercancel = event => {
            const [from, at] = [event.type === 'pointerup' ? start : null, pixelOf(event)];
            start = null;
            selection.remove();
            if (from !== null && Math.abs(at - from) >= LEAST_DRAG_PIXELS) {
                this.zoom(this.timeAt(Math.min(from, at)), this.timeAt(Math.max(from, at)));
            } else if (from !== null) {
                this.moments?.chooseNear(this.timeAt(at), this.reach());
            }
        };
        canvas.onpointerleave = () => this.describeChosen();
    }

    // A spike is only an instant, so it takes the pointer when that comes close.
    describe(ns, reach, point = null) {
        const [first, ...others] = this.lines;
        const close = first.data.filter(at => Math.abs(at.x - ns) <= reach);
        const {x, y, stretch = stretchAt(this.stretches, x, x, y)} =
            point || least(close, at => -at.y) || least(first.data, at => Math.abs(at.x - ns));
        const figures = others.flatMap(({label, data}) => {
            const next = data.find(at => at.x >= x);
            return next ? [`${label} ${asBytes(next.y)}`] : [];
        });
        const when = `At ${asDuration(x)}${stretch ? `, in ${stretch.phase}` : ''}`;
        figures.unshift(`${first.label} ${asBytes(y)}`);
        this.readout.textContent = `${when}: ${figures.join(', ')}`;
    }

    describeChosen() {
        const point = this.moments?.chosenPoint() || this.peaks[0];
        this.describe(point.x, 0, point);
    }

    drawLegend(lines, hidden, canHide) {
        const entry = ({label, borderColor, backgroundColor}) => {
            const swatch = styled(element('i'), {background: borderColor || backgroundColor});
            const parts = [swatch, fitted(label, LEGEND_CHARACTERS)];
            const others = hidden.filter(name => name !== label);
            const toggle = () =>
                go({hide: (hidden.includes(label) ? others : [...others, label]).join()});
            const made = canHide ? button(parts, toggle) : element('span', parts);
            made.setAttribute('aria-pressed', !hidden.includes(label));
            return Object.assign(made, {title: label});
        };
        const focused = [...this.legend.children].indexOf(document.activeElement);
        this.legend.replaceChildren(...lines.map(entry));
        this.legend.children[focused]?.focus();
    }

    draw() {
        const isStacked = this.bands && chosen('chart') === 'stacked';
        const hidden = isStacked ? [] : chosen('hide')?.split(',') || this.hiddenAtFirst;
        const all = isStacked ? this.bands() : this.lines;
        const datasets = all.filter(line => !hidden.includes(line.label)).map(line => ({...line}));
        const [from, to] = this.range();
        const most = Math.max(0, ...datasets.map(line => highestBetween(line.data, from, to)));
        const marks = {
            id: 'marks',
            beforeDatasetsDraw: drawn => {
                drawStretches(drawn, this.stretches);
                drawChosenTime(drawn, this.moments?.chosenTime() ?? null);
            },
            afterDatasetsDraw: drawn =>
                hidden.includes(all[0].label) || drawPeaks(drawn, this.peaks),
        };
        const options = {
            parsing: false,
            events: [],
            layout: {padding: {top: stripsPixels(this.stretches) + 2, right: 8}},
            plugins: {legend: {display: false}, tooltip: {enabled: false}},
            scales: {x: timeAxis(from, to), y: byteAxis(most)},
        };
        this.drawLegend(all, hidden, !isStacked && all.length > 1);
        this.reset.hidden = to - from === this.duration_ns;
        this.kinds?.press(CHART_KINDS[Number(Boolean(isStacked))]);
        this.chart?.destroy();
        this.chart =
            newChart(this.canvas, {type: 'line', data: {datasets}, options, plugins: [marks]});
    }
}

function timelineCard(parts) {
    const timeline = new Timeline(parts);
    watch(['from', 'to', 'chart', 'hide'], () => timeline.draw());
    watch(SELECTION_KEYS, isFirst => {
        timeline.describeChosen();
        if (!isFirst) {
            timeline.chart.draw();
        }
    });
    const choosing = parts.moments ? 'Click (or ← →) for the holders then. ' : '';
    const hint = element('span.note', `${choosing}Drag (or + −) to zoom.`);
    return card(
        'Footprint', [hint, timeline.reset, timeline.kinds],
        element('div.chart.timeline', timeline.canvas),
        element('div.caption', timeline.readout, timeline.legend));
}
