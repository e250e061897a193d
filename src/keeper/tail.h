/* The tail file holds copies of a node's journals, as blocks, for readers on other machines and
 * for the case that the node dies. It has two halves that are overwritten in turn: one is always
 * whole, and a disk that has filled up since the start does not stop it. */
#pragma once

#include "keeper/keeper.h"

/* All zero is a tail that is not yet written. */
struct tail {
    uint64_t half_size;
    unsigned turn;
};

/* Copies the journals, and pushes them and the node's other files to the disk. */
bool tail_write(struct tail *tail, struct keeper *keeper);

void tail_remove(const struct keeper *keeper);
