// Evaluated in a page that is loading. Gives the milliseconds until its view is first painted, and
// until the frame after each kind of click: "FIRST MEDIAN SLOWEST WHICH".
'use strict';

(async () => {
    const CLICKS_OF_A_KIND = 12;
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    while (!document.querySelector('main footer')) {
        await painted();
    }
    await painted();
    const first = performance.now();

    const times = [];
    for (const kind of ['.switcher button', '.tile button', 'td button', '.flame *', '#theme']) {
        for (let i = 0; i < CLICKS_OF_A_KIND; i++) {
            const target = document.querySelectorAll(kind)[i];
            if (!target) {
                break;
            }
            target.scrollIntoView({block: 'center'});
            await new Promise(done => setTimeout(done, 100));
            const start = performance.now();
            target.click();
            await painted();
            times.push({ms: performance.now() - start, label: target.textContent.slice(0, 30)});
        }
    }
    times.sort((a, b) => b.ms - a.ms);
    const figures = [first, times[times.length >> 1].ms, times[0].ms].map(Math.round);
    return `${figures.join(' ')} ${times[0].label}`;
})();
