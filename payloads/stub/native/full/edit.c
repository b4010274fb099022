#include "native/full/edit.h"

#include "native/path.h"
#include "native/replace.h"
#include "native/spec.h"

#define RC_DIRECTORY 256
#define RC_MISSING 257

const char *edit_encodings(void)
{
    return "utf-8 utf8 UTF-8 UTF8";
}

struct edit edit_open(void)
{
    const char *path = arg_str("path");

    if (!pool_has_word(edit_encodings(), arg_str("encoding")))
        spec_refuse(pool_format("encoding=%s", arg_str("encoding")));
    if (mb_is_dir(path)) {
        put_int(task.result, "rc", RC_DIRECTORY);
        module_fail("Path %s is a directory !", path);
    }
    struct text contents = text_read(path);
    return (struct edit){
        .path = path, .existed = path_exists(path), .before = contents, .after = contents};
}

void edit_require(const struct edit *edit, const char *noun)
{
    if (edit->existed || arg_bool("create"))
        return;
    put_int(task.result, "rc", RC_MISSING);
    module_fail("%s %s does not exist !", noun, edit->path);
}

static void write_contents(const struct edit *edit, const char *target)
{
    const json_t *content = pool_json(mb_json_bytes(edit->after.data, edit->after.len));

    replace_check_validate();
    path_make_dirs(path_parent(edit->path), NULL);
    replace_file(target, &(struct replacement){.content = content,
                                               .mode = arg_value("mode"),
                                               .validate = arg_filled("validate"),
                                               .diff = edit->attributes,
                                               .backup = arg_bool("backup")});
}

void edit_save(struct edit *edit, bool changed, const char *done)
{
    const char *target = path_real(edit->path);

    edit->attributes = pool_json(json_object());
    attrs_check();
    if (changed && !task.check_mode)
        write_contents(edit, target);
    if (path_exists(target))
        attrs_apply(target, arg_value("mode"), edit->attributes);
    bool attributes_changed = json_object_size(edit->attributes) > 0;
    module_changed(changed || attributes_changed);
    put_str(task.result, "msg",
            pool_format("%s%s%s", done, changed && attributes_changed ? " and " : "",
                        attributes_changed ? "ownership, perms or SE linux context changed" : ""));
}

static void add_diff(const struct edit *edit, json_t *diff, const char *aspect)
{
    const char *header = pool_format("%s (%s)", edit->path, aspect);

    append(array_at(task.result, "diff"), diff);
    put_str(diff, "before_header", header);
    put_str(diff, "after_header", header);
}

void edit_report_diffs(const struct edit *edit)
{
    json_t *contents = json_object();

    put_text(contents, "before", task.diff ? edit->before : text_of(""));
    put_text(contents, "after", task.diff ? edit->after : text_of(""));
    add_diff(edit, contents, "content");
    if (task.check_mode && !edit->existed)
        put(task.result, "diff", json_incref(contents));
    else
        add_diff(edit, json_incref(edit->attributes), "file attributes");
}
