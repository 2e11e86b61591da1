// Shortening the name of a function. Its end tells it from its neighbours, so that goes last.
/* exported splitName, fitted */
'use strict';

const NAMELESS = /^(operator\(\)|[{<]?\{?(lambda|closure)\b|\$_\d|func\d)/;

// Its parts, each with the separator that follows. Brackets keep together what is in them.
function scopesOf(name) {
    const separator = name.includes('::') ? '::' : name.includes('+0x') ? null : '.';
    const scopes = [];
    let [start, depth] = [0, 0];
    for (let i = 0; separator && i < name.length; i++) {
        if (i === start && /^operator\b/.test(name.slice(i)) && !name.includes('::', i)) {
            break;
        }
        depth = Math.max(depth + '<([{'.includes(name[i]) - '>)]}'.includes(name[i]), 0);
        if (depth === 0 && name.startsWith(separator, i)) {
            scopes.push(name.slice(start, i + separator.length));
            start = i + separator.length;
        }
    }
    return [...scopes, name.slice(start)];
}

// [scope, method]. A lambda or a closure says little without the function that it is in.
function splitName(name) {
    const scopes = scopesOf(name);
    let first = scopes.length - 1;
    while (first > 0 && NAMELESS.test(scopes[first])) {
        first--;
    }
    return [scopes.slice(0, first).join(''), scopes.slice(first).join('')];
}

function withoutTemplateArguments(name) {
    let [text, depth] = ['', 0];
    for (const letter of name) {
        const opens = letter === '<' && (depth > 0 || /\w$/.test(text) && !/operator$/.test(text));
        text += depth > 0 ? '' : opens ? '<…>' : letter;
        depth += opens - (depth > 0 && letter === '>');
    }
    return text;
}

// Drops template arguments, and then scopes from the outside in, until it fits or none is left.
function fitted(name, characters) {
    if (name.length <= characters) {
        return name;
    }
    const [scope, method] = splitName(withoutTemplateArguments(name));
    const scopes = scope ? scopesOf(scope) : [];
    while (scopes.length > 0 && scopes.join('').length + method.length > characters) {
        scopes.shift();
    }
    return scopes.join('') + method;
}
