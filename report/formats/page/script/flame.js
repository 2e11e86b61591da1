// A flame graph with main at the top, for the mouse and the keyboard.
/* global element, styled, go, unitOf, asShare, asChange, markOf, fitted, colour,
   CHARACTER_PIXELS */
/* exported Flame */
'use strict';

const ROW_PIXELS = 19;
const LEAST_BOX_SHARE = 1 / 400;
const LEAST_LABEL_PIXELS = 26;
const LEAST_WIDE_SHARE = 1 / 50;
const LEAST_FOUND_SHARE = 1 / 8;
const MOST_ROWS_IN_VIEW = 25;
const ROWS_AHEAD = 3;
const CALLERS_IN_VIEW = 3;
const LEAST_FOLDED_CALLS = 4;
const TRUNK_SHARE = 0.95;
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

class Flame {
    constructor() {
        this.boxes = []; // as laid out, by row and then from the left
        this.cursor = null; // the box that the keys are at
        this.sheet = Object.assign(element('div.flame'), {tabIndex: 0});
        this.sheet.setAttribute(
            'aria-label', 'Flame graph: arrows move, Enter zooms, Escape resets');
        this.detail = element('p.detail');
        this.detail.setAttribute('aria-live', 'polite');
        this.sheet.onclick = ({target}) => target.box && this.open(target.box);
        this.sheet.onmouseover = ({target}) => this.describe(target.box || this.cursor);
        this.sheet.onmouseleave = () => this.describe(this.cursor);
        this.sheet.onscroll = () => this.reveal();
        this.sheet.onkeydown = event => this.press(event);
        const isStale = () => this.sheet.isConnected && this.sheet.clientWidth !== this.pixels;
        new ResizeObserver(() => isStale() && this.draw()).observe(this.sheet);
    }

    // `matches` is a Set of frames, or null. Without a `focus` it zooms as far as it takes to see
    // the best of them.
    show(graph, calls, {focus, matches, unfolded}) {
        Object.assign(this, {graph, calls, matches, unfolded});
        this.found = matches ? graph.bestNodeOf(matches) : 0;
        this.focus = focus ?? 0;
        if (focus === null && graph.value(this.found) < LEAST_WIDE_SHARE * graph.value(0)) {
            const widest = graph.value(this.found) / LEAST_FOUND_SHARE;
            this.focus = this.found;
            while (graph.value(graph.callerOf(this.focus)) <= widest && this.focus !== 0) {
                this.focus = graph.callerOf(this.focus);
            }
        }
        while (this.focus !== 0 && graph.value(this.focus) <= 0) {
            this.focus = graph.callerOf(this.focus);
        }
        this.draw();
    }

    open({node, calls}) {
        go(calls ? {unfolded: 1} : {focus: node, unfolded: null});
    }

    press(event) {
        const {cursor, boxes} = this;
        const beside =
            step => [boxes[boxes.indexOf(cursor) + step]].find(at => at?.row === cursor.row);
        const action = {
            ArrowUp: () => this.point(cursor.above),
            ArrowDown: () => this.point(boxes.find(box => box.above === cursor)),
            ArrowLeft: () => this.point(beside(-1)),
            ArrowRight: () => this.point(beside(1)),
            Enter: () => this.open(cursor),
            Escape: () => this.open({node: 0}),
        }[event.key];
        if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            action();
        }
    }

    // Moves the cursor, and scrolls if it is out of view.
    point(box) {
        if (!box) {
            return;
        }
        const {sheet} = this;
        const top = box.row * ROW_PIXELS;
        if (top < sheet.scrollTop || top + ROW_PIXELS > sheet.scrollTop + this.viewPixels) {
            sheet.scrollTop = top - this.viewPixels * 2 / 3;
        }
        this.reveal();
        this.cursor?.made?.classList.remove('cursor');
        this.cursor = box;
        box.made?.classList.add('cursor');
        this.describe(box);
    }

    figuresOf(node) {
        const {graph} = this;
        const asUnit = unitOf(graph.metric);
        if (!graph.data.is_diff) {
            return `${asUnit(graph.value(node))}, ${asShare(graph.value(node), graph.value(0))}`;
        }
        const [now, before] = [graph.value(node, 0), graph.value(node, 1)];
        const noise = now !== before && !graph.growth(node) ? ', within noise' : '';
        return `${asUnit(before)} → ${asUnit(now)} (${asChange(now - before, asUnit)}${noise})`;
    }

    describe({node}) {
        const [name, file, module] = this.graph.data.frames[this.graph.frameOf(node)];
        this.sheet.title = name;
        const mark = markOf(this.calls, this.graph.isEstimate(node));
        this.detail.replaceChildren(
            element('strong', mark + this.figuresOf(node)),
            element('code', fitted(name, this.pixels / CHARACTER_PIXELS)),
            element('small', [file, module].filter(Boolean).join(' in ')));
    }

    tint(made, node) {
        const {graph} = this;
        const [name, , module] = graph.data.frames[graph.frameOf(node)];
        if (graph.data.is_diff) {
            const growth = graph.growth(node);
            made.classList.add(growth > 0 ? 'grew' : growth < 0 ? 'shrank' : 'plain');
            styled(made, {'--strength': Math.sqrt(Math.abs(growth))});
        } else if (module) {
            const hue = MODULE_HUES[graph.modules.indexOf(module) % MODULE_HUES.length];
            // A custom property in each of a thousand boxes is slow to resolve.
            const shade = Math.round(hue + HUE_RANGE * shadeOf(name));
            made.style.backgroundColor = `oklch(${colour('box')} ${shade})`;
        } else {
            made.classList.add('plain');
        }
    }

    frameBox({node, width, isCaller = false}) {
        const frame = this.graph.frameOf(node);
        const [name] = this.graph.data.frames[frame];
        const pixels = width * this.pixels;
        const made = element(
            'div', pixels >= LEAST_LABEL_PIXELS && fitted(name, (pixels - 6) / CHARACTER_PIXELS));
        made.className = isCaller ? 'caller' : '';
        this.tint(made, node);
        if (this.matches) {
            made.classList.add(this.matches.has(frame) ? 'match' : 'miss');
        }
        return made;
    }

    // Those wide enough to draw, the widest first.
    calleesOf(node) {
        const {graph} = this;
        const least = Math.max(graph.value(this.focus), 1) * LEAST_BOX_SHARE;
        return graph.calleesOf(node).filter(callee => graph.value(callee) >= least)
            .sort((a, b) => graph.value(b) - graph.value(a));
    }

    // The calls from the focus to the first real fork, but for the last two. They would fill the
    // screen and say little. A search shows them, so that it hides no match.
    foldedTrunk() {
        const trunk = [];
        const least = TRUNK_SHARE * this.graph.value(this.focus);
        let [next] = this.calleesOf(this.focus);
        for (; next && this.graph.value(next) >= least; [next] = this.calleesOf(next)) {
            trunk.push(next);
        }
        const folded = trunk.slice(0, -2);
        return folded.length < LEAST_FOLDED_CALLS || this.unfolded || this.matches ? [] : folded;
    }

    // The focus at full width under its nearest callers, then its callees.
    layOut() {
        const {graph} = this;
        const path = [this.focus];
        while (path[0] !== 0 && path.length <= CALLERS_IN_VIEW) {
            path.unshift(graph.callerOf(path[0]));
        }
        const folded = this.foldedTrunk();
        const boxes = path.map(node => ({node, isCaller: node !== this.focus}));
        if (folded.length > 0) {
            boxes.push({calls: folded.length, node: folded.pop()});
        }
        boxes.forEach(
            (box, row) => Object.assign(box, {row, left: 0, width: 1, above: boxes[row - 1]}));
        for (let i = boxes.length - 1; i < boxes.length; i++) {
            const above = boxes[i];
            let {left} = above;
            for (const node of this.calleesOf(above.node)) {
                const width = graph.value(node) / graph.value(this.focus);
                boxes.push({node, row: above.row + 1, left, width, above});
                left += width;
            }
        }
        return boxes;
    }

    // A compiler's stacks are hundreds of calls deep, so rows are made as they come near the view.
    reveal() {
        const firstRow = this.sheet.scrollTop / ROW_PIXELS - ROWS_AHEAD;
        const isDue = ({row, made}) =>
            !made && row > firstRow && row < firstRow + MOST_ROWS_IN_VIEW + 2 * ROWS_AHEAD;
        for (const box of this.boxes.filter(isDue)) {
            box.made = !box.calls ?
                this.frameBox(box) :
                element(
                    'div.fold', `${box.calls} common callers are folded here; click to show them`);
            const place = {left: `${100 * box.left}%`, width: `${100 * box.width}%`};
            styled(Object.assign(box.made, {box}), {top: `${box.row * ROW_PIXELS}px`, ...place});
            this.sheet.firstChild.append(box.made);
        }
    }

    draw() {
        const boxes = this.boxes = this.layOut();
        const rows = boxes[boxes.length - 1].row + 1;
        // Below the last wide box there are only slivers, which can be scrolled to.
        const wideRows = boxes.filter(box => box.width >= LEAST_WIDE_SHARE).pop().row + 1;
        this.viewPixels = (Math.min(wideRows + 1, MOST_ROWS_IN_VIEW) + 0.5) * ROW_PIXELS;
        styled(this.sheet, {'max-height': `${this.viewPixels}px`})
            .replaceChildren(styled(element('div'), {height: `${rows * ROW_PIXELS}px`}));
        this.pixels = this.sheet.clientWidth;
        this.sheet.scrollTop = 0;
        const boxOf = node => boxes.find(box => box.node === node);
        this.point(this.found !== 0 && boxOf(this.found) || boxOf(this.focus));
    }
}
