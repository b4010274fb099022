#include "transport/ssh_config/account.h"

#include <pwd.h>
#include <unistd.h>

int mb_ssh_account_init(struct mb_ssh_account *account, struct mb_error *err)
{
    char strings[16 * MB_KIB];
    struct passwd storage, *entry = NULL;
    const char *home = getenv("HOME"), *name = getenv("USER");

    (void)getpwuid_r(getuid(), &storage, strings, sizeof strings, &entry);
    if (!home || !*home)
        home = entry ? entry->pw_dir : "/";
    account->name = strdup(entry ? entry->pw_name : name ? name : "");
    account->home = strdup(home);
    account->home_is_moved = entry && !mb_streq(home, entry->pw_dir);
    if (account->name && account->home)
        return 0;
    mb_ssh_account_free(account);
    return mb_fail_memory(err);
}

void mb_ssh_account_free(struct mb_ssh_account *account)
{
    free(mb_take(&account->name));
    free(mb_take(&account->home));
}
