/* What a handle holds, and how each public call begins and ends. */
#ifndef MB_API_HANDLE_H
#define MB_API_HANDLE_H

#include "modball.h"

#include "action/task.h"
#include "config/config.h"
#include "inventory/inventory.h"

#include <locale.h>
#include <stdatomic.h>

struct modball {
    struct mb_config *config;
    /* The settings that only the library has. */
    struct mb_strv sources;
    json_t *extra_vars, *environment;
    unsigned check_mode, async;

    /* Made by the first task that needs them, and kept for the next. */
    struct mb_inventory *inventory;
    struct mb_runtime *runtime;
    uv_loop_t loop;
    time_t idle_since;

    /* These two are all that modball_cancel() touches, so it needs no lock. */
    atomic_bool cancel_asked; /* until a call has returned MODBALL_CANCELLED */
    uv_async_t cancel_wakeup;
    bool runs_task;

    struct mb_log log;
    modball_log_fn *log_callback;
    void *log_context;

    /* Numbers and letters are read in the C locale, while callbacks run in the caller's. */
    locale_t own_locale, caller_locale;
    bool busy, was_set;
    struct mb_error error;
};

/* False for NULL, and from within a callback. Otherwise mb_api_leave() is due. */
bool mb_api_enter(struct modball *handle);

/* Gives the public code for `status`, which is -1 with handle->error set, or 0. */
enum modball_code mb_api_leave(struct modball *handle, int status);

/* Calls `function`, which calls the program, on the stack that the program called us on. */
void mb_api_call_out(struct modball *handle, void (*function)(void *arg), void *arg);

/* Cancels the task that is running, if there is one and modball_cancel() has asked for that. */
void mb_api_cancel_if_asked(struct modball *handle);

/* Closes the links. With mb_api_forget(), the next task also reads the inventory again. */
void mb_api_disconnect(struct modball *handle);
void mb_api_forget(struct modball *handle);

/* Fills in what the settings leave open. It comes before packing or running. */
int mb_api_apply_defaults(struct modball *handle, struct mb_error *err);

/* A new reference to the mapping in `text`, which may be NULL. `what` is for messages. */
json_t *mb_api_parse_object(const char *text, const char *what, struct mb_error *err);

#endif
