// A flame graph with main at the top. report/formats/page/flame.h describes its data.
/* global element, styled, unitOf, asShare, asChange, markOf */
/* exported Flame */
'use strict';

const ROW_PIXELS = 19;
const LEAST_BOX_SHARE = 1 / 700;
const LEAST_LABEL_SHARE = 1 / 50;
const MOST_ROWS_IN_VIEW = 25;
const CALLERS_IN_VIEW = 3;
const LEAST_FOLDED_CALLS = 4;
const TRUNK_SHARE = 0.95;
const CHARACTER_PIXELS = 6.4;
const WIDEST_PIXELS = 1320;
// In OKLCH, from the module that allocates most. Its classes and functions vary a little.
const MODULE_HUES = [55, 245, 160, 305, 105, 200, 355];
const HUE_RANGE = 56;

// From -0.5 to 0.5, and the same for the methods of one class.
function shadeOf(name) {
    const scope = name.replace(/::[^:]*$/, '');
    let hash = 0;
    for (let i = 0; i < scope.length; i++) {
        hash = Math.imul(hash ^ scope.charCodeAt(i), 0x9e3779b1) >>> 0;
    }
    return hash / 2 ** 32 - 0.5;
}

// A name's end tells it from its neighbours, so the outer scopes go first.
function fitted(name, pixels) {
    let rest = name;
    while (rest.length * CHARACTER_PIXELS > pixels && /^\w+::/.test(rest)) {
        rest = rest.replace(/^\w+::/, '');
    }
    return rest;
}

class Flame {
    // Calls onZoom after each zoom.
    constructor(calls, metrics, onZoom) {
        const data = calls.flame;
        this.calls = calls;
        this.data = data;
        this.onZoom = onZoom;
        this.valuesPerMetric = data.is_diff ? 3 : 1;
        this.stride = 3 + this.valuesPerMetric * metrics.length;
        this.count = data.nodes.length / this.stride;
        this.callees = new Map();
        for (let node = 1; node < this.count; node++) {
            const caller = this.callerOf(node);
            this.callees.set(caller, this.callees.get(caller) || []).get(caller).push(node);
        }
        this.modules = this.modulesByUse();
        this.metric = metrics[0];
        this.side = 0; // in a diff, 1 gives the widths of the old profile
        this.focus = 0;
        this.unfolded = false;
        this.unmade = []; // boxes that are laid out but not yet drawn, the lowest first
        this.matches = null; // for each frame, while there is a search

        this.graph = element('div.flame');
        this.detail = element('p.detail');
        this.graph.onclick = ({target}) => 'node' in target && this.zoom(target.node);
        this.graph.onmouseover = ({target}) => this.describe('node' in target ? target.node : null);
        this.graph.onscroll = () => this.reveal();
        this.graph.onmouseleave = () => this.describe(null);
    }

    modulesByUse() {
        const uses = new Map();
        for (let node = 1; node < this.count; node++) {
            const [, , module] = this.data.frames[this.frameOf(node)];
            uses.set(module, (uses.get(module) || 0) + this.value(node, 0, {index: 0}));
        }
        return [...uses.keys()].filter(Boolean).sort((a, b) => uses.get(b) - uses.get(a));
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

    isEstimate(node) {
        return this.data.nodes[(node + 1) * this.stride - 1] >> this.metric.index & 1;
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
        this.unfolded = false;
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
    matched() {
        const covered = new Uint8Array(this.count);
        const sum = {value: 0, estimated: false};
        for (let node = 1; node < this.count; node++) {
            const above = covered[this.callerOf(node)];
            covered[node] = above || this.matches[this.frameOf(node)];
            if (covered[node] && !above) {
                sum.value += this.value(node);
                sum.estimated = sum.estimated || this.isEstimate(node);
            }
        }
        return sum;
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
        const mark = markOf(this.calls, this.isEstimate(node));
        this.detail.replaceChildren(
            element('strong', mark + this.figuresOf(node)), element('code', name),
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
            styled(made, {'--hue': hue + HUE_RANGE * shadeOf(name)});
        } else {
            made.classList.add('plain');
        }
    }

    frameBox(node, width) {
        const frame = this.frameOf(node);
        const pixels = width * Math.min(innerWidth - 80, WIDEST_PIXELS);
        const label = width >= LEAST_LABEL_SHARE && fitted(this.data.frames[frame][0], pixels);
        const made = Object.assign(element('div', label), {node});
        this.tint(made, node);
        if (this.matches) {
            made.classList.add(this.matches[frame] ? 'match' : 'miss');
        }
        return made;
    }

    foldBox(calls) {
        const onclick = () => Object.assign(this, {unfolded: true}).draw();
        const label = `${calls} common callers are folded here; click to show them`;
        return Object.assign(element('div.fold', label), {onclick});
    }

    // Those wide enough to draw, the widest first.
    calleesOf(node) {
        const least = Math.max(this.value(this.focus), 1) * LEAST_BOX_SHARE;
        return (this.callees.get(node) || [])
            .filter(callee => this.value(callee) >= least)
            .sort((a, b) => this.value(b) - this.value(a));
    }

    // The calls from the focus to the first real fork, but for the last two. They would fill the
    // screen and say little. A search shows them, so that it hides no match.
    foldedTrunk() {
        const trunk = [];
        const least = TRUNK_SHARE * this.value(this.focus);
        let [next] = this.calleesOf(this.focus);
        for (; next && this.value(next) >= least; [next] = this.calleesOf(next)) {
            trunk.push(next);
        }
        const folded = trunk.slice(0, -2);
        return folded.length < LEAST_FOLDED_CALLS || this.unfolded || this.matches ? [] : folded;
    }

    // The focus at full width under its nearest callers, then its callees.
    layOut() {
        const path = [this.focus];
        while (path[0] !== 0 && path.length <= CALLERS_IN_VIEW) {
            path.unshift(this.callerOf(path[0]));
        }
        const boxes = path.map(
            (node, row) => ({node, row, left: 0, width: 1, isCaller: node !== this.focus}));
        const folded = this.foldedTrunk();
        if (folded.length > 0) {
            const calls = folded.length;
            boxes.push({node: folded.pop(), row: path.length, left: 0, width: 1, calls});
        }
        for (let i = boxes.length - 1; i < boxes.length; i++) {
            let {left} = boxes[i];
            for (const node of this.calleesOf(boxes[i].node)) {
                const width = this.value(node) / this.value(this.focus);
                boxes.push({node, row: boxes[i].row + 1, left, width});
                left += width;
            }
        }
        return boxes;
    }

    // A compiler's stacks are hundreds of calls deep, so rows are made as they come near the view.
    reveal() {
        const lastRow = this.graph.scrollTop / ROW_PIXELS + 1.5 * MOST_ROWS_IN_VIEW;
        while (this.unmade.length > 0 && this.unmade[this.unmade.length - 1].row < lastRow) {
            const {node, row, left, width, isCaller = false, calls} = this.unmade.pop();
            const made = calls ? this.foldBox(calls) : this.frameBox(node, width);
            made.classList.toggle('caller', isCaller);
            const place = {left: `${100 * left}%`, width: `${100 * width}%`};
            this.graph.firstChild.append(styled(made, {top: `${row * ROW_PIXELS}px`, ...place}));
        }
    }

    draw() {
        while (this.focus !== 0 && this.value(this.focus) <= 0) {
            this.focus = this.callerOf(this.focus);
        }
        const boxes = this.layOut();
        const rows = boxes[boxes.length - 1].row + 1;
        const sheet = styled(element('div'), {height: `${rows * ROW_PIXELS}px`});
        // Below the last name there are only slivers, which can be scrolled to.
        const namedRows = boxes.filter(box => box.width >= LEAST_LABEL_SHARE).pop().row + 1;
        const rowsInView = Math.min(namedRows + 1, MOST_ROWS_IN_VIEW) + 0.5;
        styled(this.graph, {'max-height': `${rowsInView * ROW_PIXELS}px`}).replaceChildren(sheet);
        this.unmade = boxes.reverse();
        this.reveal();
        this.describe(null);
    }
}
