/* Interfaces, their addresses, and the default routes, all as the kernel lists them. Not through
 * getifaddrs(): musl's never returns under a qemu-user of the other byte order. */
#include "native/facts/facts.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <sys/ioctl.h>

/* Each interface is a fact of its own. They are kept under this key until the end, since one may
 * be called "interfaces" or "kernel", and must not replace the fact of that name. */
#define BY_INTERFACE "by interface"

static const char *address_text(int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN] = "";

    inet_ntop(family, bytes, text, sizeof text);
    return pool_copy(text, sizeof text);
}

static void put_ipv4(json_t *object, const char *key, in_addr_t address)
{
    put_str(object, key, address ? address_text(AF_INET, &address) : "");
}

static const char *ipv6_text(const char *hex)
{
    uint8_t bytes[16] = {0};

    for (size_t i = 0; i < sizeof bytes && 2 * i < strlen(hex); i++)
        bytes[i] = (uint8_t)strtoul(pool_copy(hex + 2 * i, 2), NULL, 16);
    return address_text(AF_INET6, bytes);
}

/* The kernel's answer about an interface or one of its addresses; zeros if it has none. */
static struct ifreq ask(int fd, int question, struct ifreq about)
{
    return ioctl(fd, question, &about) < 0 ? (struct ifreq){0} : about;
}

static const char *with_underscores(const char *name, const char *in_place_of)
{
    char *copy = pool_format("%s", name);

    for (char *at = copy; (at = strpbrk(at, in_place_of));)
        *at = '_';
    return copy;
}

/* A fact's name cannot hold "-" or ":", as an interface's can. */
static json_t *interface_facts(json_t *facts, const char *name)
{
    return object_at(object_at(facts, BY_INTERFACE), with_underscores(name, "-:"));
}

static const char *link_file(const char *device, const char *name)
{
    return probe_file("/sys/class/net/%s/%s", device, name);
}

static const char *link_type(const char *device, unsigned hardware)
{
    if (link_file(device, "bridge/bridge_id"))
        return "bridge";
    if (link_file(device, "bonding/mode"))
        return "bonding";
    return hardware == ARPHRD_ETHER        ? "ether"
           : hardware == ARPHRD_LOOPBACK   ? "loopback"
           : hardware == ARPHRD_INFINIBAND ? "infiniband"
           : hardware == ARPHRD_PPP        ? "ppp"
           : hardware == ARPHRD_NONE       ? "tunnel"
                                           : "unknown";
}

static void add_bridge(json_t *interface, const char *device)
{
    json_t *ports = array_at(interface, "interfaces");

    for (char **port = path_list(pool_format("/sys/class/net/%s/brif", device)); *port; port++)
        append(ports, mb_json_string(*port));
    put_str(interface, "id", link_file(device, "bridge/bridge_id"));
    put_bool(interface, "stp", mb_streq(link_file(device, "bridge/stp_state"), "1"));
}

static void add_link(json_t *facts, int fd, const char *device)
{
    struct ifreq about = {0};

    memcpy(about.ifr_name, device, strnlen(device, IFNAMSIZ - 1));
    int mtu = ask(fd, SIOCGIFMTU, about).ifr_mtu, flags = ask(fd, SIOCGIFFLAGS, about).ifr_flags;
    if (!mtu || json_object_get(interface_facts(facts, device), "device"))
        return;
    struct sockaddr hardware = ask(fd, SIOCGIFHWADDR, about).ifr_hwaddr;
    const uint8_t *mac = (const uint8_t *)hardware.sa_data;
    const char *type = link_type(device, hardware.sa_family);
    const char *state = link_file(device, "operstate"), *speed = link_file(device, "speed");
    json_t *interface = interface_facts(facts, device);
    append(array_at(facts, "interfaces"), mb_json_string(device));
    put_str(interface, "device", device);
    if (hardware.sa_family == ARPHRD_ETHER)
        put_str(interface, "macaddress",
                pool_format("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3], mac[4],
                            mac[5]));
    put_int(interface, "mtu", mtu);
    put_bool(interface, "active", state ? !mb_streq(state, "down") : flags & IFF_UP);
    put_str(interface, "type", type);
    if (mb_streq(type, "bridge"))
        add_bridge(interface, device);
    if (speed)
        put_int(interface, "speed", probe_number(speed));
    put_bool(interface, "promisc", flags & IFF_PROMISC);
}

static in_addr_t ipv4_of(struct ifreq answer)
{
    struct sockaddr_in address;

    memcpy(&address, &answer.ifr_addr, sizeof address);
    return address.sin_addr.s_addr;
}

static void add_ipv4(json_t *facts, int fd, struct ifreq entry)
{
    in_addr_t own = ipv4_of(entry), mask = ipv4_of(ask(fd, SIOCGIFNETMASK, entry));
    json_t *interface = interface_facts(facts, entry.ifr_name), *address = json_object();

    /* A label such as "eth0:1" counts as an interface. */
    if (strchr(entry.ifr_name, ':') && !json_object_size(interface))
        append(array_at(facts, "interfaces"),
               mb_json_string(with_underscores(entry.ifr_name, ":")));
    put_ipv4(address, "address", own);
    put_ipv4(address, "broadcast", ipv4_of(ask(fd, SIOCGIFBRDADDR, entry)));
    put_ipv4(address, "netmask", mask);
    put_ipv4(address, "network", own & mask);
    put_str(address, "prefix", pool_format("%d", __builtin_popcount(mask)));
    if (json_object_get(interface, "ipv4"))
        append(array_at(interface, "ipv4_secondaries"), address);
    else
        put(interface, "ipv4", address);
    if (ntohl(own) >> 24 != IN_LOOPBACKNET)
        append(array_at(facts, "all_ipv4_addresses"), mb_json_string(address_text(AF_INET, &own)));
}

static void add_all_ipv4(json_t *facts, int fd)
{
    struct ifconf list = {0};

    for (size_t room = 4 * MB_KIB; !list.ifc_req; room *= 4) {
        list = (struct ifconf){.ifc_len = (int)room, .ifc_req = pool_adopt(calloc(1, room))};
        if (ioctl(fd, SIOCGIFCONF, &list) < 0)
            return;
        if ((size_t)list.ifc_len + sizeof(struct ifreq) > room)
            list.ifc_req = NULL;
    }
    for (size_t i = 0; i < (size_t)list.ifc_len / sizeof(struct ifreq); i++) {
        const char *label = list.ifc_req[i].ifr_name;
        /* Without /sys, this is how an interface comes to light. "eth0:1" is on eth0. */
        add_link(facts, fd, pool_copy(label, strcspn(label, ":")));
        add_ipv4(facts, fd, list.ifc_req[i]);
    }
}

static void add_all_ipv6(json_t *facts)
{
    enum {
        ADDRESS,
        PREFIX = 2,
        SCOPE,
        DEVICE = 5,
        FIELDS
    };
    static const char *const scopes[][2] = {
        {"00", "global"}, {"40", "site"}, {"20", "link"}, {"10", "host"}};
    char **lines = probe_lines("/proc/net/if_inet6");

    for (size_t i = 0; i < MB_COUNT(scopes); i++) {
        for (char **line = lines; *line; line++) {
            char **fields = pool_split(*line, " ");
            if (words_count(fields) < FIELDS || !mb_streq(fields[SCOPE], scopes[i][0]))
                continue;
            const char *text = ipv6_text(fields[ADDRESS]);
            json_t *address = json_object();
            append(array_at(interface_facts(facts, fields[DEVICE]), "ipv6"), address);
            put_str(address, "address", text);
            put_str(address, "prefix", pool_format("%lu", strtoul(fields[PREFIX], NULL, 16)));
            put_str(address, "scope", scopes[i][1]);
            if (!mb_streq(text, "::1"))
                append(array_at(facts, "all_ipv6_addresses"), mb_json_string(text));
        }
    }
}

/* Where a kernel's table of routes keeps each field, counting from 0. */
struct route_table {
    const char *path, *fact;
    int family;
    size_t device, gateway, flags, metric, mask;
};

static const struct route_table route_tables[] = {
    {"/proc/net/route", "default_ipv4", AF_INET, 0, 2, 3, 6, 7},
    {"/proc/net/ipv6_route", "default_ipv6", AF_INET6, 9, 4, 8, 5, 1},
};

static bool is_zero(const char *digits)
{
    return !digits[strspn(digits, "0")];
}

/* The fields of the default route with the lowest metric, or NULL. */
static char **default_route(const struct route_table *table)
{
    char **best = NULL;

    for (char **line = probe_lines(table->path); *line; line++) {
        char **route = pool_split(*line, " \t");
        if (words_count(route) < 10 || !is_zero(route[table->mask]) ||
            (strtoul(route[table->flags], NULL, 16) & (RTF_UP | RTF_REJECT)) != RTF_UP)
            continue;
        /* Decimal digits read as hex keep their order. */
        if (!best ||
            strtoull(route[table->metric], NULL, 16) < strtoull(best[table->metric], NULL, 16))
            best = route;
    }
    return best;
}

/* An IPv4 gateway is written as a number in the host's byte order, an IPv6 one byte by byte. */
static const char *gateway_text(int family, const char *hex)
{
    in_addr_t ipv4 = (in_addr_t)strtoul(hex, NULL, 16);

    return family == AF_INET ? address_text(AF_INET, &ipv4) : ipv6_text(hex);
}

static void copy_members(json_t *to, const json_t *from, const char *keys)
{
    for (char **key = pool_split(keys, " "); *key; key++)
        if (json_object_get(from, *key))
            put(to, *key, json_incref(json_object_get(from, *key)));
}

static void add_default(json_t *facts, const struct route_table *table)
{
    json_t *summary = object_at(facts, table->fact);
    char **route = default_route(table);

    if (!route)
        return;
    const json_t *interface = interface_facts(facts, route[table->device]);
    if (!is_zero(route[table->gateway]))
        put_str(summary, "gateway", gateway_text(table->family, route[table->gateway]));
    put_str(summary, "interface", route[table->device]);
    /* IPv6 addresses are listed widest scope first. */
    copy_members(summary,
                 table->family == AF_INET ? json_object_get(interface, "ipv4")
                                          : json_array_get(json_object_get(interface, "ipv6"), 0),
                 "address broadcast netmask network prefix scope");
    copy_members(summary, interface, "macaddress mtu type");
    if (table->family == AF_INET)
        put_str(summary, "alias", route[table->device]);
}

void facts_network(json_t *facts)
{
    mb_auto_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0); /* only for ioctl() */

    if (fd < 0) {
        module_warn("cannot list the network interfaces: %s", strerror(errno));
        return;
    }
    json_auto_t *interfaces = json_incref(object_at(facts, BY_INTERFACE));
    array_at(facts, "interfaces");
    array_at(facts, "all_ipv4_addresses");
    array_at(facts, "all_ipv6_addresses");
    for (char **device = path_list("/sys/class/net"); *device; device++)
        add_link(facts, fd, *device);
    add_all_ipv4(facts, fd);
    add_all_ipv6(facts);
    for (size_t i = 0; i < MB_COUNT(route_tables); i++)
        add_default(facts, &route_tables[i]);
    json_object_del(facts, BY_INTERFACE);
    if (json_object_update_missing(facts, interfaces) < 0)
        pool_exhausted();
}
