/* Packs each module named on stdin, in memory, and prints what came of it as a JSON line. With one
 * finder and one packer for them all, thousands take seconds. The arguments are the Ansible root
 * and a folder of collections.
 */
#include "format/zip.h"
#include "payload/packer.h"

#include <stdio.h>

/* The names in a real payload of this module, as the zip reader sees them. */
static json_t *members_of(struct mb_packer *packer, const struct mb_module *module,
                          struct mb_error *err)
{
    struct mb_bundle *bundle = mb_pack_module(packer, module, true, err);
    mb_auto_buf struct mb_buf payload = {0};
    mb_auto_zip struct mb_zip zip = {0};

    if (!bundle || mb_payload_write(&payload, "", 0, bundle, NULL, err) < 0 ||
        mb_zip_open(&zip, payload.data, payload.len, err) < 0)
        return NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < zip.count; i++)
        json_array_append_new(names, mb_json_string(zip.members[i].name));
    return names;
}

static void report(struct mb_finder *finder, struct mb_packer *packer, const char *name)
{
    struct mb_error err;
    const struct mb_module *module = mb_find_module(finder, name, NULL, NULL, &err);
    json_auto_t *line = json_object();
    mb_auto_buf struct mb_buf text = {0};

    if (module) {
        mb_json_set(line, "path", mb_json_string(module->path));
        mb_json_set(line, "style", mb_json_string(mb_style_name(module->style)));
        mb_json_set(line, "action", mb_json_string(module->action));
    }
    if (!module || mb_json_set(line, "members", members_of(packer, module, &err)) < 0)
        mb_json_set(line, "error", mb_json_string(err.message));
    mb_json_write(&text, line, 0);
    puts(mb_buf_str(&text));
}

int main(int argc, char **argv)
{
    mb_auto_strv struct mb_strv collections = {0};
    struct mb_error err;
    char name[4096];

    if (argc != 3)
        return EXIT_FAILURE;
    mb_strv_add(&collections, argv[2]);
    struct mb_finder_settings settings = {.ansible_root = argv[1], .collection_dirs = &collections};
    struct mb_finder *finder = mb_finder_new(&settings, &err);
    struct mb_packer *packer = finder ? mb_packer_new(finder, &err) : NULL;
    int status = packer ? EXIT_SUCCESS : EXIT_FAILURE;
    while (packer && fgets(name, sizeof name, stdin)) {
        name[strcspn(name, "\n")] = '\0';
        report(finder, packer, name);
    }
    mb_packer_free(packer);
    mb_finder_free(finder);
    return status;
}
