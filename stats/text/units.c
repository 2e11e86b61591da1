#include "stats/text/units.h"

#include "stats/text/writer.h"

static int64_t rounded_ratio(wide part, wide whole)
{
    return (int64_t)((2 * part + whole) / (2 * whole));
}

/* Three significant digits of `value`, in the first unit that brings it under 1000. */
static struct figure scaled(int64_t value, const char *plus, int64_t step, const char *const *units)
{
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    write_text(&out, value < 0 ? "-" : value > 0 ? plus : "");
    wide amount = value < 0 ? -(wide)value : value;
    wide per_unit = 1;
    const char *const *unit = units;
    for (; 10 * amount >= 9995 * per_unit && unit[1]; unit++)
        per_unit *= step;
    int64_t tenths = rounded_ratio(10 * amount, per_unit);
    int64_t hundredths = rounded_ratio(100 * amount, per_unit);
    if (unit == units || tenths >= 1000)
        write_format(&out, "%ld", rounded_ratio(amount, per_unit));
    else if (hundredths >= 1000)
        write_format(&out, "%ld.%ld", tenths / 10, tenths % 10);
    else
        write_format(&out, "%ld.%02ld", hundredths / 100, hundredths % 100);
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

struct figure as_rate(int64_t bytes_per_hour)
{
    if (bytes_per_hour == 0)
        return as_bytes_or_dash(0);
    int64_t units = bytes_per_hour >= 3600 * KIB ? 3600 : bytes_per_hour >= 60 * KIB ? 60 : 1;
    struct figure figure;
    struct writer out = writer_to_text(figure.text, sizeof figure.text);
    write_format(&out, "%s/%s", as_bytes(rounded_ratio(bytes_per_hour, units)).text,
                 units == 3600 ? "s"
                 : units == 60 ? "min"
                               : "h");
    return figure;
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
    wide hundredfold = 100 * (wide)larger(part, 0);
    if (part > 0 && hundredfold < whole)
        write_text(&out, "<1%");
    else if (part < whole && hundredfold > 99 * (wide)whole)
        write_text(&out, ">99%");
    else if (hundredfold < 999 * (wide)whole)
        write_format(&out, "%ld%%", rounded_ratio(hundredfold, whole));
    else
        write_text(&out, "999%");
    return figure;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
