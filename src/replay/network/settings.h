/* Settings are the keys of one network, from its config and from the command line. Failure is
 * sticky: the first refusal fills the error, and getters go on to return harmless values in range.
 * So a reader asks for many keys, and checks `failed` before it builds on them. */
#pragma once

#include "base/map.h"
#include "replay/network/config.h"
#include "replay/network/network.h"

enum setting_origin {
    FROM_FILE,
    FROM_PRESET,
    FROM_USER
};

struct setting {
    const char *key;
    const char *value;
    unsigned line;
    enum setting_origin origin;
    bool used;
};

struct settings {
    const char *source;
    bool preset;
    unsigned params_line;          /* where a missing key belongs */
    const char *const *other_keys; /* as in network_request */
    ARRAY(struct setting) list;
    struct arena strings;
    struct remarks *remarks;
    struct error *error;
    bool failed;
};

/* As a default: the key must be there. */
#define REQUIRED (-1)

/* In the unit of the key. */
#define MIN_BANDWIDTH 1e-4
#define MAX_BANDWIDTH 1e15

/* Takes the first network's keys, and warns of unknown ones. */
void settings_take_config(struct settings *settings, const struct config *config);

/* "KEY=VALUE" from the user. */
void settings_change(struct settings *settings, const char *assignment);

/* Adds a preset's value, unless the key has one. */
void settings_offer(struct settings *settings, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Warns of the user's keys that nothing has asked for. */
void settings_warn_unused(struct settings *settings);
void settings_free(struct settings *settings);

/* NULL if the key is absent. Peeking does not count as a use. */
const struct setting *settings_peek(const struct settings *settings, const char *key);
const struct setting *settings_find(struct settings *settings, const char *key);

/* Fails with the key's file and line before the text. Returns false. */
bool settings_refuse(struct settings *settings, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The same with the error's present message as the text. */
bool settings_blame(struct settings *settings, const char *key);

/* Puts the key's file and line in front of an error. */
void settings_locate(const struct settings *settings, const char *key, struct error *error);

/* With NULL for `otherwise` the key is required. */
const char *settings_text(struct settings *settings, const char *key, const char *otherwise);

double settings_real(struct settings *settings, const char *key, double otherwise, double least,
                     double most);
uint32_t settings_count(struct settings *settings, const char *key, int64_t otherwise,
                        uint32_t least, uint32_t most);

/* Bytes, with or without a unit. */
uint64_t settings_size(struct settings *settings, const char *key, uint64_t otherwise,
                       uint64_t least, uint64_t most);

/* Given in nanoseconds. */
picoseconds settings_delay(struct settings *settings, const char *key, double otherwise);

/* Picoseconds a byte, from a bandwidth given in `unit` bytes a second. */
double settings_bandwidth(struct settings *settings, const char *key, double otherwise,
                          double unit);

/* The position of the value in `choices`, which ends with NULL; 0 if the key is absent. */
unsigned settings_choice(struct settings *settings, const char *key, const char *const *choices);

/* A required list of at most `limit` whole numbers from 1 to `most`. Returns how many. */
uint32_t settings_counts(struct settings *settings, const char *key, uint32_t *counts,
                         uint32_t limit, uint32_t most);

/* Finds the file that a required key names. */
MUST_CHECK bool settings_path(struct settings *settings, const char *key, char path[PATH_MAX]);
