// What a timeline has beside its lines: phases or stages, peaks, and the chosen moment.
/* global colour, fitted, asBytes */
/* exported stripsPixels, drawStretches, drawPeaks, drawChosenTime, CHARACTER_PIXELS */
'use strict';

const STRIP_PIXELS = 18;
const CHARACTER_PIXELS = 6.4;
const PHASE_HUES = [265, 215, 160, 40, 330, 190, 95, 10];
const NUMBERED_PEAKS = 8;
const LABEL_CHARACTERS = 20;

// Spans follow one another, but an inner stage lies below its outer one.
function stripOf(stretch) {
    return 'spike_bytes' in stretch ? 0 : stretch.depth;
}

function stripsPixels(stretches) {
    return stretches.length > 0 ? (1 + Math.max(...stretches.map(stripOf))) * (STRIP_PIXELS + 1) :
        0;
}

function drawStretches({ctx, chartArea, scales}, stretches) {
    const firstTop = chartArea.top - stripsPixels(stretches) - 1;
    const phases = [...new Set(stretches.map(stretch => stretch.phase))];
    ctx.save();
    ctx.font = `11px ${colour('font')}`;
    ctx.textBaseline = 'middle';
    for (const stretch of stretches) {
        const left = Math.max(scales.x.getPixelForValue(stretch.start_ns), chartArea.left);
        const width = Math.min(scales.x.getPixelForValue(stretch.end_ns), chartArea.right) - left;
        if (width <= 0) {
            continue;
        }
        const top = firstTop + stripOf(stretch) * (STRIP_PIXELS + 1);
        const hue = PHASE_HUES[phases.indexOf(stretch.phase) % PHASE_HUES.length];
        ctx.fillStyle = `hsla(${hue}, 60%, 55%, 0.06)`;
        ctx.fillRect(left, chartArea.top, width, chartArea.height);
        ctx.fillStyle = `hsla(${hue}, 60%, 55%, 0.3)`;
        ctx.fillRect(left, top, Math.max(width - 1, 0.5), STRIP_PIXELS);
        const label = width > 20 && fitted(stretch.phase, (width - 8) / CHARACTER_PIXELS);
        if (label && ctx.measureText(label).width < width - 8) {
            ctx.fillStyle = colour('text');
            ctx.fillText(label, left + 4, top + STRIP_PIXELS / 2);
        }
    }
    ctx.restore();
}

function collide(a, b) {
    return Math.abs(a.y - b.y) < 14 && a.left < b.left + b.width + 4 &&
        b.left < a.left + a.width + 4;
}

// Each is a point with a rank, the highest first. A label that would cover another is cut.
function drawPeaks({ctx, chartArea, scales}, peaks) {
    const labels = [];
    ctx.save();
    Object.assign(ctx, {
        font: `600 12px ${colour('font')}`,
        fillStyle: colour('peak'),
        strokeStyle: colour('card'),
        lineJoin: 'round',
        lineWidth: 4,
    });
    for (const peak of peaks.slice(0, NUMBERED_PEAKS)) {
        const [x, y] = [scales.x.getPixelForValue(peak.x), scales.y.getPixelForValue(peak.y)];
        if (x < chartArea.left - 1 || x > chartArea.right + 1 || y < chartArea.top) {
            continue;
        }
        ctx.beginPath();
        ctx.arc(x, y, peak.rank === 1 ? 4 : 3, 0, 2 * Math.PI);
        ctx.stroke();
        ctx.fill();
        const phase = peak.stretch ? fitted(peak.stretch.phase, LABEL_CHARACTERS) : '';
        const during = phase && phase.length <= LABEL_CHARACTERS ? ` in ${phase}` : '';
        const name = peak.rank === 1 ? `Peak ${asBytes(peak.y)}` : String(peak.rank);
        const label = [name + during, name].map(text => {
            const {width} = ctx.measureText(text);
            const left = x + 6 + width > chartArea.right ? Math.max(x - 6 - width, 0) : x + 6;
            return {text, left, width, y};
        }).find(one => !labels.some(other => collide(one, other)));
        if (label) {
            labels.push(label);
            ctx.strokeText(label.text, label.left, y - 6);
            ctx.fillText(label.text, label.left, y - 6);
        }
    }
    ctx.restore();
}

function drawChosenTime({ctx, chartArea, scales}, ns) {
    if (ns !== null && scales.x.min <= ns && ns <= scales.x.max) {
        ctx.save();
        ctx.fillStyle = colour('peak-wash');
        ctx.fillRect(scales.x.getPixelForValue(ns) - 4, chartArea.top, 8, chartArea.height);
        ctx.restore();
    }
}
