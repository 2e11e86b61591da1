// Reads the page's data and draws it.
/* global element, button, follow, resetCharts, reportView, diffView, verdictCard */
'use strict';

function viewOf(page) {
    if (page.kind === 'verdict') {
        return {title: page.verdict.command, subtitle: 'Not checked', picker: null, parts: []};
    }
    return page.kind === 'diff' ? diffView(page) : reportView(page);
}

function start(page) {
    const content = document.body.appendChild(element('main'));
    const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
    const root = document.documentElement;
    let redraw = null;

    function setTheme(isDark) {
        root.className = isDark ? 'dark' : 'light';
        redraw?.();
    }
    function draw() {
        const focused = content.contains(document.activeElement) && document.activeElement;
        resetCharts();
        const view = viewOf(page);
        const isDark = root.className === 'dark';
        const theme = Object.assign(
            button(isDark ? 'Light' : 'Dark', () => setTheme(!isDark)), {id: 'theme'});
        const isFirstView = !page.overview || view.picker.value === '';
        const title = page.verdict && isFirstView ? page.verdict.command : view.title;
        const heading = Object.assign(element('h1', title), {tabIndex: -1});
        document.title = `${title} – heaptally`;
        content.replaceChildren(
            element(
                'header', element('div', heading, element('p', view.subtitle)), view.picker, theme),
            ...[page.verdict && verdictCard(page), ...view.parts].filter(Boolean),
            element('footer', `heaptally ${page.version}, with charts by Chart.js`));
        // The keyboard stays on its control, or goes on from the top of the new view.
        if (focused) {
            (document.getElementById(focused.id || 'none') || heading).focus({preventScroll: true});
        }
    }
    systemIsDark.onchange = () => setTheme(systemIsDark.matches);
    setTheme(systemIsDark.matches);
    redraw = follow(draw);
}

start(JSON.parse(document.getElementById('data').textContent));
