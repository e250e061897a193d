#include "keeper/binary.h"

#include <fcntl.h>
#include <unistd.h>

bool binary_open(struct binary *binary, const char *path)
{
    elf_version(EV_CURRENT);
    binary->file = open(path, O_RDONLY | O_CLOEXEC);
    if (binary->file < 0)
        return false;
    binary->elf = elf_begin(binary->file, ELF_C_READ_MMAP, NULL);
    if (binary->elf && elf_kind(binary->elf) == ELF_K_ELF)
        return true;
    binary_close(binary);
    return false;
}

void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    close(binary->file);
}

bool binary_has_symbol(const struct binary *binary, symbol_test *test)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        GElf_Sym symbol;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
            if (name && test(name, &symbol))
                return true;
        }
    }
    return false;
}
