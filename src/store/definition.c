#include "store/definition.h"

#include <string.h>

/* A letter for each member of a type's struct, in order: n for a number, s for a string, and N
 * for a number that older traces lack, which is then 0. */
static const char *const layouts[DEFINITION_TYPES] = {
    [DEFINE_RUN] = "snnnnN",
    [DEFINE_PROCESS] = "snnnnn",
    [DEFINE_RANK] = "nn",
    [DEFINE_REGION] = "nsssnnnn",
    [DEFINE_MODULE] = "nss",
    [DEFINE_SITE] = "nnnnn",
    [DEFINE_SYMBOL] = "snssn",
    [DEFINE_COMM] = "nnnnnnnnnns",
    [DEFINE_TOPOLOGY] = "ns",
    [DEFINE_DIMENSION] = "nnns",
    [DEFINE_PROPERTY] = "nss",
    [DEFINE_PROPERTY_SET] = "n",
    [DEFINE_NOTE] = "s",
    [DEFINE_THREAD] = "nns",
    [DEFINE_PLACE] = "ns",
    [DEFINE_CALLER] = "nnnnn",
    [DEFINE_INLINED] = "snssn",
    [DEFINE_FUNCTION] = "nnnnn",
    [DEFINE_FUNCTION_NAME] = "snsssnn",
    [DEFINE_COUNTER] = "nssn",
};

union member {
    int64_t number;
    const char *string;
};

_Static_assert(sizeof(const char *) == sizeof(int64_t), "members are walked in steps of one size");

enum {
    MEMBERS_AT = offsetof(struct definition, run)
};

static size_t varint_bytes(uint64_t value)
{
    uint8_t bytes[VARINT_MAX_BYTES];
    return (size_t)(varint_put(bytes, value) - bytes);
}

void definition_write(struct buffer *out, const struct definition *definition)
{
    const char *layout = layouts[definition->type];
    union member members[sizeof *definition / sizeof(union member)];
    memcpy(members, (const char *)definition + MEMBERS_AT, sizeof *definition - MEMBERS_AT);
    size_t size = 0;
    for (size_t i = 0; layout[i]; i++) {
        if (layout[i] == 's' && !members[i].string)
            members[i].string = "";
        size += layout[i] == 's' ? strlen(members[i].string) + 1
                                 : varint_bytes(zigzag(members[i].number));
    }
    buffer_put_varint(out, definition->type);
    buffer_put_varint(out, size);
    for (size_t i = 0; layout[i]; i++) {
        if (layout[i] == 's')
            buffer_put_string(out, members[i].string);
        else
            buffer_put_signed(out, members[i].number);
    }
}

bool definition_read(struct scanner *in, struct definition *definition)
{
    return definition_find(in, UINT32_MAX, definition);
}

_Static_assert(DEFINITION_TYPES <= 32, "a set of types is one word");

bool definition_find(struct scanner *in, uint32_t types, struct definition *definition)
{
    while (scanner_left(in)) {
        uint64_t type = scanner_varint(in);
        uint64_t size = scanner_varint(in);
        if (type < DEFINITION_TYPES && !(types >> type & 1) && size <= scanner_left(in)) {
            in->at += size;
            continue;
        }
        struct scanner record = scanner_over(scanner_take(in, size), size);
        if (in->failed || type >= DEFINITION_TYPES || !layouts[type])
            continue;
        *definition = (struct definition){.type = (enum definition_type)type};
        char *place = (char *)definition + MEMBERS_AT;
        for (const char *letter = layouts[type]; *letter; letter++) {
            union member member;
            if (*letter == 's')
                member.string = scanner_string(&record);
            else
                member.number =
                    *letter == 'n' || scanner_left(&record) ? scanner_signed(&record) : 0;
            memcpy(place, &member, sizeof member);
            place += sizeof member;
        }
        in->failed = record.failed;
        return !in->failed;
    }
    return false;
}
