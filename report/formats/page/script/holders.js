// The card that says who holds the memory, for whatever is selected: functions, and their stacks.
/* global CallGraph, Flame, SELECTION_KEYS, selectionOf, choiceOfMoment, chosen, chosenIndex, go,
   watch, element, card, button, switcher, searchBox, table, named, bar, bringIntoView, unitOf, sum,
   asShare, asBytes, asChange, asCount, asError, markOf */
/* exported holdersCard, showInGraph */
'use strict';

const SIDES = [{title: 'New', key: null}, {title: 'Old', key: 'old'}];
const SEARCH_KEYS = ['holder', 'find'];
const callGraphs = new WeakMap();

function graphOf({calls, source, metric, moment}) {
    if (!callGraphs.has(calls)) {
        callGraphs.set(calls, new CallGraph(calls.flame, source.all));
    }
    const graph = callGraphs.get(calls);
    graph.measure(metric, Number(calls.flame.is_diff && chosen('side') === 'old'), moment);
    return graph;
}

// `choice` has a holder's key, or a name to find.
function showInGraph(choice) {
    go({holder: null, find: null, focus: null, ...choice});
    bringIntoView('.stacks');
    document.querySelector('.flame')?.focus({preventScroll: true});
}

// Each with its own figure, the largest first. Of a moment only the largest are known.
function functionsOf({calls, metric: {index}, moment}) {
    if (moment !== null) {
        const rows = new Map(calls.functions.map(row => [row.key, row]));
        return calls.moments[moment].held.map(([holder, value, estimated]) => {
            const known = calls.moment_functions[holder];
            return {place: '', ...rows.get(known.key), ...known, value, isEstimate: estimated};
        });
    }
    return calls.functions.filter(row => row.values[index] > 0)
        .map(row => ({...row, value: row.values[index], isEstimate: row.estimated >> index & 1,
            error: row.errors[index]}))
        .sort((a, b) => b.value - a.value);
}

// The selected metric leads, and the others show what else each function does.
function functionsTable(selection, whole) {
    const {source, calls, metric, moment} = selection;
    const rows = functionsOf(selection);
    const rest = whole - sum(rows.map(row => row.value));
    const figure = (column, value, isEstimate) =>
        value ? markOf(calls, isEstimate) + unitOf(column)(value) : '–';
    const spare = [
        metric.key === 'growth_bytes' &&
            {title: 'Rising by', of: row => `${asBytes(row.per_hour / 3600)}/s`, kind: 'rate'},
        ...source.metrics.filter(column => column !== metric).map(column => ({
            title: column.title,
            of: row => figure(column, row.values[column.index], row.estimated >> column.index & 1),
        })),
        calls.has_residency && {title: 'Resident', of: row => asBytes(row.resident)},
    ].filter(Boolean);
    const cells = row =>
        [named(
            row.name, row.place,
            row.key === undefined ? null : () => showInGraph({holder: row.key})),
        bar(row.value, rows[0]?.value ?? whole),
        asShare(row.value, whole),
        element(
            'td.leading', figure(metric, row.value, row.isEstimate),
            row.error > 0 && element('small', asError(row.error, row.value))),
        ...spare.map(({of, kind = 'spare'}) => element(`td.${kind}`, row.values ? of(row) : '')),
        ];
    const titles = [
        source.key === 'heap' ? 'Function that allocates' : 'Function that maps', element('th.bar'),
        'Share', moment === null ? metric.title : 'Held then',
        ...spare.map(({title, kind = 'spare'}) => element(`th.${kind}`, title)),
    ];
    return table(
        titles, rest > 0 ? [...rows, {name: '(other)', place: '', value: rest}] : rows, cells);
}

// What the functions that were found hold themselves, and what with all that they call.
function foundText(selection, graph, frames) {
    const {calls, metric} = selection;
    const asUnit = unitOf(metric);
    if (frames.size === 0) {
        return 'Nothing matches';
    }
    const who = frames.size === 1 ? graph.data.frames[[...frames][0]][0] :
        `${asCount(frames.size)} functions`;
    const through = graph.sumThrough(frames, 0);
    if (calls.flame.is_diff) {
        const bound = through.isPartial ? 'at least ' : '';
        const [before, now] = [graph.sumThrough(frames, 1).value, through.value];
        const change = markOf(calls, through.estimated) + asChange(now - before, asUnit);
        return `${who}: ${bound}${asUnit(before)} → ${asUnit(now)} (${change}) with callees`;
    }
    const keys = new Set([...frames].map(frame => graph.keyOf(frame)));
    const listed = functionsOf(selection);
    const holders = listed.filter(row => keys.has(row.key));
    const own = {
        value: sum(holders.map(row => row.value)),
        estimated: holders.some(row => row.isEstimate),
        isPartial: holders.length < keys.size && sum(listed.map(row => row.value)) < graph.value(0),
    };
    const text = ({value, estimated, isPartial}) => `${isPartial ? 'at least ' : ''}` +
        `${markOf(calls, estimated)}${asUnit(value)}, ${asShare(value, graph.value(0))}`;
    const parts = [
        own.value > 0 && text(own),
        (through.value > own.value || own.value === 0) && `${text(through)} with callees`,
    ];
    return `${who}: ${parts.filter(Boolean).join('; ')}`;
}

function selectionText({calls, metric, moment}, whole) {
    const estimates =
        calls.only_sampled ? 'The figures are estimates' : 'Figures with ~ are estimates';
    return [
        moment !== null ? `The moment is ${calls.moments[moment].name}: ${asBytes(whole)} live.` :
            `By ${calls.flame.is_diff ? 'change in ' : ''}${metric.meaning}.`,
        moment === null && metric.key === 'at_moment_bytes' && calls.moment,
        calls.processes > 1 && metric.key === 'at_peak_bytes' && 'Each process counts at its own.',
        calls.phase && `Only blocks born in the phase ${calls.phase}.`,
        calls.estimated && `${estimates} from samples; --stacks=all makes them exact.`,
    ].filter(Boolean).join(' ');
}

function graphText({is_diff, cut_millionths}) {
    return [
        is_diff ? 'Red grew, blue shrank, and grey changed no more than noise.' :
            'Callers are above their callees, in a colour for each module.',
        'Click, or use the arrows and Enter, to zoom.',
        cut_millionths && `Calls with less than ${cut_millionths / 1e4}% are left out of it.`,
    ].filter(Boolean).join(' ');
}

// The named moments come first, and then those that were kept by the clock.
function momentPicker(calls) {
    const indexes = calls.moments.map((moment, i) => i);
    const order = i => ['peak', 'phase', 'epoch', 'end', 'time'].indexOf(calls.moments[i].kind);
    indexes.sort((a, b) => order(a) - order(b) || calls.moments[a].peak - calls.moments[b].peak);
    const label = ({name, live_bytes}) => `${name}: ${asBytes(live_bytes)}`;
    const picker = element(
        'select.moments', Object.assign(new Option('At a moment…', ''), {disabled: true}),
        indexes.map(i => new Option(label(calls.moments[i]), i)));
    picker.setAttribute('aria-label', 'Moment');
    picker.onchange = () => {
        // The highest peak and the end count as metrics, but the arrows must get past them.
        const {value} = picker;
        go(choiceOfMoment(calls, Number(value)));
        picker.value = value;
    };
    return picker;
}

function selectionControls(sources, page) {
    const ofSource = switcher(sources, ({key}) => go({of: key, moment: null, focus: null}));
    const ofMetrics = sources.map(source => switcher(
        source.metrics, ({key}) => go({of: source.key, metric: key, moment: null})));
    const timed = sources.find(({calls}) => calls.moments);
    const picker = timed ? momentPicker(timed.calls) : null;
    watch(SELECTION_KEYS, () => {
        const {source, metric, moment} = selectionOf(sources, page);
        ofSource.press(source);
        ofMetrics.forEach((made, i) => {
            made.hidden = sources[i] !== source;
            made.press(moment === null ? metric : null);
        });
        if (picker) {
            picker.value = moment ?? '';
        }
    });
    const isPlain = sources.length === 1 && sources[0].key === 'heap';
    return [!isPlain && ofSource, ...ofMetrics, picker];
}

function stacksPart(sources, page) {
    const flame = new Flame();
    const matched = element('strong.matched');
    const note = element('p.note');
    const reset = button('Reset zoom', () => {
        go({focus: 0, unfolded: null});
        flame.sheet.focus({preventScroll: true});
    });
    const clear = button('Clear', () => showInGraph({}));
    const search = searchBox('find', 'Search the stacks', {holder: null, focus: null});
    search.addEventListener('input', () => bringIntoView('.stacks'));
    const sides = page.kind === 'diff' ? switcher(SIDES, ({key}) => go({side: key})) : null;
    watch([...SELECTION_KEYS, ...SEARCH_KEYS, 'side', 'focus', 'unfolded'], () => {
        const selection = selectionOf(sources, page);
        const graph = graphOf(selection);
        const matches =
            SEARCH_KEYS.some(chosen) ? new Set(graph.find(chosen('holder'), chosen('find'))) : null;
        matched.textContent = matches ? foundText(selection, graph, matches) : '';
        note.textContent = graphText(graph.data);
        clear.hidden = !matches;
        sides?.press(SIDES[graph.side]);
        flame.show(graph, selection.calls,
            {focus: chosenIndex('focus', graph.count), matches, unfolded: chosen('unfolded')});
        reset.hidden = flame.focus === 0;
    });
    return element(
        'div.stacks', element('header', search, matched, clear, reset, sides), flame.sheet,
        flame.detail, note);
}

// `tableOf` takes the selection and its sum.
function holdersCard(sources, page, title = 'Holders', tableOf = functionsTable) {
    if (sources.length === 0) {
        return card(title, null, element('p.note', 'No call stacks were taken.'));
    }
    const note = element('p.note.selected');
    const functions = element('div.functions');
    watch(SELECTION_KEYS, () => {
        const selection = selectionOf(sources, page);
        const whole = graphOf(selection).value(0, 0);
        note.textContent = selectionText(selection, whole);
        functions.replaceChildren(tableOf(selection, whole));
    });
    const made =
        card(title, selectionControls(sources, page), note, functions, stacksPart(sources, page));
    made.classList.add('holders');
    return made;
}
