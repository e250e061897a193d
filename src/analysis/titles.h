/* Names the places of a breakdown for people to read. */
#pragma once

#include "analysis/breakdown.h"

/* Sets each place's title. Those that would read the same are numbered in the order of the code.
 */
void titles_assign(struct breakdown *breakdown);

/* A C++ function's name without return type, parameters, template arguments and outer scopes:
 * "Grid::swap" for "void sim::Grid<float>::swap(int) const". Other names stay as they are. */
struct site_label title_of_function(const char *name);
