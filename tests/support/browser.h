/* A page in headless Chromium, driven through its DevTools pipe. */
#pragma once

struct browser;

/* Returns once the file has loaded. */
struct browser *browser_open(const char *path);

/* The value of a JavaScript expression, as text. In it `all(selector)` lists elements,
 * `find(selector, text)` gives the first that holds the text, and `texts(selector)` joins their
 * texts with "|". */
const char *browser_value(struct browser *browser, const char *expression);

/* With the mouse, on the element that an expression gives. A drag goes from one percentage of its
 * width to another. */
void browser_click(struct browser *browser, const char *element);
void browser_drag(struct browser *browser, const char *element, int from, int to);

/* Types into the element that was clicked. */
void browser_type(struct browser *browser, const char *text);

/* All that the page has logged, thrown, or asked for besides itself. */
const char *browser_noise(struct browser *browser);
