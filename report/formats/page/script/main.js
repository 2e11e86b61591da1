// Reads the page's data and draws it.
/* global element, button, resetCharts, reportView, diffView */
'use strict';

function verdictCard({headline, passed, failures}) {
    const entry = text => {
        const [finding, ...causes] = text.split('\n');
        return element('li', finding, causes.map(cause => element('p', cause)));
    };
    return element(
        `section.card.verdict.${passed ? 'passed' : 'failed'}`, element('h2', headline),
        element('ul', failures.map(entry)));
}

function viewOf(page, pick, chosen) {
    if (page.kind === 'verdict') {
        return {title: 'Not checked', subtitle: '', picker: null, parts: []};
    }
    return page.kind === 'diff' ? diffView(page) : reportView(page, pick, chosen);
}

function start(page) {
    const content = document.body.appendChild(element('main'));
    const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
    let chosen;

    function pick(choice) {
        chosen = choice;
        draw();
        scrollTo(0, 0);
    }
    function setTheme(isDark) {
        document.documentElement.className = isDark ? 'dark' : 'light';
        draw();
    }
    function draw() {
        resetCharts();
        const view = viewOf(page, pick, chosen);
        const isDark = document.documentElement.className === 'dark';
        document.title = `${view.title} – heaptally`;
        content.replaceChildren(
            element(
                'header', element('div', element('h1', view.title), element('p', view.subtitle)),
                view.picker, button(isDark ? 'Light' : 'Dark', () => setTheme(!isDark))),
            ...[page.verdict && verdictCard(page.verdict), ...view.parts].filter(Boolean),
            element('footer', `heaptally ${page.version}, with charts by Chart.js`));
    }
    systemIsDark.onchange = () => setTheme(systemIsDark.matches);
    setTheme(systemIsDark.matches);
}

start(JSON.parse(document.getElementById('data').textContent));
