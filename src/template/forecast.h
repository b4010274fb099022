/* The templates that a play will probably evaluate. With them, the Jinja helper can start, import
 * their filters and compile them while the play is still logging in.
 */
#ifndef MB_TEMPLATE_FORECAST_H
#define MB_TEMPLATE_FORECAST_H

#include "template/templar.h"

/* `{0}` is valid and empty. Where memory runs out, it only stays incomplete. */
struct mb_forecast {
    json_t *kinds;   /* "template", "condition" or "file", by text */
    bool is_certain; /* that the helper will be needed; for the caller to set */
};

void mb_forecast_free(struct mb_forecast *forecast);

/* Each of these adds what needs the helper, and returns whether evaluating it is sure to. */
bool mb_forecast_value(struct mb_forecast *forecast, const json_t *source);
bool mb_forecast_condition(struct mb_forecast *forecast, const json_t *condition);
bool mb_forecast_file(struct mb_forecast *forecast, const char *path);

/* Whether `with_NAME` needs it. */
bool mb_lookup_needs_helper(const struct mb_templar *templar, const char *name);

/* If the forecast is certain, works through it in the background, whenever the helper is idle. It
 * is borrowed until the second call, which must follow. That ends a helper which is still at it
 * after `grace_ms`. */
void mb_templar_begin_preparing(struct mb_templar *templar, const struct mb_forecast *forecast);
mb_waits void mb_templar_end_preparing(struct mb_templar *templar, double grace_ms);

#endif
