// The parts that every view is made of. Strings only ever become text nodes.
/* exported element, card, tile, button, switcher, table, bar, named, styled, warnings */
'use strict';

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

function tile(title, figure, note) {
    return element('div.tile', element('h3', title), element('strong', figure), element('p', note));
}

function button(label, onclick) {
    return Object.assign(element('button', label), {onclick});
}

// Buttons of which one is pressed. Each choice has a title.
function switcher(choices, first, choose) {
    const buttons = choices.map(choice => button(choice.title, () => {
        press(choice);
        choose(choice);
    }));
    function press(chosen) {
        buttons.forEach((made, i) => made.setAttribute('aria-pressed', choices[i] === chosen));
    }
    press(first);
    return element('div.switcher', buttons);
}

// The first column holds names, and the others figures. A cell may be a ready `td`.
function table(titles, rows) {
    const cell = content => content.tagName === 'TD' ? content : element('td', content);
    return element(
        'div.scroller',
        element(
            'table', element('thead', element('tr', titles.map(title => element('th', title)))),
            element('tbody', rows.map(row => element('tr', row.map(cell))))));
}

// A name that may be cut short, with a faint remark.
function named(name, remark = '') {
    const made = element('td.name', name, remark && element('small', remark));
    made.title = `${made.firstChild.textContent} ${remark}`;
    return made;
}

function bar(part, whole) {
    const width = `${100 * Math.max(part, 0) / Math.max(whole, 1)}%`;
    return element('td.bar', styled(element('span'), {width}));
}

function warnings(sentences) {
    return sentences.map(sentence => element('p.warning', sentence));
}
