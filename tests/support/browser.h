/* A page in headless Chromium, driven through its DevTools pipe. */
#pragma once

struct browser;

/* Returns once the file has loaded. */
struct browser *browser_open(const char *path);

/* Another file in the same browser, since starting one is dear. */
void browser_load(struct browser *browser, const char *path);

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

/* A key by its name in the DOM, such as "Tab", "ArrowDown" or "+". */
void browser_press(struct browser *browser, const char *key);

/* Returns once the page has heard of it. */
void browser_back(struct browser *browser);

void browser_resize(struct browser *browser, int width);

#define assert_shows(expression, expected) \
    ck_assert_str_eq(browser_value(browser, expression), expected)

/* All that the page has logged, thrown, or asked for besides itself. */
const char *browser_noise(struct browser *browser);
