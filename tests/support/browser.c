#include "tests/support/browser.h"

#include "tests/support/test.h"

#include <unistd.h>

struct browser {
    struct job *job;
    off_t read_bytes;
    int calls;
    const char *session;
    const char *url;
    GString *noise;
};

#define HELPERS                                                                               \
    "const all = selector => [...document.querySelectorAll(selector)];"                       \
    "const find = (selector, text) => all(selector).find(e => e.textContent.includes(text));" \
    "const texts = selector => all(selector).map(e => e.textContent).join('|');"

/* Messages end with a zero byte. Returns NULL until there is a whole one. */
static json_t *next_message(struct browser *browser)
{
    static char bytes[MIB];
    ssize_t count = pread(browser->job->out_file, bytes, sizeof bytes, browser->read_bytes);
    ck_assert_msg(!pid_has_ended(browser->job->pid), "Chromium ended: %s",
                  job_stderr(browser->job));
    if (count <= 0 || !memchr(bytes, '\0', (size_t)count))
        return NULL;
    browser->read_bytes += (off_t)strlen(bytes) + 1;
    return parse_json(bytes);
}

static void note_event(struct browser *browser, json_t *event)
{
    const char *method = string_at(event, "method");
    bool noisy = g_strv_contains(
        ARGS("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"), method);
    if (strcmp(method, "Network.requestWillBeSent") == 0)
        noisy = strcmp(string_at(event, "params.request.url"), browser->url) != 0;
    if (noisy)
        g_string_append(browser->noise, keep(json_dumps(event, 0)));
}

/* Returns the message if it is an answer. */
static json_t *take_message(struct browser *browser)
{
    json_t *message;
    WAIT_UNTIL((message = next_message(browser)));
    if (json_object_get(message, "id"))
        return message;
    note_event(browser, message);
    return NULL;
}

static json_t *call(struct browser *browser, const char *method, json_t *parameters)
{
    json_t *request = json_pack("{si ss so* ss*}", "id", ++browser->calls, "method", method,
                                "params", parameters, "sessionId", browser->session);
    const char *text = keep(json_dumps(keep(request), 0));
    ck_assert_int_gt(write(browser->job->in_file, text, strlen(text) + 1), 0);
    json_t *answer = NULL;
    while (!answer)
        answer = take_message(browser);
    return value_at(answer, "result");
}

static struct job *start_chromium(void)
{
    /* Its sandbox does not start for root. */
    return JOB_START(.argv = ARGS(
                         "sh", "-c", "exec chromium \"$@\" 3<&0 4>&1 >&2", "sh", "--headless",
                         "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
                         "--no-first-run", "--disable-background-networking",
                         "--disable-component-update", "--disable-sync", "--window-size=1280,900",
                         "--user-data-dir=chromium", geteuid() == 0 ? "--no-sandbox" : NULL),
                     .env = ARGS(textf("TMPDIR=%s", g_get_home_dir())));
}

struct browser *browser_open(const char *path)
{
    struct browser *browser = keep(g_new0(struct browser, 1));
    browser->job = start_chromium();
    browser->noise = keep(g_string_new(NULL));
    json_t *target = call(browser, "Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    json_t *attached =
        call(browser, "Target.attachToTarget",
             json_pack("{ss sb}", "targetId", string_at(target, "targetId"), "flatten", true));
    browser->session = string_at(attached, "sessionId");
    for (const char *const *part = ARGS("Runtime", "Log", "Network"); *part; part++)
        call(browser, textf("%s.enable", *part), NULL);
    call(browser, "Emulation.setFocusEmulationEnabled", json_pack("{sb}", "enabled", true));
    browser_load(browser, path);
    return browser;
}

void browser_load(struct browser *browser, const char *path)
{
    browser->url = keep(g_filename_to_uri(keep(g_canonicalize_filename(path, NULL)), NULL, NULL));
    call(browser, "Page.navigate", json_pack("{ss}", "url", browser->url));
    WAIT_UNTIL(strcmp(browser_value(browser, "location.href + document.readyState"),
                      textf("%scomplete", browser->url)) == 0);
}

static json_t *evaluate(struct browser *browser, const char *expression)
{
    const char *script = textf("{ " HELPERS " %s }", expression);
    json_t *answer = call(
        browser, "Runtime.evaluate",
        json_pack("{ss sb sb}", "expression", script, "returnByValue", true, "awaitPromise", true));
    ck_assert_msg(!json_object_get(answer, "exceptionDetails"), "%s failed: %s", expression,
                  string_at(answer, "result.description"));
    return value_at(answer, "result.value");
}

const char *browser_value(struct browser *browser, const char *expression)
{
    return json_string_value(evaluate(browser, textf("String(%s)", expression)));
}

static void move_mouse(struct browser *browser, const char *type, json_t *box, int percent)
{
    json_int_t x = int_at(box, "0") + int_at(box, "1") * percent / 100;
    call(browser, "Input.dispatchMouseEvent",
         json_pack("{ss sI sO ss si}", "type", type, "x", x, "y", value_at(box, "2"), "button",
                   "left", "clickCount", 1));
}

void browser_drag(struct browser *browser, const char *element, int from, int to)
{
    json_t *box =
        evaluate(browser, textf("const target = %s; target.scrollIntoView({block: 'center'});"
                                "const box = target.getBoundingClientRect();"
                                "[box.left, box.width, box.top + box.height / 2].map(Math.round)",
                                element));
    move_mouse(browser, "mousePressed", box, from);
    move_mouse(browser, "mouseMoved", box, to);
    move_mouse(browser, "mouseReleased", box, to);
}

void browser_click(struct browser *browser, const char *element)
{
    browser_drag(browser, element, 50, 50);
}

void browser_type(struct browser *browser, const char *text)
{
    call(browser, "Input.insertText", json_pack("{ss}", "text", text));
}

void browser_press(struct browser *browser, const char *key)
{
    bool is_enter = strcmp(key, "Enter") == 0;
    int code = is_enter ? '\r' : strcmp(key, "Tab") == 0 ? '\t' : 0;
    for (const char *const *type = ARGS("keyDown", "keyUp"); *type; type++)
        call(browser, "Input.dispatchKeyEvent",
             json_pack("{ss ss si ss}", "type", *type, "key", key, "windowsVirtualKeyCode", code,
                       "text", is_enter ? "\r" : ""));
}

void browser_back(struct browser *browser)
{
    evaluate(browser, "new Promise(done => { addEventListener('popstate', () => done(0)); "
                      "history.back(); })");
}

void browser_resize(struct browser *browser, int width)
{
    call(browser, "Emulation.setDeviceMetricsOverride",
         json_pack("{si si si sb}", "width", width, "height", 700, "deviceScaleFactor", 1, "mobile",
                   false));
    WAIT_UNTIL(strcmp(browser_value(browser, "innerWidth"), textf("%d", width)) == 0);
}

const char *browser_noise(struct browser *browser)
{
    /* Its answer comes after the events so far. */
    browser_value(browser, "0");
    return browser->noise->str;
}
