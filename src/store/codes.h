/* The column of codes is a row of records, each starting with a byte: twice its code, plus one if
 * it takes the next interval. Codes below these are the kinds of events. See docs/format.md. */
#pragma once

enum code {
    CODE_LONG_WAIT = 32, /* adds the high half of the next interval */
    CODE_FOLDED_LEAVE,   /* a LEAVE whose count is not 1 */
    CODE_TOTAL,          /* the running total of the next record's series */
    CODE_CARRY,          /* at the start of a block: a receive that is pending */
    CODE_REOPEN          /* after those: a region that is open */
};

enum {
    MAX_REGION_DEPTH = 1024
};
