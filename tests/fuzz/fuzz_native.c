/* What the native modules parse: modes, patterns, local facts, and files of keys and values. */
#include "fuzz/fuzz.h"

#include "native/facts/facts.h"
#include "native/mode.h"
#include "native/wildcard.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t mark = pool_mark();
    const char *text = pool_copy(size ? (const char *)data : "", size);
    json_auto_t *spec = mb_json_string(text);
    mode_t mode = S_IFDIR | 0644;

    mode_apply(spec, 022, &mode);
    if ((mode & ~MODE_BITS) != S_IFDIR)
        abort();
    json_decref(facts_parse_local(text));
    wildcard_matches(text, text + strlen(text) / 2);
    probe_value(text, "NAME", "=");
    pool_release(mark);
    return 0;
}
