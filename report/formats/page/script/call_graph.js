// The figures of a flame graph. report/formats/page/flame.h describes its data.
/* exported CallGraph, wholeOf */
'use strict';

const FRAME_KEY = 3;
const FRAME_ESTIMATES = 4;
const FRAME_SUMS = 5;

// In a diff, the larger side's.
function wholeOf({nodes, is_diff}, {index}) {
    return is_diff ? Math.max(nodes[2 + 3 * index], nodes[3 + 3 * index]) : nodes[2 + index];
}

class CallGraph {
    constructor(data, metrics) {
        this.data = data;
        this.metricCount = metrics.length;
        this.valuesPerMetric = data.is_diff ? 3 : 1;
        this.stride = 3 + this.valuesPerMetric * metrics.length;
        this.count = data.nodes.length / this.stride;
        this.firstCallees = new Int32Array(this.count);
        this.nextCallees = new Int32Array(this.count);
        const uses = new Float64Array(data.frames.length);
        for (let node = this.count - 1; node > 0; node--) {
            this.nextCallees[node] = this.firstCallees[this.callerOf(node)];
            this.firstCallees[this.callerOf(node)] = node;
            uses[this.frameOf(node)] += data.nodes[node * this.stride + 2];
        }
        const byModule = new Map();
        data.frames.forEach(
            (frame, i) => byModule.set(frame[2], (byModule.get(frame[2]) || 0) + uses[i]));
        this.modules =
            [...byModule.keys()].filter(Boolean).sort((a, b) => byModule.get(b) - byModule.get(a));
    }

    // In a diff, side 1 is the old profile. `moment` is an index, or null.
    measure(metric, side, moment) {
        Object.assign(this, {metric, side, held: null});
        if (moment === null) {
            return;
        }
        const runs = this.data.moments[moment];
        this.held = new Float64Array(this.count);
        this.heldIsEstimate = new Uint8Array(this.count);
        for (let i = 0; i < runs.length; i += 3) {
            this.held[0] += runs[i + 1];
            for (let node = runs[i]; node !== 0; node = this.callerOf(node)) {
                this.held[node] += runs[i + 1];
                this.heldIsEstimate[node] |= runs[i + 2];
            }
        }
        this.lacksStacks = runs[runs.length - 2] > 0;
    }

    callerOf(node) {
        return this.data.nodes[node * this.stride];
    }

    calleesOf(node) {
        const callees = [];
        for (let at = this.firstCallees[node]; at !== 0; at = this.nextCallees[at]) {
            callees.push(at);
        }
        return callees;
    }

    frameOf(node) {
        return this.data.nodes[node * this.stride + 1];
    }

    value(node, side = this.side) {
        return this.held ?
            this.held[node] :
            this.data
                .nodes[node * this.stride + 2 + this.metric.index * this.valuesPerMetric + side];
    }

    isEstimate(node) {
        return this.held ? this.heldIsEstimate[node] :
            this.data.nodes[(node + 1) * this.stride - 1] >> this.metric.index & 1;
    }

    // From -1 for gone to 1 for new, and 0 within the noise.
    growth(node) {
        const [now, before, found] = [0, 1, 2].map(side => this.value(node, side));
        return found ? (now - before) / Math.max(now, before, 1) : 0;
    }

    // Indexes of frames. A function's whole name finds no other; any other text finds the frames
    // whose name, file or module holds it.
    find(key, text) {
        const where = test =>
            this.data.frames.flatMap((frame, i) => i > 0 && test(frame) ? [i] : []);
        if (key !== null) {
            return where(frame => String(frame[FRAME_KEY]) === key);
        }
        const wanted = text.toLowerCase();
        const same = where(([name]) => name === text);
        return same.length > 0 ? same : where(([name, file, module]) =>
            `${name}\n${file}\n${module}`.toLowerCase().includes(wanted));
    }

    keyOf(frame) {
        return this.data.frames[frame][FRAME_KEY];
    }

    // All that goes through a Set of frames, with recursive calls counted once. The graph may lack
    // its narrowest calls, but then each frame has a sum of its own.
    sumThrough(frames, side) {
        const sumOf = frame =>
            this.data.frames[frame][FRAME_SUMS + side * this.metricCount + this.metric.index];
        const isCut = this.data.cut_millionths > 0;
        if (isCut && !this.held && frames.size === 1) {
            const [frame] = frames;
            const estimated = this.data.frames[frame][FRAME_ESTIMATES] >> this.metric.index & 1;
            return {value: sumOf(frame), estimated, isPartial: false};
        }
        const covered = new Uint8Array(this.count);
        const sum = {value: 0, estimated: false, isPartial: isCut || this.held && this.lacksStacks};
        for (let node = 1; node < this.count; node++) {
            const above = covered[this.callerOf(node)];
            covered[node] = above || frames.has(this.frameOf(node));
            if (covered[node] && !above) {
                sum.value += this.value(node, side);
                sum.estimated = sum.estimated || this.isEstimate(node);
            }
        }
        if (isCut && !this.held) {
            frames.forEach(frame => sum.value = Math.max(sum.value, sumOf(frame)));
        }
        return sum;
    }

    // The node of these frames that holds most itself, or else the widest; 0 if there is none.
    bestNodeOf(frames) {
        let best = {node: 0, own: 0, value: 0};
        for (let node = 1; node < this.count; node++) {
            const value = this.value(node);
            if (value > 0 && frames.has(this.frameOf(node))) {
                const own = this.calleesOf(node).reduce((rest, at) => rest - this.value(at), value);
                const isBetter = own > best.own || own === best.own && value > best.value;
                best = isBetter ? {node, own, value} : best;
            }
        }
        return best.node;
    }
}
