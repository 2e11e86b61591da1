// The card of the call stacks: the flame graph, its controls, and the functions that allocate.
/* global Flame, element, card, button, switcher, table, named, bar, unitOf, asShare,
   asBytes, asError, markOf */
/* exported callsCard, MAPPED_WORDS */
'use strict';

const FUNCTIONS_SHOWN = 25;
const HEAP_WORDS = {title: 'Call stacks', column: 'Function that allocates'};
const MAPPED_WORDS = {title: 'Mapped memory', column: 'Function that maps'};
const SIDES = [{title: 'New', side: 0}, {title: 'Old', side: 1}];

function functionsTable(calls, {metrics, metric, whole, words}, find) {
    const {functions} = calls;
    const valueOf = row => row.values[metric.index];
    const rows = functions.filter(row => valueOf(row) > 0).sort((a, b) => valueOf(b) - valueOf(a));
    const figure = (row, column) => {
        const [value, error] = [row.values[column.index], row.errors[column.index]];
        const mark = markOf(calls, row.estimated >> column.index & 1);
        return element(
            column === metric ? 'td.leading' : 'td', value ? mark + unitOf(column)(value) : '–',
            column === metric && error > 0 && element('small', asError(error, value)));
    };
    const cells = row => [
        named(button(row.name, () => find(row.name)), row.place),
        bar(valueOf(row), valueOf(rows[0])),
        asShare(valueOf(row), whole),
        ...metrics.map(column => figure(row, column)),
        ...(calls.has_residency ? [asBytes(row.resident)] : []),
    ];
    const titles = metrics.map(column => column.title);
    return table(
        [words.column, '', 'Share', ...titles, ...(calls.has_residency ? ['Resident'] : [])],
        rows.slice(0, FUNCTIONS_SHOWN).map(cells));
}

function callsNote({flame, estimated, only_sampled, phase, moment}) {
    const estimates = only_sampled ? 'The figures are estimates' : 'Figures with ~ are estimates';
    return element('p.note', [
        flame.is_diff ? 'Red grew, blue shrank, and grey changed no more than noise.' :
            'Callers are above their callees, in a colour for each module.',
        'Click to zoom.',
        moment,
        phase && `Only blocks born in the phase ${phase}.`,
        estimated && `${estimates} from samples; --stacks=all makes them exact.`,
        flame.cut_millionths &&
            `Calls with less than ${flame.cut_millionths / 1e4}% are left out of the graph.`,
    ].filter(Boolean).join(' '));
}

function callsCard(calls, page, words = HEAP_WORDS) {
    const reset = Object.assign(button('Reset zoom', () => flame.zoom(0)), {hidden: true});
    const flame = new Flame(calls, page.metrics, () => reset.hidden = flame.focus === 0);
    const metrics = page.metrics.filter(metric => flame.has(metric));
    if (!calls.has_stacks || metrics.length === 0) {
        return card(words.title, null, element('p.note', 'No call stacks were taken.'));
    }
    const search = Object.assign(
        element('input'), {type: 'search', placeholder: 'Search', ariaLabel: 'Search the stacks'});
    const matched = element('span.note.matched');
    const functions = element('div.functions');

    function find(text) {
        search.value = text;
        flame.search(text);
        const {value, estimated} = text ? flame.matched() : {value: 0};
        const figure = markOf(calls, estimated) + unitOf(flame.metric)(value);
        matched.textContent = text && `${figure} match, ${asShare(value, flame.value(0))}`;
        reset.hidden = flame.focus === 0;
    }
    function show(changes) {
        Object.assign(flame, changes);
        find(search.value);
        if (calls.functions) {
            const shown = {metrics, metric: flame.metric, whole: flame.value(0), words};
            functions.replaceChildren(functionsTable(calls, shown, find));
        }
    }
    search.oninput = () => find(search.value);
    show({metric: metrics.find(metric => metric.index === page.first_metric) || metrics[0]});

    const controls = [
        matched,
        reset,
        search,
        calls.flame.is_diff && switcher(SIDES, SIDES[0], ({side}) => show({side})),
        switcher(metrics, flame.metric, metric => show({metric})),
    ];
    return card(words.title, controls, callsNote(calls), flame.graph, flame.detail, functions);
}
