/* The `hostvars` variable: what each host's variables come to outside any play or task. */
#ifndef MB_INVENTORY_HOSTVARS_H
#define MB_INVENTORY_HOSTVARS_H

#include "inventory/inventory.h"
#include "template/scope.h"

/* The caller fills this in, and keeps it for as long as the scopes that use it. */
struct mb_hostvars {
    struct mb_inventory *inventory;
    struct mb_templar *templar;
    /* Adds the layers that lie above the inventory's: facts, extra variables. May be NULL. */
    void (*fill)(void *context, struct mb_host *host, struct mb_scope *scope);
    void *context;
};

/* Gives `scope` the variable. */
void mb_hostvars_push(struct mb_hostvars *hostvars, struct mb_scope *scope);

#endif
