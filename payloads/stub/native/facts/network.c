/* Interfaces, their addresses, and the default routes, all as the kernel lists them. */
#include "native/facts/facts.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <netpacket/packet.h>

static const char *address_text(int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN] = "";

    inet_ntop(family, bytes, text, sizeof text);
    return pool_copy(text, sizeof text);
}

static const char *prefix_of(const void *mask, size_t len)
{
    int bits = 0;

    for (size_t i = 0; i < len * 8; i++)
        bits += ((const uint8_t *)mask)[i / 8] >> i % 8 & 1;
    return pool_format("%d", bits);
}

/* A fact's name cannot hold "-" or ":", as an interface's can. */
static json_t *interface_facts(json_t *facts, const char *name)
{
    char *key = pool_format("%s", name);

    for (char *at = key; (at = strpbrk(at, "-:"));)
        *at = '_';
    return object_at(facts, key);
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

/* An interface with no hardware address, such as a tunnel, has no `link`. */
static void add_link(json_t *facts, const struct ifaddrs *entry, const struct sockaddr_ll *link)
{
    const char *device = entry->ifa_name, *state = link_file(device, "operstate");
    const char *type = link_type(device, link ? link->sll_hatype : ARPHRD_NONE);
    const char *mtu = link_file(device, "mtu"), *speed = link_file(device, "speed");
    json_t *interface = interface_facts(facts, device);
    struct mb_buf mac = {0};

    append(array_at(facts, "interfaces"), mb_json_string(device));
    put_str(interface, "device", device);
    for (size_t i = 0; link && i < link->sll_halen && i < sizeof link->sll_addr; i++)
        mb_buf_printf(&mac, "%s%02x", i ? ":" : "", link->sll_addr[i]);
    const char *address = pool_string(&mac);
    if (*address && !mb_streq(address, "00:00:00:00:00:00"))
        put_str(interface, "macaddress", address);
    if (mtu)
        put_int(interface, "mtu", probe_number(mtu));
    put_bool(interface, "active", state ? !mb_streq(state, "down") : entry->ifa_flags & IFF_UP);
    put_str(interface, "type", type);
    if (mb_streq(type, "bridge"))
        add_bridge(interface, device);
    if (speed)
        put_int(interface, "speed", probe_number(speed));
    put_bool(interface, "promisc", entry->ifa_flags & IFF_PROMISC);
}

static in_addr_t ipv4_of(const struct sockaddr *address)
{
    return address ? ((const struct sockaddr_in *)(const void *)address)->sin_addr.s_addr : 0;
}

static void add_ipv4(json_t *facts, const struct ifaddrs *entry)
{
    in_addr_t own = ipv4_of(entry->ifa_addr), mask = ipv4_of(entry->ifa_netmask);
    in_addr_t broadcast = entry->ifa_flags & IFF_BROADCAST ? ipv4_of(entry->ifa_broadaddr) : 0;
    in_addr_t network = own & mask;
    json_t *interface = interface_facts(facts, entry->ifa_name), *address = json_object();
    const char *text = address_text(AF_INET, &own);

    put_str(address, "address", text);
    put_str(address, "broadcast",
            broadcast && broadcast != own ? address_text(AF_INET, &broadcast) : "");
    put_str(address, "netmask", address_text(AF_INET, &mask));
    put_str(address, "network", address_text(AF_INET, &network));
    put_str(address, "prefix", prefix_of(&mask, sizeof mask));
    if (json_object_get(interface, "ipv4"))
        append(array_at(interface, "ipv4_secondaries"), address);
    else
        put(interface, "ipv4", address);
    if (!mb_after(text, "127."))
        append(array_at(facts, "all_ipv4_addresses"), mb_json_string(text));
}

static const struct in6_addr *ipv6_of(const struct sockaddr *address)
{
    return &((const struct sockaddr_in6 *)(const void *)address)->sin6_addr;
}

static void add_ipv6(json_t *facts, const struct ifaddrs *entry)
{
    const struct in6_addr *own = ipv6_of(entry->ifa_addr);
    const char *text = address_text(AF_INET6, own);
    json_t *address = json_object();

    append(array_at(interface_facts(facts, entry->ifa_name), "ipv6"), address);
    put_str(address, "address", text);
    put_str(address, "prefix", prefix_of(ipv6_of(entry->ifa_netmask), sizeof *own));
    put_str(address, "scope",
            IN6_IS_ADDR_LOOPBACK(own)    ? "host"
            : IN6_IS_ADDR_LINKLOCAL(own) ? "link"
            : IN6_IS_ADDR_SITELOCAL(own) ? "site"
                                         : "global");
    if (!IN6_IS_ADDR_LOOPBACK(own))
        append(array_at(facts, "all_ipv6_addresses"), mb_json_string(text));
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
        if (probe_count(route) < 10 || !is_zero(route[table->mask]) ||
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
    uint8_t ipv6[16] = {0};

    for (size_t i = 0; i < sizeof ipv6 && 2 * i < strlen(hex); i++)
        ipv6[i] = (uint8_t)strtoul(pool_copy(hex + 2 * i, 2), NULL, 16);
    return address_text(family, family == AF_INET ? (void *)&ipv4 : ipv6);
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
    /* The kernel lists IPv6 addresses widest scope first. */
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
    json_auto_t *found = json_object();
    struct ifaddrs *list;

    if (getifaddrs(&list) < 0) {
        module_warn("cannot list the network interfaces: %s", strerror(errno));
        return;
    }
    array_at(found, "interfaces");
    array_at(found, "all_ipv4_addresses");
    array_at(found, "all_ipv6_addresses");
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
        int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_PACKET;
        if (family == AF_PACKET)
            add_link(found, entry, (const void *)entry->ifa_addr);
        else if (family == AF_INET)
            add_ipv4(found, entry);
        else if (family == AF_INET6 && entry->ifa_netmask)
            add_ipv6(found, entry);
    }
    freeifaddrs(list);
    for (size_t i = 0; i < MB_COUNT(route_tables); i++)
        add_default(found, &route_tables[i]);
    /* An interface called "kernel" must not replace the fact of that name. */
    if (json_object_update_missing(facts, found) < 0)
        pool_exhausted();
}
