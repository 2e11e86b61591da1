// The view of several processes together: a build, a server's workers, or a fleet.
/* global element, card, tile, switcher, searchBox, table, named, bar, bringIntoView, chosen,
   go, watch, timelineCard, heapLine, combinedPoints, sourcesOf, leadTo, holdersCard, metricTiles,
   sourceTiles, suppressionsCard, unitOf, asBytes, asCount, asDuration, counted */
/* exported overviewView, identity, openProcess */
'use strict';

const TROUBLE_ORDER = ['Killed', 'Limit', 'Leaks', 'Missing', 'Warning'];
const PROCESS_ORDERS = [
    {title: 'Peak heap', key: 'peak_bytes'},
    {title: 'Max RSS', key: 'max_rss_bytes'},
    {title: 'Allocations', key: 'allocations'},
    {title: 'Start', key: 'start_ns', rises: true},
];

function identity({pid, merged, parent, member, snapshot}) {
    return [
        member, merged ? `${asCount(merged)} merged` : `pid ${pid}`, parent && `under ${parent}`,
        snapshot && `snapshot ${snapshot}`,
    ].filter(Boolean).join(', ');
}

// Null opens the overview.
function openProcess(view) {
    go({process: view});
    scrollTo(0, 0);
}

function processName(process) {
    return named(
        process.name, identity(process), process.view < 0 ? null : () => openProcess(process.view));
}

// Runs of one program with the same trouble share a row, and so do all with one warning.
function troublesCard({list, overview}) {
    const rows = new Map();
    list.forEach((process, i) => process.troubles.forEach(({label, text}) => {
        const who = {Killed: i, Warning: ''}[label] ?? process.name;
        const key = `${who} ${label} ${text}`;
        rows.set(key, rows.get(key) || {process, label, text, others: -1}).get(key).others++;
    }));
    const rank = row => TROUBLE_ORDER.indexOf(row.label);
    const lost = row => row.label === 'Leaks' ? row.process.lost_bytes : 0;
    const cells = ({process, label, text, others}) =>
        [element('td.label', label),
            processName(process),
            element(
                'td.prose',
                label === 'Killed' ? `${process.ending}, and${text}` : text.replace(/^:? /, ''),
                others > 0 && element('small', `and in ${counted(others, 'other')}`)),
        ];
    const sorted = [...rows.values()].sort((a, b) => rank(a) - rank(b) || lost(b) - lost(a));
    return (rows.size > 0 || overview.merged !== '') && element(
        'section.card.troubles', element('header', element('h2', 'To look at')),
        rows.size > 0 && table([], sorted, cells),
        overview.merged !== '' && element('p.note', `${overview.merged}.`));
}

function sizeCells({peak_bytes, max_rss_bytes, allocations}, highest) {
    return [
        bar(peak_bytes, highest), asBytes(peak_bytes), max_rss_bytes ? asBytes(max_rss_bytes) : '–',
        asCount(allocations),
    ];
}

// Of a program, or a member of a fleet. A click lists its processes.
function groupName(name) {
    return named(name, '', () => {
        go({filter: name});
        bringIntoView('.processes');
    });
}

function groupsCard(title, column, groups = []) {
    const cells = group => [
        groupName(group.name), ...sizeCells(group, groups[0].peak_bytes),
        asCount(group.runs),
    ];
    const titles =
        [column, element('th.bar'), 'Largest peak', 'Largest RSS', 'Allocations', 'Runs'];
    return groups.length > 1 && card(title, null, table(titles, groups, cells));
}

function spreadCard({title, tables}) {
    const cells = row => [
        named(row.name), ...[row.least, row.median, row.most].map(unitOf(row)),
        row.least < row.most ? groupName(row.most_in) : named(row.most_in),
    ];
    const made = card(title, null, tables.map(({title: names, rows}) => table(
        [names, 'Least', 'Median', 'Most', 'The most is in'], rows, cells)));
    made.classList.add('spread');
    return made;
}

// The whole name of a program or a member finds no other.
function filtered(list, text) {
    const same = list.filter(({name, member}) => name.split(' ')[0] === text || member === text);
    const holds = process => `${process.name} ${identity(process)} ${process.ending}`.toLowerCase()
        .includes(text.toLowerCase());
    return text === '' ? list : same.length > 0 ? same : list.filter(holds);
}

function processesCard({list, views, overview}) {
    const cells = process =>
        [processName(process),
            ...sizeCells(process, list[0].peak_bytes),
            asDuration(Math.max(process.start_ns, 0)),
            asDuration(process.duration_ns),
            element(
             process.troubles[0]?.label === 'Killed' ? 'td.ending.worse' : 'td.ending',
             process.ending),
        ];
    const orders = switcher(PROCESS_ORDERS, ({key}) => go({order: key}));
    const rows = element('div.processes');
    watch(['order', 'filter'], () => {
        const order = PROCESS_ORDERS.find(({key}) => key === chosen('order')) || PROCESS_ORDERS[0];
        const shown = [...filtered(list, chosen('filter') || '')]
            .sort((a, b) => (b[order.key] - a[order.key]) * (order.rises ? -1 : 1));
        orders.press(order);
        rows.replaceChildren(table(
            ['Process', element('th.bar'), 'Peak heap', 'Max RSS', 'Allocations', 'Start', 'Time',
                element('th.ending', 'Ending')], shown, cells));
    });
    const notes = [
        overview.profiles > list.length &&
            `${asCount(overview.profiles - list.length)} smaller ones are not listed.`,
        overview.profiles > views.length && 'The underlined ones open; --process picks others.',
        !overview.has_arguments && new Set(list.map(({name}) => name)).size < list.length &&
            'With --show-arguments each is named with the files that it works on.',
    ].filter(Boolean);
    return card(
        'Processes', [searchBox('filter', 'Filter'), orders], rows,
        element('p.note', notes.join(' ')));
}

function overviewTiles(page, sources) {
    const {overview, list: [largest]} = page;
    return element(
        'div.tiles',
        tile(
            'Largest peak', asBytes(largest.peak_bytes), `${largest.name}, ${identity(largest)}`,
            () => openProcess(largest.view)),
        tile(
            'Median peak', asBytes(overview.median_peak_bytes),
            `the least is ${asBytes(overview.least_peak_bytes)}`),
        tile('Together', asBytes(overview.together.peak_bytes), 'an estimate'),
        tile(
            'Allocations', asCount(overview.allocations),
            `${asBytes(overview.allocated_bytes)} in all`, leadTo(sources, 'heap', 'allocations')),
        overview.mapped_peak_bytes > 0 && tile(
            'Mapped peak', asBytes(overview.mapped_peak_bytes), 'of the largest process',
            leadTo(sources, 'mapped', 'at_peak_bytes')),
        sourceTiles(sources),
        metricTiles(overview, page),
        overview.scanned > 0 && tile(
            'Lost', asBytes(overview.lost_bytes),
            `${counted(overview.scanned, 'process', 'processes')} scanned`,
            leadTo(sources, 'heap', 'lost_bytes')));
}

function overviewView(page) {
    const {overview, overview: {together, together: {duration_ns}}} = page;
    const sources = sourcesOf(overview, page);
    const lines = [heapLine('Heap of all processes', 'heap', combinedPoints(together))];
    const peaks = [{x: together.peak_time_ns, y: together.peak_bytes, rank: 1}];
    return {
        title: overview.first_command,
        subtitle: [
            overview.ending,
            counted(overview.count, 'process', 'processes'),
            overview.members && `a fleet of ${asCount(overview.members.length)}`,
            asDuration(duration_ns),
        ].filter(Boolean)
            .join(' · '),
        parts: [
            overviewTiles(page, sources),
            troublesCard(page),
            together.highs.length > 0 && timelineCard({lines, peaks, duration_ns}),
            groupsCard('Fleet', 'Host or rank', overview.members),
            'spread' in overview && spreadCard(overview.spread),
            overview.programs.length < overview.profiles &&
                groupsCard('Programs', 'Program', overview.programs),
            processesCard(page),
            holdersCard(sources, page),
            suppressionsCard(overview),
        ],
    };
}
