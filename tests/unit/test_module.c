#include "unit/suites.h"

#include "base/file.h"
#include "base/text.h"
#include "format/zip.h"
#include "module/args.h"
#include "module/imports.h"
#include "payload/packer.h"

static struct mb_error err;

START_TEST(the_scanner_finds_imports_and_nothing_else)
{
    /* Found names have a dot for each level, and ? if they are nested. */
    static const char *const cases[][2] = {
        {"import a.b as c, d . e", "a.b d.e "},
        {"from a import (b, # c)\n  d as e,\n)\nimport f", "a.b a.d f "},
        {"from . import a\nfrom ..b import *\nfrom.import c", ".a ..b.* .c "},
        {"from a \\\r\n import b, \\\n c\r\nimport d\rimport e", "a.b a.c d e "},
        {"try: import a; import b\nexcept:\n\timport c\nx = 1; import d", "a? b? c? d "},
        {"'''\nimport a\n\\'''\nimport b'''\n# import c\nx = '#'; import d", "d "},
        {"x = r'\\''; y = \"import a\\\nimport b\"\nimport c", "c "},
        {"important = 1\nfrom_ = 2\nraise A \\\nfrom b\nx = (yield\nfrom c)", ""},
        {"\xef\xbb\xbfimport a\nprint 'never closed\nimport b", "a b "},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        struct mb_imports imports = {0};
        mb_auto_buf struct mb_buf found = {0};
        ck_assert_int_eq(mb_scan_imports(cases[i][0], strlen(cases[i][0]), &imports, &err), 0);
        for (size_t j = 0; j < imports.count; j++)
            mb_buf_printf(&found, "%.*s%s%s ", (int)imports.items[j].level, "....",
                          imports.items[j].name, imports.items[j].nested ? "?" : "");
        ck_assert_str_eq(mb_buf_str(&found), cases[i][1]);
        mb_imports_free(&imports);
    }
}

START_TEST(the_first_test_that_matches_gives_the_style)
{
    static const char *const cases[][2] = {
        {"\177ELF from ansible.module_utils.basic import x", "binary"},
        {"# WANT_JSON\nfrom  ansible.module_utils.basic import x", "python"},
        {"import ansible_collections.a.b.plugins.module_utils.c", "python"},
        {"from ...module_utils import x", "python"},
        {"from .. module_utils import x", "python"},
        {MB_COMMON_MARKER, "python"},
        {"#!powershell\n#requires -module X\n# WANT_JSON", "powershell"},
        {"#!/bin/sh\n# WANT_JSON <<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>", "jsonargs"},
        {"#!/bin/sh\n# WANT_JSON, and no ansible.module_utils", "want_json"},
        {"#!/bin/sh\nDOCUMENTATION='x'", "old"},
        {"#!/usr/bin/python\nDOCUMENTATION = ''\nimport sys", "old"},
        {"from __future__ import annotations\nDOCUMENTATION = '''\nimport x'''", "documentation"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++)
        ck_assert_str_eq(mb_style_name(mb_style_of(cases[i][0], strlen(cases[i][0]))), cases[i][1]);
}

static void check_args(const char *module, const char *text, const char *expected)
{
    json_auto_t *args = mb_args_parse(text, module, &err);
    mb_auto_buf struct mb_buf found = {0};

    ck_assert_msg(args, "%s: %s", text, err.message);
    mb_json_write(&found, args, 0);
    ck_assert_str_eq(found.data, expected);
}

START_TEST(pairs_follow_ansibles_quoting)
{
    check_args("m", NULL, "{}");
    check_args("m", " a=1  b='x y'\nc= ", "{\"a\":\"1\",\"b\":\"x y\",\"c\":\"\"}");
    check_args("m", "a=x'y z' b=c=d", "{\"a\":\"x'y z'\",\"b\":\"c=d\"}");
    check_args("m", "a=\"x\\\"y\\n\\u00e9\\101\\q\"", "{\"a\":\"x\\\"y\\n\\u00e9\\\\101\\\\q\"}");
    check_args("m", "a={{ b | c(' ') }}/d", "{\"a\":\"{{ b | c(' ') }}/d\"}");
    check_args("m", "a='{{ b('c d') }}'", "{\"a\":\"{{ b('c d') }}\"}");
    check_args("m", "a=\\x00\\udcff", "{\"a\":\"\\u0000\\udcff\"}");
    check_args("m", " {\"a\": 1.10, \"b\": \"1\"}", "{\"a\":1.10,\"b\":\"1\"}");
}

START_TEST(free_form_text_stays_as_written)
{
    check_args("shell", "A=1  b 'c\\n' chdir=/x\n  d creates=y",
               "{\"chdir\":\"/x\",\"creates\":\"y\",\"_raw_params\":\"A=1  b 'c\\\\n' d\"}");
    check_args("ansible.builtin.command", "a \\\n b\nc\n", "{\"_raw_params\":\"a b\\nc\\n\"}");
    check_args("shell", "{ a; } chdir\\=b", "{\"_raw_params\":\"{ a; } chdir=b\"}");
    check_args("raw", "{{ a }}", "{\"_raw_params\":\"{{ a }}\"}");
}

/* Writes a module into the working directory, and finds it with no Ansible. */
static const struct mb_module *script(struct mb_finder *finder, const char *path, const char *text)
{
    ck_assert_int_eq(mb_write_file(path, text, strlen(text), 0600, &err), 0);
    const struct mb_module *module = mb_find_module(finder, path, NULL, NULL, &err);
    ck_assert_int_eq(mb_remove_tree(path, &err), 0);
    ck_assert_ptr_nonnull(module);
    return module;
}

START_TEST(bundles_share_chunks_and_any_head_or_args_make_a_sound_zip)
{
    struct mb_finder_settings settings = {.ansible_root = MB_NO_ANSIBLE};
    struct mb_finder *finder = mb_finder_new(&settings, &err);
    struct mb_packer *packer = mb_packer_new(finder, &err);
    const struct mb_module *one = script(finder, "./one.sh", "#!/bin/sh\necho 1\n");
    const struct mb_module *two = script(finder, "./two.sh", "#!/bin/sh\necho 2\n");
    struct mb_bundle *bundles[] = {mb_pack_module(packer, one, true, &err),
                                   mb_pack_module(packer, two, false, &err)};
    static const char noise[512] = "PK\5\6PK\1\2";
    unsigned seed = 1;

    ck_assert_ptr_eq(mb_find_module(finder, "./one.sh", NULL, NULL, &err), one);
    ck_assert_ptr_eq(mb_pack_module(packer, one, true, &err), bundles[0]);
    ck_assert_ptr_eq(mb_pack_module(packer, two, true, &err)->chunks[0], bundles[0]->chunks[0]);
    for (int round = 0; round < 200; round++) {
        struct mb_bundle *bundle = bundles[round % 2];
        mb_auto_buf struct mb_buf args = {0}, file = {0};
        mb_auto_zip struct mb_zip zip = {0};
        size_t head = (size_t)rand_r(&seed) % sizeof noise;
        bool with_args = round % 3;
        mb_buf_add(&args, noise, (size_t)rand_r(&seed) % sizeof noise);
        ck_assert_int_eq(
            mb_payload_write(&file, noise, head, bundle, with_args ? &args : NULL, &err), 0);
        ck_assert_int_eq(mb_zip_open(&zip, file.data, file.len, &err), 0);
        ck_assert_uint_eq(zip.head_size, head);
        ck_assert_uint_eq(zip.count, bundle->file_count + with_args);
        ck_assert(zip.members[0].deflated == (bundle == bundles[0]));
        for (size_t i = 0; i < zip.count; i++) {
            mb_auto_buf struct mb_buf text = {0};
            bool code = i < bundle->file_count;
            ck_assert_int_eq(mb_zip_read(&zip.members[i], &text, &err), 0);
            ck_assert_uint_eq(text.len, code ? bundle->files[i].len : args.len);
            ck_assert_mem_eq(text.data, code ? bundle->files[i].text : args.data, text.len);
        }
    }
    mb_packer_free(packer);
    mb_finder_free(finder);
}

START_TEST(a_python_that_no_shebang_can_name_gets_a_script)
{
    static const char *const cases[][2] = {
        {"/usr/bin/python3", "#!/usr/bin/python3\n"},
        {"python3", "#!/bin/sh\nexec python3 \"$0\" \"$@\"\n"},
        {"'/a b/python' -E", "#!/bin/sh\nexec '/a b/python' -E \"$0\" \"$@\"\n"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        struct mb_chunk head = {0};
        ck_assert_int_eq(mb_python_head(&head, cases[i][0], &err), 0);
        ck_assert_str_eq(head.bytes.data, cases[i][1]);
        mb_buf_free(&head.bytes);
    }
}

Suite *module_suite(void)
{
    const TTest *tests[] = {
        the_scanner_finds_imports_and_nothing_else,
        the_first_test_that_matches_gives_the_style,
        pairs_follow_ansibles_quoting,
        free_form_text_stays_as_written,
        bundles_share_chunks_and_any_head_or_args_make_a_sound_zip,
        a_python_that_no_shebang_can_name_gets_a_script,
        NULL,
    };

    return suite_of("module", tests);
}
