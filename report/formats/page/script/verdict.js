// What a check found. Each cause leads to its stacks in the run that is shown below.
/* global element, button, table, named, showInGraph, asCount, counted */
/* exported verdictCard */
'use strict';

const FAILURES_IN_VIEW = 10;

function failureEntry({sentence, culprits}) {
    const cause = ({sentence: text, name, of, metric}) => element(
        'p', !metric ? text :
            button(text, () => showInGraph({of, metric, moment: null, find: name})));
    return element('li', sentence, culprits.map(cause));
}

// Its parts are made when it is first opened.
function disclosure(summary, makeContent) {
    const made = element('details', element('summary', summary));
    made.ontoggle = () => made.children.length === 1 && made.append(makeContent());
    return made;
}

function limitsTable(findings) {
    const cells = ({scope, cells: figures = Array(5).fill(''), result, fails}) =>
        [named(scope), ...figures, element(fails ? 'td.worse' : 'td', result)];
    return table(
        ['Scope', 'Metric', 'Baseline', 'Now', 'Change', 'Limit', 'Result'], findings, cells);
}

function verdictCard({verdict: {headline, passed, runs, findings, notes, advice}, kind}) {
    const failures = findings.filter(finding => finding.fails);
    const more = failures.slice(FAILURES_IN_VIEW);
    const list = entries => element('ul', entries.map(failureEntry));
    const run = runs > 1 ? `the last of ${asCount(runs)} runs` : 'the run';
    return element(
        `section.card.verdict.${passed ? 'passed' : 'failed'}`, element('h2', headline),
        list(failures.slice(0, FAILURES_IN_VIEW)),
        more.length > 0 && disclosure(counted(more.length, 'more failure'), () => list(more)),
        findings.length > 0 &&
            disclosure(
                `${counted(findings.length, 'limit')} in a table`, () => limitsTable(findings)),
        [
            ...notes.map(note => `Note: ${note}.`), advice,
            kind !== 'verdict' && `Below is ${run}, as measured.`
        ].filter(Boolean)
            .map(text => element('p.note', text)));
}
