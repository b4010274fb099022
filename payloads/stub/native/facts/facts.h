/* The collectors behind setup. Each adds facts, without the "ansible_" prefix, to an object. They
 * read the kernel's and the system's own files, and send nothing anywhere.
 */
#ifndef MB_NATIVE_FACTS_H
#define MB_NATIVE_FACTS_H

#include "base/text.h"
#include "native/module.h"
#include "native/path.h"
#include "native/probe.h"

void facts_apparmor(json_t *facts);
void facts_date_time(json_t *facts);
void facts_distribution(json_t *facts);
void facts_dns(json_t *facts);
void facts_env(json_t *facts);
void facts_fips(json_t *facts);
void facts_hardware(json_t *facts);
void facts_local(json_t *facts);
void facts_lsb(json_t *facts);
void facts_network(json_t *facts);
void facts_pkg_mgr(json_t *facts);
void facts_platform(json_t *facts);
void facts_python(json_t *facts);
void facts_selinux(json_t *facts);
void facts_service_mgr(json_t *facts);
void facts_ssh_pub_keys(json_t *facts);
void facts_user(json_t *facts);
void facts_virtual(json_t *facts);

/* Such as "3.11.2"; NULL on a host with no Python. */
const char *facts_python_version(void);

/* A local fact's text as JSON, or else as INI: a new reference, or NULL if it is neither. */
json_t *facts_parse_local(const char *text);

#endif
