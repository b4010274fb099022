/* The inventory's readers and patterns. tests/e2e/test_inventory.py compares them with Ansible. */
#include "unit/suites.h"

#include "config/config.h"
#include "inventory/sources/readers.h"

static struct mb_config *config;
static struct mb_inventory *inventory;
static struct mb_error err;

static int read_as(const char *path, const char *source)
{
    mb_auto_free char *text = strdup(source);

    mb_inventory_free(inventory);
    if (!config)
        config = mb_config_new(&err);
    inventory = mb_inventory_new(config, NULL, &err);
    ck_assert_int_eq(mb_inventory_begin(inventory, "/site/hosts", false, &err), 0);
    if (mb_inventory_read_text(inventory, text, path, &err) < 0)
        return -1;
    return mb_inventory_finish(inventory, &err);
}

static void assert_reads(const char *path, const char *source)
{
    ck_assert_msg(read_as(path, source) == 0, "%s: %s", source, err.message);
}

static void assert_selects(const char *pattern, const char *expected)
{
    mb_auto_hosts struct mb_hosts hosts = {0};
    mb_auto_buf struct mb_buf names = {0};

    ck_assert_msg(mb_inventory_select(inventory, pattern, &hosts, &err) == 0, "%s", err.message);
    for (size_t i = 0; i < hosts.count; i++) {
        mb_buf_printf(&names, "%s%s", i ? " " : "", mb_host_name(hosts.items[i]));
        if (hosts.items[i]->port)
            mb_buf_printf(&names, "@%u", hosts.items[i]->port);
    }
    ck_assert_msg(mb_streq(mb_buf_str(&names), expected), "%s gives '%s', not '%s'", pattern,
                  mb_buf_str(&names), expected);
}

static void assert_variables(const struct mb_variables *variables, const char *python)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_add_str(&text, variables->mapping);
    ck_assert_str_eq(mb_buf_str(&text), python);
}

static const struct mb_variables *of_host(const char *name)
{
    return &mb_listed_host(inventory, name)->variables;
}

START_TEST(an_entry_has_ranges_and_a_port)
{
    static const char *const cases[][2] = {
        {"a", "a"},
        {"a:2222", "a@2222"},
        {"w[08:11]", "w08 w09 w10 w11"},
        {"w[:2]", "w0 w1 w2"},
        {"w[1:10:4].x:23", "w1.x@23 w5.x@23 w9.x@23"},
        {"r[1:2][y:A]", "r1y r1z r1A r2y r2z r2A"},
        {"w[3:1]", ""},
        {"2001:db8::1", "2001:db8::1"},
        {"[2001:db8::1]:22", "2001:db8::1@22"},
        {"fe80::1%eth0", "fe80::1%eth0"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        assert_reads("hosts", cases[i][0]);
        assert_selects("all", cases[i][1]);
    }
}

START_TEST(ini_values_are_python_literals)
{
    assert_reads("hosts", "a n=1 t=True w=true q='a b' l=[1,2] o=010 e= # x=1\n"
                          "b ansible_password=1.10 ansible_port=22\n"
                          "[all:vars]\n"
                          "m = {'k': (1, None)}\n"
                          "s = two words # stays\n");
    assert_variables(
        of_host("a"),
        "{'n': 1, 't': True, 'w': 'true', 'q': 'a b', 'l': [1, 2], 'o': '010', 'e': ''}");
    assert_variables(of_host("b"), "{'ansible_password': '1.10', 'ansible_port': 22}");
    assert_variables(&inventory->all->variables,
                     "{'m': {'k': [1, None]}, 's': 'two words # stays'}");
}

START_TEST(the_hosts_of_a_range_part_ways_when_one_changes)
{
    assert_reads("hosts", "h[1:2] a=1 b=1\nh2 b=2\n");
    assert_variables(of_host("h1"), "{'a': 1, 'b': 1}");
    assert_variables(of_host("h2"), "{'a': 1, 'b': 2}");
}

static const char ini_site[] = "lone\nweb1\n"
                               "[prod:children]\nweb\ndb\n"
                               "[web]\nweb[1:3]\n"
                               "[db]\ndb1 role=primary\nweb3\n"
                               "[db:vars]\nansible_group_priority=5\nport=5432\n"
                               "[empty]\n";

START_TEST(ini_yaml_and_json_give_the_same_inventory)
{
    static const char *const forms[] = {
        ini_site,
        "# no extension tells the form\n"
        "ungrouped: {hosts: lone}\n"
        "prod:\n"
        "  children:\n"
        "    web: {hosts: {'web[1:3]': }}\n"
        "    db:\n"
        "      hosts: {db1: {role: primary}, web3: }\n"
        "      vars: {ansible_group_priority: 5, port: 5432}\n"
        "empty:\n",
        "{\"all\": {\"hosts\": {\"lone\": null}}, \"web\": {\"hosts\": \"web[1:3]\"}, \"empty\": "
        "{},"
        " \"db\": {\"hosts\": {\"db1\": {\"role\": \"primary\"}, \"web3\": {}},"
        "  \"vars\": {\"ansible_group_priority\": \"5\", \"port\": 5432}},"
        " \"prod\": {\"children\": {\"web\": null, \"db\": null}}}",
    };

    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        assert_reads("hosts", forms[i]);
        assert_selects("ungrouped", "lone");
        assert_selects("prod", "web1 web2 web3 db1");
        assert_selects("db", "db1 web3");
        ck_assert_uint_eq(inventory->groups.count, 6);
        const struct mb_group *db = mb_group_find(inventory, "db");
        ck_assert(db->depth == 2 && db->priority == 5);
        assert_variables(&db->variables, "{'port': 5432}");
        assert_variables(of_host("db1"), "{'role': 'primary'}");
    }
}

START_TEST(patterns_join_narrow_and_slice)
{
    static const char *const cases[][2] = {
        {"db:lone", "db1 web3 lone"},
        {"!db,web", "web1 web2"},
        {"web:&db", "web3"},
        {"!prod", "lone"},
        {"*1", "web1 db1"},
        {"web[1:]", "web2 web3"},
        {"web[-1]", "web3"},
        {"~(?!web3)web.", "web1 web2"},
        {"~b", ""},
        {"empty", ""},
        {"localhost", "localhost"},
    };

    assert_reads("hosts", ini_site);
    for (size_t i = 0; i < MB_COUNT(cases); i++)
        assert_selects(cases[i][0], cases[i][1]);
    ck_assert_int_eq(mb_inventory_limit(inventory, "db,lone", &err), 0);
    assert_selects("web", "web3");
}

START_TEST(a_fault_is_given_with_its_line)
{
    static const char *const cases[][3] = {
        {"h", "a\n\n[web\n", "h:3: a section's heading must end with ]"},
        {"h", "[a:children]\nb\n", "h:2: the group 'b' is not defined"},
        {"h", "[a:children]\na\n", "h:2: with 'a' as a child"},
        {"h", "a\nb[1:x]\n", "h:2: b[1:x]: a range must look like"},
        {"h", "a\nweb:\n", "h:2: 'web:' is no host; a file is either INI or YAML"},
        {"h.yml", "a:\n  hosts: [b]\n", "h.yml:2: 'hosts' must be a mapping"},
        {"h.yml", "a:\n  children:\n    b:\n      hosts:\n        c:0:\n", "h.yml:5: c:0: a port"},
        {"h.json", "[]", "h.json:1: an inventory must be a mapping of groups, not a list"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        ck_assert_int_eq(read_as(cases[i][0], cases[i][1]), -1);
        ck_assert_msg(strstr(err.message, cases[i][2]), "%s", err.message);
    }
}

Suite *inventory_suite(void)
{
    const TTest *tests[] = {
        an_entry_has_ranges_and_a_port,
        ini_values_are_python_literals,
        the_hosts_of_a_range_part_ways_when_one_changes,
        ini_yaml_and_json_give_the_same_inventory,
        patterns_join_narrow_and_slice,
        a_fault_is_given_with_its_line,
        NULL,
    };

    return suite_of("inventory", tests);
}
