#include "base/common.h"

void mb_free_indirect(void *pointer_variable)
{
    free(mb_take(pointer_variable));
}

void *mb_take(void *pointer_variable)
{
    void *taken, *none = NULL;

    memcpy(&taken, pointer_variable, sizeof taken);
    memcpy(pointer_variable, &none, sizeof none);
    return taken;
}

bool mb_grow(void *array_variable, size_t count, size_t element_size)
{
    char *array;

    memcpy(&array, array_variable, sizeof array);
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0) {
        if (count > SIZE_MAX / 2 / element_size)
            return false;
        array = realloc(array, (count ? count * 2 : 1) * element_size);
        if (!array)
            return false;
        memcpy(array_variable, &array, sizeof array);
    }
    memset(array + count * element_size, 0, element_size);
    return true;
}
