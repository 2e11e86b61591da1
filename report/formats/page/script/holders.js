// The heap over time, stacked by the functions that held it. A click shows one moment.
/* global card, element, table, named, bar, colour, newChart, timelineOptions, asBytes, asShare */
/* exported holdersCard */
'use strict';

const BAND_HUES = [215, 25, 160, 330, 265, 50, 190, 100];
const OTHER_HOLDERS = '(other)';

function heldBy(moment, index) {
    const held = moment.held.find(([holder]) => holder === index);
    return held ? held[1] : 0;
}

// Those that ever held most, with the longest lasting at the bottom, where they lie still.
function stackedFunctions({moments, functions}) {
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
    return {label, data, backgroundColor: tint, borderWidth: 0, radius: 0, hoverRadius: 0};
}

// Each band is drawn from the top of the one below, so its points are running sums.
function bands(holders) {
    const {moments, functions} = holders;
    const stacked = stackedFunctions(holders);
    const upTo = count => moment =>
        stacked.slice(0, count).reduce((sum, index) => sum + heldBy(moment, index), 0);
    const tint = i => `hsla(${BAND_HUES[i]}, 60%, 55%, 0.8)`;
    return [
        ...stacked.map((index, i) => band(functions[index], tint(i), moments, upTo(i + 1))),
        band(OTHER_HOLDERS, colour('box-plain'), moments, moment => moment.live_bytes),
    ].map((made, i) => ({...made, fill: i === 0 ? 'origin' : '-1'}));
}

function momentTable({held, live_bytes}, functions) {
    const other = live_bytes - held.reduce((sum, [, bytes]) => sum + bytes, 0);
    const rows = held.map(([index, bytes, estimated]) => [functions[index], bytes, estimated]);
    const cells = ([name, bytes, estimated]) => [
        named(name),
        bar(bytes, live_bytes),
        asShare(bytes, live_bytes),
        (estimated ? '~' : '') + asBytes(bytes),
    ];
    const all = other > 0 ? [...rows, [OTHER_HOLDERS, other]] : rows;
    return table(['Function', '', 'Share', 'Held'], all.map(cells));
}

function nearestMoment(moments, ns) {
    const distance = ({time_ns, until_ns}) => Math.max(time_ns - ns, ns - until_ns, 0);
    return moments.reduce((best, moment) => distance(moment) < distance(best) ? moment : best);
}

function drawChosen({ctx, chartArea, scales}, moment) {
    ctx.fillStyle = colour('peak');
    ctx.fillRect(scales.x.getPixelForValue(moment.time_ns) - 1, chartArea.top, 2, chartArea.height);
}

function holdersCard({holders, duration_ns}) {
    if (!holders) {
        return null;
    }
    const {moments, functions, first_ns} = holders;
    let chosen = first_ns >= 0 ? nearestMoment(moments, first_ns) :
        moments.find(moment => moment.peak === 1) || moments[0];
    const lines = bands(holders);
    const options = timelineOptions(lines, [], duration_ns);
    options.plugins = {tooltip: {enabled: false}, legend: {onClick: null}};
    const chart = newChart('div.chart.timeline.holders', {
        type: 'line',
        data: {datasets: lines},
        options,
        plugins: [{id: 'chosen', afterDatasetsDraw: drawn => drawChosen(drawn, chosen)}],
    });
    const detail = element('div.moment');
    function show(moment) {
        chosen = moment;
        detail.replaceChildren(
            element('p.note', `${asBytes(moment.live_bytes)} live: ${moment.name}`),
            momentTable(moment, functions));
    }
    // A peak is only an instant, so it takes the clicks that come close.
    chart.canvas.onclick = event => {
        const {x} = chart.scales;
        const pixel = event.clientX - chart.canvas.getBoundingClientRect().left;
        const isClose = at => at.peak && Math.abs(x.getPixelForValue(at.time_ns) - pixel) < 4;
        const peaks = moments.filter(isClose);
        show(nearestMoment(peaks.length > 0 ? peaks : moments, x.getValueForPixel(pixel)));
        chart.draw();
    };
    show(chosen);
    const hint = element('span.note', 'Click for the holders at any moment');
    return card('Holders over time', hint, chart.canvas.parentNode, detail);
}
