/* The distribution, under Ansible's name for it, and its package and service managers. */
#include "native/facts/facts.h"

#include "native/child.h"

#include <ctype.h>

/* By the ID in os-release. A NULL name is the file's own NAME; a NULL family is the name. */
static const struct distribution {
    const char *id, *name, *family;
} distributions[] = {
    {"almalinux", "AlmaLinux", "RedHat"}, {"alpine", "Alpine", NULL},
    {"amzn", "Amazon", "RedHat"},         {"arch", "Archlinux", NULL},
    {"centos", "CentOS", "RedHat"},       {"debian", "Debian", NULL},
    {"devuan", "Devuan", "Debian"},       {"fedora", "Fedora", "RedHat"},
    {"flatcar", "Flatcar", NULL},         {"kali", "Kali", "Debian"},
    {"ol", "OracleLinux", "RedHat"},      {"openEuler", NULL, "RedHat"},
    {"raspbian", "Debian", NULL},         {"rhel", "RedHat", NULL},
    {"rocky", "Rocky", "RedHat"},         {"suse", NULL, "Suse"},
    {"ubuntu", "Ubuntu", "Debian"},
};

static const struct distribution *find(const char *id)
{
    for (size_t i = 0; i < MB_COUNT(distributions); i++)
        if (mb_streq(distributions[i].id, id))
            return &distributions[i];
    return NULL;
}

static const char *field(const char *release, const char *key)
{
    return probe_value(release, key, "=");
}

static const char *family_of(const char *release, const char *name)
{
    const struct distribution *known = find(field(release, "ID"));

    for (char **like = pool_split(field(release, "ID_LIKE"), " "); !known && *like; like++)
        known = find(*like);
    return !known ? name : known->family ? known->family : known->name;
}

/* Debian and CentOS keep the point release outside os-release. */
static const char *version_of(const char *release)
{
    const char *id = field(release, "ID"), *version = field(release, "VERSION_ID");
    const char *exact = mb_streq(id, "debian")   ? probe_file("/etc/debian_version")
                        : mb_streq(id, "centos") ? probe_file("/etc/centos-release")
                                                 : NULL;
    char **parts = pool_split(exact ? strpbrk(exact, "0123456789") : NULL, ". ");

    if (words_count(parts) >= 2 && isdigit((unsigned char)*parts[1]))
        return pool_format("%s.%s", parts[0], parts[1]);
    if (version && *version)
        return version;
    return exact && *exact ? exact : "NA"; /* Debian's testing has only a name */
}

static const char *codename_of(const char *release, const char *family, const char *version)
{
    const char *codename = field(release, "VERSION_CODENAME"),
               *long_version = field(release, "VERSION");
    const char *bracket = long_version ? strchr(long_version, '(') : NULL;

    if (mb_streq(field(release, "NAME"), "CentOS Stream"))
        return "Stream";
    /* SUSE's is the service pack. */
    if (mb_streq(family, "Suse") && strchr(version, '.'))
        return strchr(version, '.') + 1;
    if (mb_streq(family, "Suse"))
        return mb_streq(field(release, "ID"), "sles") ? "0" : "";
    return codename ? codename : bracket ? pool_copy(bracket + 1, strcspn(bracket + 1, ")")) : "NA";
}

void facts_distribution(json_t *facts)
{
    const char *release = probe_file("/etc/os-release");

    if (!release)
        release = probe_file("/usr/lib/os-release");
    /* What is built on Arch goes by its name. */
    const struct distribution *known =
        find(path_exists("/etc/arch-release") ? "arch" : field(release, "ID"));
    const char *name = known && known->name ? known->name : field(release, "NAME");
    if (!name)
        name = "OtherLinux";
    const char *family = family_of(release, name), *version = version_of(release);
    char **point = pool_split(probe_file("/etc/debian_version"), ".");
    put_str(facts, "distribution", name);
    put_str(facts, "distribution_release", codename_of(release, family, version));
    put_str(facts, "distribution_version", version);
    put_str(facts, "distribution_major_version", pool_copy(version, strcspn(version, ".")));
    if (mb_streq(name, "Debian") && words_count(point) >= 2)
        put_str(facts, "distribution_minor_version", point[1]);
    put_str(facts, "os_family", family);
}

static const char *package_manager(const char *family)
{
    /* PROGRAM=NAME, or just the name. A family's own manager beats a guest from another family. */
    static const char red_hat[] = "dnf microdnf=dnf dnf5 yum";
    static const char others[] = "apt-get=apt apk opkg pacman emerge=portage xbps-install=xbps "
                                 "swupd zypper dnf yum";
    const char *candidates = mb_streq(family, "RedHat") ? red_hat
                             : mb_streq(family, "Suse") ? "zypper"
                                                        : others;

    if (candidates == red_hat && path_exists("/run/ostree-booted"))
        return "atomic_container";
    for (char **program = pool_split(candidates, " "); *program; program++) {
        const char *name = probe_pair(program, "=");
        for (char **dir = pool_split("/usr/bin /bin /sbin /usr/sbin", " "); *dir; dir++) {
            const char *path = path_join(*dir, *program);
            /* dnf5 may be installed beside dnf, and is in charge only once dnf leads to it. */
            if (path_exists(path))
                return mb_ends_with(path_real(path), "/dnf5") ? "dnf5" : name ? name : *program;
        }
    }
    return "unknown";
}

void facts_lsb(json_t *facts)
{
    static const struct {
        const char *fact, *in_output, *in_file;
    } fields[] = {
        {"id", "Distributor ID", "DISTRIB_ID"},
        {"description", "Description", "DISTRIB_DESCRIPTION"},
        {"release", "Release", "DISTRIB_RELEASE"},
        {"codename", "Codename", "DISTRIB_CODENAME"},
    };
    const char *output = child_output((const char *[]){"lsb_release", "-a", NULL});
    const char *file = probe_file("/etc/lsb-release");
    json_t *lsb = object_at(facts, "lsb");

    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        const char *value = output ? probe_value(output, fields[i].in_output, ":")
                                   : probe_value(file, fields[i].in_file, "=");
        if (value)
            put_str(lsb, fields[i].fact, value);
    }
    const char *release = mb_json_get_string(lsb, "release");
    if (release)
        put_str(lsb, "major_release", pool_copy(release, strcspn(release, ".")));
}

void facts_pkg_mgr(json_t *facts)
{
    put_str(facts, "pkg_mgr", package_manager(mb_json_get_string(facts, "os_family")));
}

static const char *service_manager(const char *distribution)
{
    const char *first = probe_file("/proc/1/comm");

    if (mb_streq(first, "procd"))
        return "openwrt_init";
    if (mb_streq(first, "runit-init") || mb_streq(first, "openrc-init"))
        return pool_copy(first, strcspn(first, "-"));
    /* "init" could be any of them, and a shell is a container's. */
    if (first && *first && !mb_streq(first, "init") && !mb_ends_with(first, "sh"))
        return first;
    if (mb_streq(distribution, "OpenWrt"))
        return "openwrt_init";
    if (path_exists("/run/systemd/system") && child_find_tool("systemctl"))
        return "systemd";
    if (path_exists("/sbin/openrc"))
        return "openrc";
    if (mb_streq(mb_basename(path_real("/sbin/init")), "systemd") && child_find_tool("systemctl"))
        return "systemd";
    return path_exists("/etc/init.d") ? "sysvinit" : "service";
}

void facts_service_mgr(json_t *facts)
{
    put_str(facts, "service_mgr", service_manager(mb_json_get_string(facts, "distribution")));
}
