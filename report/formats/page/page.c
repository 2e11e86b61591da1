#include "report/formats/page/page.h"

#include "report/analysis/footprint.h"
#include "report/arrays.h"

enum { SHA256_BYTES = 32, COMBINED_POINTS = 256 };

static const unsigned char script[] = {
#include "page_script.inc"
    0};

static const unsigned char style[] = {
#include "page_style.inc"
    0};

/* A policy names the one script and the one style that may apply by their hashes. */
static char *hash_of(const unsigned char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    g_checksum_update(checksum, text, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

/* Those from `first` up to `end`, in the words for a call site if they have any. */
static void emit_metrics(struct json_writer *json, const char *key, enum metric first,
                         enum metric end)
{
    EMIT_ARRAY (json, key, JSON_LINES)
        for (enum metric metric = first; metric < end; metric++) {
            const struct metric_row *row = &metric_rows[metric];
            bool of_site = metric < SITE_METRICS;
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_integer(json, "index", metric);
            emit_text(json, "key", of_site ? row->site.key : row->key);
            emit_text(json, "title", of_site ? row->site.label : row->label);
            emit_text(json, "meaning", of_site ? row->site.phrase : row->help);
            emit_flag(json, "in_bytes", row->unit == UNIT_BYTES);
            if (!of_site)
                emit_flag(json, "in_summary", row->place.summary);
            emit_close(json, '}');
        }
}

struct json_writer page_begin(struct writer *out, const char *kind, enum metric metric)
{
    g_autofree char *script_hash = hash_of(script);
    g_autofree char *style_hash = hash_of(style);
    write_format(out,
                 "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                 "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; "
                 "base-uri 'none'; form-action 'none'\">\n"
                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                 "<link rel=\"icon\" href=\"data:,\">\n"
                 "<title>heaptally</title>\n<style>%s</style>\n</head>\n<body>\n"
                 "<noscript>This heaptally report needs JavaScript, but no network.</noscript>\n"
                 "<script type=\"application/json\" id=\"data\">\n",
                 script_hash, style_hash, (const char *)style);
    struct json_writer json = {.out = out};
    emit_open(&json, NULL, '{', JSON_LINES);
    emit_text(&json, "kind", kind);
    emit_text(&json, "version", HEAPTALLY_VERSION);
    emit_integer(&json, "first_metric", metric);
    emit_metrics(&json, "process_metrics", SITE_METRICS, METRICS);
    emit_metrics(&json, "metrics", 0, SITE_METRICS);
    return json;
}

void page_end(struct json_writer *json)
{
    emit_close(json, '}');
    write_format(json->out, "</script>\n<script>%s</script>\n</body>\n</html>\n",
                 (const char *)script);
}

void emit_combined_timeline(struct json_writer *json, const char *key,
                            const struct profile *profile)
{
    int64_t values[COMBINED_POINTS];
    struct footprint footprint = combined_footprint(profile, values, COMBINED_POINTS);
    emit_open(json, key, '{', JSON_ONE_LINE);
    emit_integer(json, "duration_ns", footprint.duration_ns);
    emit_integer(json, "peak_bytes", footprint.peak_bytes);
    emit_integer(json, "peak_time_ns", footprint.peak_time_ns);
    bool has_timeline = ANY(process, profile->processes, process->timeline.count > 0);
    EMIT_ARRAY (json, "highs", JSON_ONE_LINE)
        for (size_t i = 0; has_timeline && i < COMBINED_POINTS; i++)
            emit_integer(json, NULL, values[i]);
    emit_close(json, '}');
}
