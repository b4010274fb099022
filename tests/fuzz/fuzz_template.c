/* The reader of templates that is written in C, for plain paths. */
#include "fuzz/fuzz.h"
#include "in_coroutine.h"

#include "data/yaml.h"
#include "template/internal.h"

static void evaluate(struct mb_scheduler *scheduler, const void *arg)
{
    static const char variables[] = "{a: {b: [1, '{{ k }}', ~], 3: 1.5}, k: b, c: '{{ c }}'}";
    struct mb_error err;
    struct mb_templar *templar =
        mb_templar_new(&(struct mb_templar_options){.python.scheduler = scheduler});
    struct mb_scope *scope = mb_scope_new(templar);
    json_auto_t *layer = mb_yaml_parse(variables, sizeof variables - 1, "fuzz", NULL, &err);
    const json_t *source = arg;
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    mb_scope_add(scope, layer, MB_LAYER_SOURCE);
    if (mb_evaluation_begin(&evaluation, scope, &err) < 0)
        abort();
    for (enum mb_plain_form form = MB_PLAIN_EXPRESSION; form <= MB_PLAIN_VALUE; form++) {
        struct mb_plain result = {0};
        int status = mb_plain_evaluate(scope, json_string_value(source), json_string_length(source),
                                       form, &result, &err);
        if ((status > 0) != (result.value != NULL))
            abort();
        json_decref(result.value);
    }
    mb_scope_free(scope);
    mb_templar_free(templar);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *source = mb_json_bytes((const char *)data, size);

    in_coroutine(evaluate, source);
    return 0;
}
