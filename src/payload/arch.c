#include "payload/arch.h"

#include "base/text.h"

#include <elf.h>
#include <fnmatch.h>

static const struct arch {
    const char *name;
    const char *machines; /* a pattern for what else uname may say */
    const char *plainer;
    unsigned elf_machine;
    unsigned elf_machine_32; /* a 32-bit CPU whose programs it may run as well */
    bool big_endian;
} arches[] = {
    {"x86_64", "amd64", .elf_machine = EM_X86_64, .elf_machine_32 = EM_386},
    {"i686", "i[3-6]86", .elf_machine = EM_386},
    {"aarch64", "arm64", .elf_machine = EM_AARCH64, .elf_machine_32 = EM_ARM},
    {"armv7", "armv[78]*l", .plainer = "armv6", .elf_machine = EM_ARM},
    {"armv6", "armv6*l", .plainer = "armv5", .elf_machine = EM_ARM},
    {"armv5", "armv5*l", .elf_machine = EM_ARM},
    {"mips", .elf_machine = EM_MIPS, .big_endian = true},
    {"mipsel", .elf_machine = EM_MIPS},
    {"riscv64", .elf_machine = EM_RISCV},
    {"ppc64le", .elf_machine = EM_PPC64},
    {"s390x", .elf_machine = EM_S390, .big_endian = true},
};

static const struct arch *find(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(arches); i++)
        if (mb_streq(arches[i].name, name))
            return &arches[i];
    return NULL;
}

const char *mb_arch_named(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(arches); i++)
        if (mb_streq(arches[i].name, name) ||
            (arches[i].machines && fnmatch(arches[i].machines, name, 0) == 0))
            return arches[i].name;
    return name;
}

const char *mb_arch_of_host(const char *machine, bool big_endian)
{
    if (mb_after(machine, "mips"))
        return big_endian ? "mips" : "mipsel";
    return mb_arch_named(machine);
}

bool mb_arch_is_known(const char *name)
{
    return find(name);
}

const char *mb_arch_plainer(const char *arch)
{
    const struct arch *known = find(arch);

    return known ? known->plainer : NULL;
}

const char *mb_arch_misfit(const char *arch, const char *program, size_t len)
{
    const struct arch *host = find(arch);

    if (!host || len < sizeof(Elf32_Ehdr) || memcmp(program, ELFMAG, SELFMAG) != 0)
        return NULL;
    const unsigned char *field = (const unsigned char *)program + offsetof(Elf32_Ehdr, e_machine);
    bool big_endian = program[EI_DATA] == ELFDATA2MSB;
    unsigned machine = (unsigned)field[!big_endian] << 8 | field[big_endian];

    if (big_endian == host->big_endian &&
        (machine == host->elf_machine || (machine && machine == host->elf_machine_32)))
        return NULL;
    for (size_t i = 0; i < MB_COUNT(arches); i++)
        if (arches[i].elf_machine == machine && arches[i].big_endian == big_endian)
            return machine == EM_ARM ? "32-bit ARM" : arches[i].name;
    return "another CPU";
}
