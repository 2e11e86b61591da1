// All that the reader has chosen is in the address, so Back undoes it and a link repeats it.
/* exported chosen, chosenIndex, go, watch, follow */
'use strict';

let choices = new URLSearchParams(location.hash.slice(1));
let watchers = [];
let drawView = null;

// A text, or null.
function chosen(key) {
    return choices.get(key);
}

// An address may have been edited, or be that of another page. Null unless it is below `count`.
function chosenIndex(key, count) {
    return /^\d+$/.test(chosen(key)) && Number(chosen(key)) < count ? Number(chosen(key)) : null;
}

// Calls update(true) once the view is in the document, and update(false) when a key changes.
function watch(keys, update) {
    watchers.push({keys, update});
}

function redraw() {
    watchers = [];
    drawView();
    watchers.forEach(({update}) => update(true));
}

function adopt(next) {
    const previous = choices;
    const changed = key => previous.get(key) !== next.get(key);
    choices = next;
    if (changed('process')) {
        redraw();
    } else {
        watchers.filter(({keys}) => keys.some(changed)).forEach(({update}) => update(false));
    }
}

// Null drops a choice, and another process drops all that are not given. With `amends` the change
// is no step of its own in the history.
function go(changes, amends = false) {
    const next = new URLSearchParams('process' in changes ? '' : choices);
    for (const [key, value] of Object.entries(changes)) {
        if (value === null) {
            next.delete(key);
        } else {
            next.set(key, value);
        }
    }
    if (String(next) !== String(choices)) {
        const address = `${location.href.split('#')[0]}#${next}`;
        history[amends ? 'replaceState' : 'pushState'](null, '', address);
        adopt(next);
    }
}

// Draws now, and for each process that is chosen. Returns a function that draws again.
function follow(draw) {
    drawView = draw;
    addEventListener('popstate', () => adopt(new URLSearchParams(location.hash.slice(1))));
    redraw();
    return redraw;
}
