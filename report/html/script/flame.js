// A flame graph with main at the top. report/html/flame.h describes its data.
/* global element, styled, hueOf, unitOf, asShare, asChange */
/* exported Flame */
'use strict';

const ROW_PIXELS = 19;
const LEAST_BOX_SHARE = 1 / 700;
const LEAST_LABEL_SHARE = 1 / 50;
const CALLERS_IN_VIEW = 3;
// The program is warm, and its libraries take the others in turn.
const MODULE_HUES = [28, 205, 150, 265, 50, 335, 180, 95];

class Flame {
    // Calls onZoom after each zoom.
    constructor(data, metrics, onZoom) {
        this.data = data;
        this.onZoom = onZoom;
        this.valuesPerMetric = data.is_diff ? 3 : 1;
        this.stride = 2 + this.valuesPerMetric * metrics.length;
        this.count = data.nodes.length / this.stride;
        this.callees = new Map();
        for (let node = 1; node < this.count; node++) {
            const caller = this.callerOf(node);
            this.callees.set(caller, this.callees.get(caller) || []).get(caller).push(node);
        }
        this.modules = [...new Set(data.frames.map(([, , module]) => module))].filter(Boolean);
        this.metric = metrics[0];
        this.side = 0; // in a diff, 1 gives the widths of the old profile
        this.focus = 0;
        this.matches = null; // for each frame, while there is a search

        this.graph = element('div.flame');
        this.detail = element('p.detail');
        this.graph.onclick = ({target}) => 'node' in target && this.zoom(target.node);
        this.graph.onmouseover = ({target}) => this.describe('node' in target ? target.node : null);
        this.graph.onmouseleave = () => this.describe(null);
    }

    callerOf(node) {
        return this.data.nodes[node * this.stride];
    }

    frameOf(node) {
        return this.data.nodes[node * this.stride + 1];
    }

    value(node, side = this.side, metric = this.metric) {
        return this.data.nodes[node * this.stride + 2 + metric.index * this.valuesPerMetric + side];
    }

    has(metric) {
        return this.value(0, 0, metric) > 0 || (this.data.is_diff && this.value(0, 1, metric) > 0);
    }

    // From -1 for gone to 1 for new, and 0 within the noise.
    growth(node) {
        const [now, before, found] = [0, 1, 2].map(side => this.value(node, side));
        return found ? (now - before) / Math.max(now, before, 1) : 0;
    }

    zoom(node) {
        this.focus = node;
        this.draw();
        this.graph.scrollTop = 0;
        this.onZoom();
    }

    // Marks the frames whose name, file or module holds the text.
    search(text) {
        const wanted = text.toLowerCase();
        const holds = frame => frame.some(part => part.toLowerCase().includes(wanted));
        this.matches = wanted ? this.data.frames.map(holds) : null;
        this.draw();
    }

    // Recursive calls count once.
    matchedValue() {
        const covered = new Uint8Array(this.count);
        let total = 0;
        for (let node = 1; node < this.count; node++) {
            const above = covered[this.callerOf(node)];
            covered[node] = above || this.matches[this.frameOf(node)];
            total += covered[node] && !above ? this.value(node) : 0;
        }
        return total;
    }

    figuresOf(node) {
        const asUnit = unitOf(this.metric);
        if (!this.data.is_diff) {
            return `${asUnit(this.value(node))}, ${asShare(this.value(node), this.value(0))}`;
        }
        const [now, before] = [this.value(node, 0), this.value(node, 1)];
        const noise = now !== before && !this.growth(node) ? ', within noise' : '';
        return `${asUnit(before)} → ${asUnit(now)} (${asChange(now - before, asUnit)}${noise})`;
    }

    describe(hovered) {
        const node = hovered === null ? this.focus : hovered;
        const [name, ...places] = this.data.frames[this.frameOf(node)];
        this.detail.replaceChildren(
            element('strong', this.figuresOf(node)), element('code', name),
            element('small', places.filter(Boolean).join(' in ')));
    }

    tint(made, node) {
        const [name, , module] = this.data.frames[this.frameOf(node)];
        if (this.data.is_diff) {
            const growth = this.growth(node);
            made.classList.add(growth > 0 ? 'grew' : growth < 0 ? 'shrank' : 'plain');
            styled(made, {'--strength': Math.sqrt(Math.abs(growth))});
        } else if (module) {
            const hue = MODULE_HUES[this.modules.indexOf(module) % MODULE_HUES.length];
            styled(made, {'--hue': hue + 20 * (hueOf(name) - 0.5)});
        } else {
            made.classList.add('plain');
        }
    }

    box({node, row, left, width}) {
        const frame = this.frameOf(node);
        const made = element('div', width >= LEAST_LABEL_SHARE && this.data.frames[frame][0]);
        made.node = node;
        this.tint(made, node);
        if (this.matches) {
            made.classList.add(this.matches[frame] ? 'match' : 'miss');
        }
        return styled(
            made, {top: `${row * ROW_PIXELS}px`, left: `${100 * left}%`, width: `${100 * width}%`});
    }

    // The focus at full width under its nearest callers, then its callees, the widest first.
    layOut() {
        const path = [this.focus];
        while (path[0] !== 0 && path.length <= CALLERS_IN_VIEW) {
            path.unshift(this.callerOf(path[0]));
        }
        const boxes = path.map((node, row) => ({node, row, left: 0, width: 1}));
        const whole = Math.max(this.value(this.focus), 1);
        for (let i = path.length - 1; i < boxes.length; i++) {
            let {left} = boxes[i];
            const callees = (this.callees.get(boxes[i].node) || [])
                                .filter(node => this.value(node) >= whole * LEAST_BOX_SHARE)
                                .sort((a, b) => this.value(b) - this.value(a));
            for (const node of callees) {
                const width = this.value(node) / whole;
                boxes.push({node, row: boxes[i].row + 1, left, width});
                left += width;
            }
        }
        return {boxes, callers: path.length - 1};
    }

    draw() {
        while (this.focus !== 0 && this.value(this.focus) <= 0) {
            this.focus = this.callerOf(this.focus);
        }
        const {boxes, callers} = this.layOut();
        const rows = boxes[boxes.length - 1].row + 1;
        const sheet = styled(element('div'), {height: `${rows * ROW_PIXELS}px`});
        boxes.forEach(box => sheet.appendChild(this.box(box)).classList.toggle(
                          'caller', box.row < callers));
        this.graph.replaceChildren(sheet);
        this.describe(null);
    }
}
