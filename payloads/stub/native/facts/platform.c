/* The kernel, the host's names, and whatever machine or container it runs in. */
#include "native/facts/facts.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The words of the first line of /etc/hosts that holds `word`. */
static char **hosts_entry(const char *word)
{
    for (char **line = probe_lines("/etc/hosts"); *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        char **words = strstr(*line, word) ? pool_split(*line, " \t") : NULL;
        if (words && words_have(words, word) && words[1])
            return words;
    }
    return NULL;
}

/* From the name to its address and back, as a resolver would, but by /etc/hosts alone. */
static const char *qualified_name(const char *nodename)
{
    char **entry = hosts_entry(nodename);

    if (!entry || !(entry = hosts_entry(entry[0])))
        return nodename;
    for (char **name = entry + 1; *name; name++)
        if (strchr(*name, '.'))
            return *name;
    return entry[1];
}

/* The shell stands for the system's programs, which this static one need not resemble. */
static bool userspace_is_64_bit(void)
{
    mb_auto_fd int fd = open("/bin/sh", O_RDONLY | O_CLOEXEC);
    char head[5];

    if (fd < 0 || read(fd, head, sizeof head) != sizeof head || memcmp(head, "\177ELF", 4) != 0)
        return sizeof(void *) == 8;
    return head[4] == 2;
}

void facts_platform(json_t *facts)
{
    struct utsname system;

    if (uname(&system) < 0)
        module_fail_errno("cannot identify the kernel");
    const char *fqdn = qualified_name(system.nodename), *dot = strchr(fqdn, '.');
    const char *machine_id = probe_file("/var/lib/dbus/machine-id");
    bool wide = userspace_is_64_bit();
    bool is_i386 = system.machine[0] == 'i' && mb_ends_with(system.machine, "86");
    put_str(facts, "system", system.sysname);
    put_str(facts, "kernel", system.release);
    put_str(facts, "kernel_version", system.version);
    put_str(facts, "machine", system.machine);
    put_str(facts, "fqdn", fqdn);
    put_str(facts, "hostname", pool_copy(system.nodename, strcspn(system.nodename, ".")));
    put_str(facts, "nodename", system.nodename);
    put_str(facts, "domain", dot ? dot + 1 : "");
    put_str(facts, "userspace_bits", wide ? "64" : "32");
    put_str(facts, "architecture", is_i386 ? "i386" : system.machine);
    if (is_i386 || mb_streq(system.machine, "x86_64"))
        put_str(facts, "userspace_architecture", wide ? "x86_64" : "i386");
    const char *python_version = facts_python_version();
    if (python_version)
        put_str(facts, "python_version", python_version);
    if (!machine_id || !*machine_id)
        machine_id = probe_file("/etc/machine-id");
    if (machine_id && *machine_id)
        put_str(facts, "machine_id", machine_id);
}

static const char *container_type(void)
{
    const char *declared = probe_file("/run/systemd/container");

    if (declared && *declared)
        return declared;
    return path_exists("/run/.containerenv") ? "podman"
           : path_exists("/.dockerenv")      ? "docker"
                                             : NULL;
}

static const char *hypervisor_type(void)
{
    /* What the firmware calls the machine or its maker, and what Ansible calls that. */
    static const char *const signs[][2] = {
        {"KVM", "kvm"},
        {"QEMU", "kvm"},
        {"Bochs", "kvm"},
        {"Amazon EC2", "kvm"},
        {"Google", "kvm"},
        {"DigitalOcean", "kvm"},
        {"Hetzner", "kvm"},
        {"VMware", "VMware"},
        {"VirtualBox", "virtualbox"},
        {"Virtual Machine", "VirtualPC"},
        {"OpenStack", "openstack"},
        {"Parallels", "parallels"},
        {"Xen", "xen"},
    };
    const char *names[] = {probe_file("/sys/class/dmi/id/product_name"),
                           probe_file("/sys/class/dmi/id/sys_vendor")};

    for (size_t i = 0; i < MB_COUNT(names); i++)
        for (size_t j = 0; names[i] && j < MB_COUNT(signs); j++)
            if (mb_after(names[i], signs[j][0]))
                return signs[j][1];
    return NULL;
}

void facts_virtual(json_t *facts)
{
    const char *container = container_type(), *hypervisor = hypervisor_type();
    const char *type = container ? container : hypervisor;
    json_t *guest = array_at(facts, "virtualization_tech_guest");
    json_t *host = array_at(facts, "virtualization_tech_host");
    bool hosts_kvm = probe_value(probe_file("/proc/modules"), "kvm", " ");

    if (container) {
        append(guest, mb_json_string("container"));
        append(guest, mb_json_string(container));
    }
    if (hypervisor)
        append(guest, mb_json_string(hypervisor));
    if (hosts_kvm)
        append(host, mb_json_string("kvm"));
    put_str(facts, "virtualization_type", type ? type : hosts_kvm ? "kvm" : "NA");
    put_str(facts, "virtualization_role", type ? "guest" : hosts_kvm ? "host" : "NA");
}
