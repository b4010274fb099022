#include "payload/variant.h"

#include "base/file.h"
#include "payload/arch.h"

const struct mb_module *mb_module_variant(struct mb_finder *finder, const struct mb_module *module,
                                          const char *arch, struct mb_error *err)
{
    if (module->style != MB_STYLE_BINARY)
        return module;
    const char *extension = strrchr(mb_basename(module->path), '.');
    bool is_variant = extension && mb_arch_is_known(extension + 1);
    int stem = (int)(strlen(module->path) - (is_variant ? strlen(extension) : 0));

    for (const char *each = arch; mb_arch_is_known(each); each = mb_arch_plainer(each)) {
        mb_auto_free char *path = mb_format("%.*s.%s", stem, module->path, each);
        if (!path) {
            mb_fail_memory(err);
            return NULL;
        }
        if (mb_is_file(path))
            return mb_find_module(finder, path, NULL, NULL, err);
    }
    if (!is_variant)
        return module;
    mb_fail(err, MB_ERR_UNSUPPORTED, "the module %s has no file for this CPU: add %.*s.%.64s",
            module->short_name, stem, module->path, arch);
    return NULL;
}
