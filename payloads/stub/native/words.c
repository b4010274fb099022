#include "native/words.h"

#include "base/text.h"
#include "native/pool.h"

size_t words_count(char *const *words)
{
    size_t count = 0;

    while (words[count])
        count++;
    return count;
}

bool words_have(char *const *words, const char *word)
{
    return mb_one_of(word, (const char *const *)words);
}

const char *words_join(char *const *words, const char *separator)
{
    struct mb_buf joined = {0};

    for (char *const *word = words; *word; word++)
        mb_buf_printf(&joined, "%s%s", word == words ? "" : separator, *word);
    return pool_string(&joined);
}
