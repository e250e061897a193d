/* Brings the user to the address that `view` serves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the command runs under ssh. */
bool browser_is_remote(void);

/* Prints the `ssh -L` line that makes `port` of this machine the same port of the user's. */
void browser_print_tunnel(uint16_t port);

/* Starts $BROWSER or xdg-open, if there is a display. It does not wait, and may well fail. */
void browser_open(const char *url);

/* Removes the file that browser_open left for the browser. */
void browser_clean_up(void);
