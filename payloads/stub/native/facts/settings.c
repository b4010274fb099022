/* How the resolver, sshd and the kernel's security features are set up. */
#include "native/facts/facts.h"

void facts_apparmor(json_t *facts)
{
    put_str(object_at(facts, "apparmor"), "status",
            path_exists("/sys/kernel/security/apparmor") ? "enabled" : "disabled");
}

void facts_fips(json_t *facts)
{
    put_bool(facts, "fips", mb_streq(probe_file("/proc/sys/crypto/fips_enabled"), "1"));
}

void facts_selinux(json_t *facts)
{
    const char *enforce = probe_file("/sys/fs/selinux/enforce");
    const char *config = probe_file("/etc/selinux/config");
    json_t *selinux = object_at(facts, "selinux");

    put_str(selinux, "status", enforce ? "enabled" : "disabled");
    if (!enforce)
        return;
    put_int(selinux, "policyvers", probe_number(probe_file("/sys/fs/selinux/policyvers")));
    put_str(selinux, "mode", probe_number(enforce) ? "enforcing" : "permissive");
    put_str(selinux, "config_mode", probe_value(config, "SELINUX", "="));
    put_str(selinux, "type", probe_value(config, "SELINUXTYPE", "="));
}

void facts_ssh_pub_keys(json_t *facts)
{
    for (char **kind = pool_split("dsa rsa ecdsa ed25519", " "); *kind; kind++) {
        char **words = pool_split(probe_file("/etc/ssh/ssh_host_%s_key.pub", *kind), " \t");
        if (words_count(words) < 2)
            continue;
        put_str(facts, pool_format("ssh_host_key_%s_public", *kind), words[1]);
        put_str(facts, pool_format("ssh_host_key_%s_public_keytype", *kind), words[0]);
    }
}

static void add_resolver_setting(json_t *dns, const char *keyword, char *word)
{
    if (mb_streq(keyword, "nameserver")) {
        append(array_at(dns, "nameservers"), mb_json_string(word));
    } else if (mb_streq(keyword, "search") || mb_streq(keyword, "sortlist")) {
        append(array_at(dns, keyword), mb_json_string(word));
    } else if (mb_streq(keyword, "domain")) {
        put_str(dns, keyword, word);
    } else if (mb_streq(keyword, "options")) {
        const char *value = probe_pair(&word, ":");
        put(object_at(dns, keyword), word, value ? mb_json_string(value) : json_true());
    }
}

void facts_dns(json_t *facts)
{
    json_t *dns = object_at(facts, "dns");

    for (char **line = probe_lines("/etc/resolv.conf"); *line; line++) {
        char **words = pool_split(*line, " \t");
        /* Of the lists, only the name servers add up from line to line. */
        if (*words)
            json_object_del(dns, *words);
        for (size_t i = 1; *words && words[i]; i++)
            add_resolver_setting(dns, *words, words[i]);
    }
}
