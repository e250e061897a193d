/* The program that `calibrate` runs. Two of its ranks time messages, and one prints lines that
 * start with these words. Its only argument is how many seconds it may take. */
#pragma once

#define GAUGE_RANKS                                                                               \
    "gauge ranks:" /* how many there are, and 1 if the two are on different nodes */
#define GAUGE_EAGER "gauge eager:" /* the largest send that completes before it is received */
/* Bytes, then nanoseconds for each of enum gauge_measure. Sizes rise. */
#define GAUGE_SIZE "gauge size:"
#define GAUGE_END "gauge end"

enum gauge_measure {
    GAUGE_ONE_WAY,  /* half a round trip */
    GAUGE_EXCHANGE, /* both ranks send and receive at once */
    GAUGE_SEND,     /* the part of that inside MPI_Send */
    GAUGE_RECEIVE,  /* MPI_Recv of a message that was sent long before */
    GAUGE_MEASURES
};

enum {
    GAUGE_SIZES = 24
};
