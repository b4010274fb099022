#include "native/facts/facts.h"
#include "native/wildcard.h"

static const char *subset_names(void);

static const struct native_option options[] = {
    {.name = "gather_subset", .type = OPTION_LIST, .fallback = "all", .members = subset_names},
    {.name = "gather_timeout", .type = OPTION_INT, .fallback = "10"},
    {.name = "filter", .type = OPTION_LIST},
    {.name = "fact_path", .type = OPTION_PATH, .fallback = "/etc/ansible/facts.d"},
    {0},
};

struct collector {
    const char *name;
    void (*collect)(json_t *facts);
    bool minimal;        /* part of the subset "min" */
    const char *aliases; /* other subsets that ask for it */
    const char *needs;   /* collectors that come with it; they are earlier in the table */
};

static const struct collector collectors[] = {
    {"platform", facts_platform, true,
     "architecture kernel kernel_version machine machine_id python_version system", NULL},
    {"distribution", facts_distribution, true,
     "distribution_major_version distribution_release distribution_version os_family", NULL},
    {"pkg_mgr", facts_pkg_mgr, true, NULL, "distribution"},
    {"service_mgr", facts_service_mgr, true, NULL, "platform distribution"},
    {"lsb", facts_lsb, true, NULL, NULL},
    {"python", facts_python, true, NULL, NULL},
    {"user", facts_user, true,
     "effective_group_ids effective_user_id real_user_id user_dir user_gecos user_gid user_id "
     "user_shell user_uid",
     NULL},
    {"env", facts_env, true, NULL, NULL},
    {"date_time", facts_date_time, true, NULL, NULL},
    {"dns", facts_dns, true, NULL, NULL},
    {"apparmor", facts_apparmor, true, NULL, NULL},
    {"selinux", facts_selinux, true, NULL, NULL},
    {"fips", facts_fips, true, NULL, NULL},
    {"ssh_pub_keys", facts_ssh_pub_keys, true,
     "ssh_host_key_dsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public "
     "ssh_host_key_rsa_public ssh_host_pub_keys",
     NULL},
    {"local", facts_local, true, NULL, NULL},
    {"virtual", facts_virtual, false,
     "virtualization_role virtualization_tech_guest virtualization_tech_host virtualization_type",
     NULL},
    {"hardware", facts_hardware, false, "mounts processor processor_cores processor_count",
     "platform"},
    {"network", facts_network, false,
     "all_ipv4_addresses all_ipv6_addresses default_ipv4 default_ipv6 interfaces",
     "platform distribution"},
};

static const char *subset_names(void)
{
    const char *names = "all min";

    for (const struct collector *at = collectors; at < collectors + MB_COUNT(collectors); at++)
        names = pool_format("%s %s %s", names, at->name, at->aliases ? at->aliases : "");
    return names;
}

/* A set of collectors, by their places in the table. */
typedef uint32_t selection;

static selection select_subset(const char *name, bool by_alias_too)
{
    selection found = 0;

    for (size_t i = 0; i < MB_COUNT(collectors); i++) {
        const struct collector *collector = &collectors[i];
        if (mb_streq(name, collector->name) || mb_streq(name, "all") ||
            (mb_streq(name, "min") && collector->minimal) ||
            (by_alias_too && pool_has_word(collector->aliases, name)))
            found |= (selection)1 << i;
    }
    return found;
}

static selection select_aliased(void)
{
    selection found = 0;

    for (size_t i = 0; i < MB_COUNT(collectors); i++)
        if (collectors[i].aliases)
            found |= (selection)1 << i;
    return found;
}

static _Noreturn void refuse_subset(const char *name)
{
    struct mb_buf known = {0};

    for (size_t i = 0; i < MB_COUNT(collectors); i++)
        mb_buf_printf(&known, ", %s", collectors[i].name);
    module_fail("the native setup module has no gather_subset '%s'; it has all, min%s", name,
                pool_string(&known));
}

/* "min" is implied. "!all" spares it, and no exclusion removes a subset that was asked for by name.
 * "all" also asks for every alias, and "!min" takes none of those back. */
static selection select_collectors(const json_t *subsets)
{
    selection minimal = select_subset("min", false), groups = minimal, named = 0, excluded = 0;
    selection aliased = 0, aliases_excluded = 0;

    if (!json_array_size(subsets))
        groups = select_subset("all", false);
    for (size_t i = 0; i < json_array_size(subsets); i++) {
        const char *name = json_string_value(json_array_get(subsets, i));
        if (*name == '!' && !mb_streq(name, "!min"))
            aliases_excluded |= select_subset(name + 1, false);
        if (mb_streq(name, "all"))
            aliased = select_aliased();
        if (mb_streq(name, "!all"))
            excluded |= ~minimal;
        else if (*name == '!')
            excluded |= select_subset(name + 1, false);
        else if (mb_streq(name, "all") || mb_streq(name, "min"))
            groups |= select_subset(name, false);
        else if (select_subset(name, true))
            named |= select_subset(name, true);
        else
            refuse_subset(name);
    }
    selection chosen = (groups & ~excluded) | (aliased & ~aliases_excluded) | named;
    for (size_t i = 0; i < MB_COUNT(collectors); i++)
        for (char **need = pool_split(collectors[i].needs, " "); chosen >> i & 1 && *need; need++)
            chosen |= select_subset(*need, false);
    return chosen;
}

/* A pattern may leave out the prefix. */
static bool passes_filter(const char *name)
{
    const json_t *patterns = arg_value("filter");

    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const char *pattern = json_string_value(json_array_get(patterns, i));
        if (!*pattern || wildcard_matches(pattern, name) ||
            wildcard_matches(pool_format("ansible_%s", pattern), name))
            return true;
    }
    return !json_array_size(patterns);
}

static void report_fact(const char *name, json_t *value)
{
    json_t *reported = object_at(task.result, "ansible_facts");

    if (passes_filter(name))
        put(reported, name, json_incref(value));
}

static void run(void)
{
    selection chosen = select_collectors(arg_value("gather_subset"));
    json_auto_t *facts = json_object();
    const char *name;
    json_t *value;

    for (size_t i = 0; i < MB_COUNT(collectors); i++) {
        size_t mark = pool_mark();
        if (chosen >> i & 1)
            collectors[i].collect(facts);
        pool_release(mark);
    }
    json_object_foreach(facts, name, value)
        report_fact(pool_format("ansible_%s", name), value);
    report_fact("gather_subset", arg_value("gather_subset"));
    report_fact("module_setup", json_true());
}

const struct native_module setup_module = {
    .name = "setup",
    .summary = "Gather facts about the host",
    .source_crc = 0x6989afa8,
    .options = options,
    .run = run,
};
