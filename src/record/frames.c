/* Reads .eh_frame as the Linux Standard Base and DWARF's call frame information define it. */
#include "record/frames.h"

#include <dwarf.h>
#include <link.h>

#include "base/bytes.h"
#include "record/modules.h"

enum {
#if defined(__x86_64__)
    REGISTER_BASE = 6,
    REGISTER_STACK = 7,
#else
    REGISTER_BASE = 29,
    REGISTER_STACK = 31,
#endif
    OPERAND_MASK = 0x3f, /* of the three instructions that hold their operand */
    MOST_REMEMBERED = 8
};

/* A row of the table, as far as we follow it. */
struct row {
    uint64_t anchor_register;
    struct frame_rule rule;
    bool anchor_stored;
    bool anchor_unknown;
    bool base_beside; /* the register is stored where it points */
    bool base_unknown;
};

struct program {
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    uint64_t distance; /* in bytes of code, still to go to the address in question */
    bool arrived;
    struct row row;
    struct row first;
    struct row remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static uint64_t take_fixed(struct scanner *in, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = scanner_take(in, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static int64_t take_signed(struct scanner *in)
{
    const uint8_t *start = in->at;
    uint64_t value = scanner_varint(in);
    size_t bits = 7 * (size_t)(in->at - start);
    return (int64_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits
                                                              : value);
}

/* A number in one of the DW_EH_PE formats, without whatever it is relative to. */
static uint64_t take_encoded(struct scanner *in, uint64_t encoding)
{
    unsigned format = encoding & 7;
    if (format == DW_EH_PE_uleb128)
        return scanner_varint(in);
    return take_fixed(in, format == DW_EH_PE_udata2 ? 2 : format == DW_EH_PE_udata4 ? 4 : 8);
}

static struct scanner take_block(struct scanner *in)
{
    uint64_t size = scanner_varint(in);
    return scanner_over(scanner_take(in, size), size);
}

/* `at` is in units, or 0 for a register that is not stored. */
static void set_register(struct program *program, uint64_t number, int64_t at, bool known)
{
    struct row *row = &program->row;
    int32_t place = (int32_t)(at * program->data_unit);
    if (number == program->return_register)
        row->rule.return_at = place;
    if (number == REGISTER_BASE) {
        row->rule.base_at = place;
        row->base_unknown = !known;
        row->base_beside = false;
    }
}

static void restore_register(struct program *program, uint64_t number)
{
    const struct frame_rule *first = &program->first.rule;
    int32_t place = number == REGISTER_BASE ? first->base_at : first->return_at;
    set_register(program, number, place / program->data_unit, true);
}

static void set_anchor(struct row *row, uint64_t number, int64_t distance)
{
    row->anchor_register = number;
    row->rule.distance = (int32_t)distance;
    row->anchor_stored = row->anchor_unknown = false;
}

static void advance(struct program *program, uint64_t units)
{
    program->arrived = units * program->code_unit > program->distance;
    program->distance -= units * program->code_unit;
}

/* Compilers write expressions only for functions that realign their stack, and only these two. */
static void take_expression(struct program *program, bool for_anchor, struct scanner *in)
{
    uint64_t number = for_anchor ? 0 : scanner_varint(in);
    struct scanner expression = take_block(in);
    bool from_base = take_fixed(&expression, 1) == DW_OP_breg0 + REGISTER_BASE;
    int64_t distance = take_signed(&expression);
    if (for_anchor) {
        set_anchor(&program->row, REGISTER_BASE, distance);
        program->row.anchor_stored = true;
        program->row.anchor_unknown =
            !from_base || take_fixed(&expression, 1) != DW_OP_deref || scanner_left(&expression);
        return;
    }
    bool beside = from_base && !distance && !scanner_left(&expression);
    set_register(program, number, 0, beside);
    program->row.base_beside |= beside && number == REGISTER_BASE;
}

static bool follow_register_rule(struct program *program, uint64_t code, struct scanner *in)
{
    uint64_t number = scanner_varint(in);
    if (code == DW_CFA_offset_extended)
        set_register(program, number, (int64_t)scanner_varint(in), true);
    else if (code == DW_CFA_offset_extended_sf)
        set_register(program, number, take_signed(in), true);
    else if (code == DW_CFA_restore_extended)
        restore_register(program, number);
    else if (code == DW_CFA_same_value || code == DW_CFA_undefined)
        set_register(program, number, 0, code == DW_CFA_same_value);
    else if (code == DW_CFA_register && scanner_varint(in) != number)
        set_register(program, number, 0, false);
    else if (code == DW_CFA_def_cfa)
        set_anchor(&program->row, number, (int64_t)scanner_varint(in));
    else if (code == DW_CFA_def_cfa_sf)
        set_anchor(&program->row, number, take_signed(in) * program->data_unit);
    else if (code == DW_CFA_def_cfa_register)
        set_anchor(&program->row, number, program->row.rule.distance);
    else
        return code == DW_CFA_GNU_args_size;
    return true;
}

/* False at an instruction that we do not know. */
static bool follow(struct program *program, struct scanner *in)
{
    uint64_t code = take_fixed(in, 1);
    uint64_t packed = code & ~(uint64_t)OPERAND_MASK;
    if (packed == DW_CFA_advance_loc)
        advance(program, code & OPERAND_MASK);
    else if (packed == DW_CFA_offset)
        set_register(program, code & OPERAND_MASK, (int64_t)scanner_varint(in), true);
    else if (packed == DW_CFA_restore)
        restore_register(program, code & OPERAND_MASK);
    else if (code >= DW_CFA_advance_loc1 && code <= DW_CFA_advance_loc4)
        advance(program, take_fixed(in, (size_t)1 << (code - DW_CFA_advance_loc1)));
    else if (code == DW_CFA_def_cfa_offset)
        program->row.rule.distance = (int32_t)scanner_varint(in);
    else if (code == DW_CFA_def_cfa_offset_sf)
        program->row.rule.distance = (int32_t)(take_signed(in) * program->data_unit);
    else if (code == DW_CFA_def_cfa_expression || code == DW_CFA_expression)
        take_expression(program, code == DW_CFA_def_cfa_expression, in);
    else if (code == DW_CFA_remember_state && program->remembered_count < MOST_REMEMBERED)
        program->remembered[program->remembered_count++] = program->row;
    else if (code == DW_CFA_restore_state && program->remembered_count)
        program->row = program->remembered[--program->remembered_count];
    else if (code != DW_CFA_nop && code != DW_CFA_AARCH64_negate_ra_state)
        return follow_register_rule(program, code, in);
    return true;
}

static bool run(struct program *program, struct scanner *in)
{
    while (scanner_left(in) && !program->arrived)
        if (!follow(program, in))
            return false;
    return !in->failed;
}

static struct scanner entry_at(const uint8_t *start)
{
    uint32_t size;
    memcpy(&size, start, sizeof size);
    return scanner_over(start + sizeof size, size == UINT32_MAX ? 0 : size);
}

/* Runs the entry that several functions share, and skips the head of the function's own. */
static bool begin(struct program *program, struct scanner *own)
{
    const uint8_t *link = own->at;
    uint64_t back = take_fixed(own, 4);
    if (!back)
        return false;
    struct scanner common = entry_at(link - back);
    take_fixed(&common, 4);
    uint64_t version = take_fixed(&common, 1);
    const char *letters = scanner_string(&common);
    program->code_unit = scanner_varint(&common);
    program->data_unit = take_signed(&common);
    program->return_register = version == 1 ? take_fixed(&common, 1) : scanner_varint(&common);
    if (letters[0] != 'z' || !program->data_unit)
        return false;
    struct scanner extras = take_block(&common);
    uint64_t encoding = DW_EH_PE_absptr;
    for (letters++; *letters == 'P' || *letters == 'L' || *letters == 'R'; letters++) {
        uint64_t given = take_fixed(&extras, 1);
        if (*letters == 'P')
            take_encoded(&extras, given);
        encoding = *letters == 'R' ? given : encoding;
    }
    take_encoded(own, encoding);
    uint64_t code_size = take_encoded(own, encoding);
    take_block(own);
    return program->distance < code_size && run(program, &common);
}

struct search {
    uintptr_t address;
    struct frame_rule rule;
};

static void run_entry(struct search *search, uintptr_t function, const uint8_t *entry)
{
    struct program program = {.distance = search->address - function};
    struct scanner own = entry_at(entry);
    if (!begin(&program, &own))
        return;
    program.first = program.row;
    const struct row *row = &program.row;
    if (!run(&program, &own) || row->anchor_unknown || row->base_unknown || !row->rule.return_at ||
        row->anchor_stored != row->base_beside)
        return;
    search->rule = row->rule;
    search->rule.anchor = row->anchor_stored                       ? ANCHOR_STORED
                          : row->anchor_register == REGISTER_STACK ? ANCHOR_STACK
                          : row->anchor_register == REGISTER_BASE  ? ANCHOR_BASE
                                                                   : ANCHOR_NONE;
}

/* Every linker writes the index in this one form. */
static void search_index(struct search *search, const uint8_t *index, size_t size)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct index {
        uint8_t form[4];
        int32_t entries_at;
        uint32_t count;
        struct {
            int32_t function;
            int32_t entry;
        } items[];
    } *table = (const void *)index;
    if (size < sizeof *table || memcmp(table->form, usual, sizeof usual) != 0)
        return;
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)(index + table->items[middle].function) <= search->address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        run_entry(search, (uintptr_t)(index + table->items[low - 1].function),
                  index + table->items[low - 1].entry);
}

static int search_module(struct dl_phdr_info *info, size_t size, void *opaque)
{
    (void)size;
    struct search *search = opaque;
    bool inside = module_span_at(info, search->address).end != 0;
    const ElfW(Phdr) *index = inside ? module_segment(info, PT_GNU_EH_FRAME) : NULL;
    if (index) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        search_index(search, (const uint8_t *)(info->dlpi_addr + index->p_vaddr), index->p_memsz);
    return inside;
}

struct frame_rule frame_rule_find(uintptr_t return_address)
{
    /* The call is the instruction before, and may be the last of its function. */
    struct search search = {.address = return_address - 1};
    dl_iterate_phdr(search_module, &search);
    return search.rule;
}
