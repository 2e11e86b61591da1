// The parts that every view is made of. Strings only ever become text nodes.
/* global chosen, go, watch, splitName */
/* exported element, card, tile, button, switcher, searchBox, table, named, bar, styled, warnings,
   wholeTable, bringIntoView */
'use strict';

const ROWS_AT_A_TIME = 16;

// element('td.figure', 'text', child). A child that is null or false is left out.
function element(kind, ...children) {
    const [tag, ...classes] = kind.split('.');
    const made = document.createElement(tag);
    made.classList.add(...classes);
    made.append(...children.flat().filter(child => child !== null && child !== false));
    return made;
}

function styled(made, properties) {
    for (const [name, value] of Object.entries(properties)) {
        made.style.setProperty(name, value);
    }
    return made;
}

function card(title, controls, ...children) {
    return element('section.card', element('header', element('h2', title), controls), ...children);
}

function button(label, onclick) {
    return Object.assign(element('button', label), {onclick});
}

// With `onclick` it leads to the holders behind its figure.
function tile(title, figure, note, onclick = null) {
    const heading = element('h3', onclick ? button(title, onclick) : title);
    return element('div.tile', heading, element('strong', figure), element('p', note));
}

function bringIntoView(selector, block = 'nearest') {
    document.querySelector(selector)?.scrollIntoView({block});
}

// Buttons for choices that have titles. Its `press` shows which is chosen.
function switcher(options, choose) {
    const buttons = options.map(option => button(option.title, () => choose(option)));
    const press = pressed =>
        buttons.forEach((made, i) => made.setAttribute('aria-pressed', options[i] === pressed));
    return Object.assign(element('div.switcher', buttons), {press});
}

// Its text is the choice `key`. A word that is typed is one step in the history.
function searchBox(key, label, alsoChosen = {}) {
    const box = Object.assign(element('input'), {type: 'search', placeholder: label});
    box.setAttribute('aria-label', label);
    box.oninput = () => go({...alsoChosen, [key]: box.value || null}, !!(box.value && chosen(key)));
    watch([key], () => box.value = chosen(key) || '');
    return box;
}

// Tab stops at one of a table's buttons, and the arrows go to the others.
function steerByArrows(body, addRows) {
    body.onkeydown = event => {
        const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
        if (step) {
            event.preventDefault();
            if (event.target.closest('tr') === body.lastChild) {
                addRows();
            }
            const buttons = [...body.querySelectorAll('button')];
            buttons[buttons.indexOf(event.target) + step]?.focus();
        }
    };
    body.addEventListener('focusin', ({target}) => {
        body.querySelectorAll('[tabindex="0"]').forEach(made => made.tabIndex = -1);
        target.tabIndex = 0;
    });
}

// The first column holds names, and the others figures. A cell may be a ready `td`, and a title a
// ready `th`. Past the `first` rows, they are made as they come near the view.
function table(titles, rows, cellsOf = row => row, first = ROWS_AT_A_TIME) {
    const cell = tag => content => content instanceof HTMLTableCellElement ? content :
        element(tag, content);
    const body = element('tbody');
    const head = element('thead', element('tr', titles.map(cell('th'))));
    const scroller = element('div.scroller', element('table', head, body));
    function addRows(count = ROWS_AT_A_TIME) {
        const next = rows.slice(body.children.length, body.children.length + count);
        body.append(...next.map(row => element('tr', cellsOf(row).map(cell('td')))));
        const buttons = body.querySelectorAll('button:not([tabindex])');
        const hasStop = body.querySelector('[tabindex="0"]');
        buttons.forEach((made, i) => made.tabIndex = i === 0 && !hasStop ? 0 : -1);
    }
    scroller.onscroll = () =>
        scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight && addRows();
    steerByArrows(body, addRows);
    addRows(first);
    return scroller;
}

// A name with a faint remark. For lack of room the remark is cut first, and the method last.
function named(name, remark = '', onclick = null) {
    const [scope, method] = splitName(name);
    const parts = [scope !== '' && element('span.scope', scope), element('span.method', method)];
    const label = onclick ? button(parts, onclick) : element('span', parts);
    const made =
        element('td.name', element('div', label, remark !== '' && element('small', remark)));
    return Object.assign(made, {title: `${name} ${remark}`});
}

// For a table that does not scroll.
function wholeTable(titles, rows) {
    return table(titles, rows, row => row, rows.length);
}

function bar(part, whole) {
    const width = `${Math.min(100 * Math.max(part, 0) / Math.max(whole, 1), 100)}%`;
    return element('td.bar', styled(element('span'), {width}));
}

function warnings(sentences) {
    return sentences.map(sentence => element('p.warning', sentence));
}
