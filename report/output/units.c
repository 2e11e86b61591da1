#include "report/output/units.h"

#include "report/output/writer.h"

#include <string.h>

/* Three significant digits of `value`, in the first unit that brings it under 1000. */
static struct figure scaled(int64_t value, const char *plus, double step, const char *const *units)
{
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    write_text(&out, value < 0 ? "-" : value > 0 ? plus : "");
    double amount = value < 0 ? -(double)value : (double)value;
    const char *const *unit = units;
    for (; amount >= 999.5 && unit[1]; unit++)
        amount /= step;
    if (unit == units || amount >= 99.95) {
        write_format(&out, "%ld", (int64_t)(amount + 0.5));
    } else if (amount >= 9.995) {
        int tenths = (int)(10 * amount + 0.5);
        write_format(&out, "%d.%d", tenths / 10, tenths % 10);
    } else {
        int hundredths = (int)(100 * amount + 0.5);
        write_format(&out, "%d.%02d", hundredths / 100, hundredths % 100);
    }
    write_format(&out, " %s", *unit);
    return figure;
}

static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};

struct figure as_bytes(int64_t bytes)
{
    return scaled(bytes, "", KIB, byte_units);
}

struct figure as_bytes_or_dash(int64_t bytes)
{
    return bytes ? as_bytes(bytes) : (struct figure){"-"};
}

struct figure as_bytes_change(int64_t bytes)
{
    return scaled(bytes, "+", KIB, byte_units);
}

struct figure as_digits(int64_t number)
{
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    write_format(&out, "%ld", number);
    return figure;
}

struct figure as_count(int64_t count)
{
    struct figure digits = as_digits(count);
    size_t length = strlen(digits.text);
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && digits.text[i - 1] != '-' && (length - i) % 3 == 0)
            write_text(&out, ",");
        write_bytes(&out, &digits.text[i], 1);
    }
    return figure;
}

struct figure as_rough_count(int64_t count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    return count < 100000 ? as_count(count) : scaled(count, "", 1000, units);
}

struct figure as_short_count(int64_t count)
{
    return count < 1000000000 ? as_count(count) : as_rough_count(count);
}

struct figure as_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    int64_t seconds = ns / SECOND_NS;
    int64_t minutes = seconds / 60;
    int64_t hours = minutes / 60;
    if (seconds < 100)
        return scaled(ns, "", 1000, units);
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    if (hours == 0)
        write_format(&out, "%ldm %02lds", minutes, seconds % 60);
    else if (hours < 48)
        write_format(&out, "%ldh %02ldm", hours, minutes % 60);
    else
        write_format(&out, "%ldd %02ldh", hours / 24, hours % 24);
    return figure;
}

struct figure as_share(int64_t part, int64_t whole)
{
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    if (whole <= 0)
        return figure;
    double percent = 100 * (double)larger(part, 0) / (double)whole;
    if (part > 0 && percent < 1)
        write_text(&out, "<1%");
    else if (part < whole && percent > 99)
        write_text(&out, ">99%");
    else
        write_format(&out, "%d%%", percent < 999 ? (int)(percent + 0.5) : 999);
    return figure;
}

struct figure as_bound(int64_t bound, struct figure (*as_unit)(int64_t))
{
    return bound == INT64_MAX ? (struct figure){"any"} : as_unit(bound);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
