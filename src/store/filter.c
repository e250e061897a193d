#include "store/filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MOST_PATTERNS = 1000000 /* of each subject; every function is held against them */
};

enum subject {
    SUBJECT_FILE,
    SUBJECT_REGION,
    SUBJECTS
};

struct rule {
    const char *pattern;
    size_t literal; /* the length of its start that has no wildcard */
    bool excludes;
    bool mangled;
};

struct filter {
    struct text text;              /* holds the patterns */
    struct buffer rules[SUBJECTS]; /* of struct rule */
};

/* The first four are in the order of enum subject. */
enum keyword {
    KEYWORD_FILES_BEGIN,
    KEYWORD_REGIONS_BEGIN,
    KEYWORD_FILES_END,
    KEYWORD_REGIONS_END,
    KEYWORD_EXCLUDE,
    KEYWORD_INCLUDE,
    KEYWORD_MANGLED,
    KEYWORD_DEMANGLED,
    KEYWORDS
};

static const char *const keywords[KEYWORDS] = {
    "SCOREP_FILE_NAMES_BEGIN",
    "SCOREP_REGION_NAMES_BEGIN",
    "SCOREP_FILE_NAMES_END",
    "SCOREP_REGION_NAMES_END",
    "EXCLUDE",
    "INCLUDE",
    "MANGLED",
    "DEMANGLED",
};

struct parser {
    struct filter *filter;
    enum subject block; /* SUBJECTS between blocks */
    unsigned block_line;
    bool has_action;
    struct rule rule; /* what the next pattern gets */
};

static bool refuse_stray(const char *token, const char *problem, struct error *error)
{
    const char *nearest = text_nearest(token, keywords, KEYWORDS);
    if (strcmp(token, nearest) != 0 && 4 * (size_t)text_distance(token, nearest) < strlen(nearest))
        return FAIL(error, "'%s' is not a keyword; did you mean %s?", token, nearest);
    return FAIL(error, "'%s' %s", token, problem);
}

static bool add_pattern(struct parser *parser, const char *pattern, struct error *error)
{
    struct buffer *rules = &parser->filter->rules[parser->block];
    if (rules->size == MOST_PATTERNS * sizeof parser->rule)
        return FAIL(error, "there are more than the limit of %s patterns; use wildcards",
                    units_count(MOST_PATTERNS).text);
    parser->rule.pattern = pattern;
    parser->rule.literal = strcspn(pattern, "*?[\\");
    buffer_put(rules, &parser->rule, sizeof parser->rule);
    return !rules->failed || FAIL(error, "out of memory");
}

static bool take_token(struct parser *parser, const char *token, struct error *error)
{
    enum keyword keyword = 0;
    while (keyword < KEYWORDS && strcmp(token, keywords[keyword]) != 0)
        keyword++;
    if (parser->block == SUBJECTS) {
        *parser = (struct parser){.filter = parser->filter,
                                  .block = (enum subject)keyword,
                                  .block_line = parser->filter->text.line};
        return keyword <= KEYWORD_REGIONS_BEGIN ||
               refuse_stray(token,
                            "stands outside any block; open one with "
                            "SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN",
                            error);
    }
    enum keyword end = KEYWORD_FILES_END + parser->block;
    bool names_form = keyword == KEYWORD_MANGLED || keyword == KEYWORD_DEMANGLED;
    if (keyword == end) {
        parser->block = SUBJECTS;
    } else if (keyword <= KEYWORD_REGIONS_END) {
        return FAIL(error, "%s stands inside the block of line %u, which needs its %s first",
                    token, parser->block_line, keywords[end]);
    } else if (keyword == KEYWORD_EXCLUDE || keyword == KEYWORD_INCLUDE) {
        parser->has_action = true;
        parser->rule = (struct rule){.excludes = keyword == KEYWORD_EXCLUDE};
    } else if (names_form && parser->block == SUBJECT_FILE) {
        return FAIL(error, "%s is for the names of regions, and this block has file names", token);
    } else if (!parser->has_action) {
        return refuse_stray(token, "needs an EXCLUDE or INCLUDE before it", error);
    } else if (names_form) {
        parser->rule.mangled = keyword == KEYWORD_MANGLED;
    } else {
        return add_pattern(parser, token, error);
    }
    return true;
}

/* Backslashes stay in the tokens, for fnmatch. */
static bool take_line(struct parser *parser, char *at, struct error *error)
{
    for (bool more = true; more; at++) {
        char *token = at;
        for (; *at && !strchr(" \t#", *at); at++)
            if (*at == '\\' && !*++at)
                return FAIL(error, "it ends in a backslash; rules go on in the next line without");
        more = *at && *at != '#';
        *at = 0;
        /* Text that was pasted from a web page has them, and they look like blanks. */
        if (strstr(token, NO_BREAK_SPACE))
            return FAIL(error,
                        "'%s' has a no-break space (U+00A0); write a blank, or ? to match it",
                        token);
        if (*token && !take_token(parser, token, error))
            return false;
    }
    return true;
}

/* Takes over the text. */
static struct filter *filter_of(struct text *text, struct error *error)
{
    struct filter *filter = calloc(1, sizeof *filter);
    if (!filter) {
        text_free(text);
        error_set(error, "out of memory");
        return NULL;
    }
    filter->text = *text;
    struct parser parser = {.filter = filter, .block = SUBJECTS};
    for (char *line; (line = text_line(&filter->text));)
        if (!take_line(&parser, line, error)) {
            error_prefix(error, "line %u", filter->text.line);
            filter_free(filter);
            return NULL;
        }
    return filter;
}

struct filter *filter_parse(const void *data, size_t size, struct error *error)
{
    struct text text;
    return text_copy(&text, data, size, error) ? filter_of(&text, error) : NULL;
}

struct filter *filter_load(const char *path, struct error *error)
{
    struct text text;
    if (!text_load(&text, path, LARGEST_FILTER, error))
        return NULL;
    struct filter *filter = filter_of(&text, error);
    if (!filter)
        error_prefix(error, "cannot use the filter %s", path);
    return filter;
}

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    for (enum subject subject = 0; subject < SUBJECTS; subject++)
        buffer_free(&filter->rules[subject]);
    text_free(&filter->text);
    free(filter);
}

/* What one region or file is called. `plain` ends with NULL. */
struct names {
    const char *mangled;
    const char *plain[4];
};

static bool rule_matches(const struct rule *rule, const char *name)
{
    if (strncmp(rule->pattern, name, rule->literal) != 0)
        return false;
    const char *rest = rule->pattern + rule->literal;
    return *rest ? fnmatch(rule->pattern, name, 0) == 0 : !name[rule->literal];
}

static bool last_match_excludes(const struct buffer *list, const struct names *names)
{
    const struct rule *rules = (const void *)list->data;
    for (size_t i = list->size / sizeof *rules; i--;) {
        bool matches = rules[i].mangled && rule_matches(&rules[i], names->mangled);
        for (size_t j = 0; !rules[i].mangled && !matches && names->plain[j]; j++)
            matches = rule_matches(&rules[i], names->plain[j]);
        if (matches)
            return rules[i].excludes;
    }
    return false;
}

/* Drops "dir/..", "." and doubled slashes, by the text alone. */
static const char *tidy_path(char tidy[PATH_MAX], const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return path;
    size_t root = path[0] == '/';
    size_t length = root;
    size_t removable = 0;
    tidy[0] = '/';
    for (size_t step; *path; path += step + (path[step] == '/')) {
        step = strcspn(path, "/");
        bool up = step == 2 && path[0] == '.' && path[1] == '.';
        if (up && removable) {
            removable--;
            while (length > root && tidy[--length] != '/')
                continue;
        } else if (step && !(step == 1 && path[0] == '.')) {
            if (length > root)
                tidy[length++] = '/';
            memcpy(tidy + length, path, step);
            length += step;
            removable += !up;
        }
    }
    tidy[length] = 0;
    return tidy;
}

/* Score-P shows a Fortran procedure by its bare name or by the linker's, depending on how it was
 * instrumented, and filter files have both. */
static void add_fortran_names(struct names *names, char bare[NAME_MAX])
{
    const char *mangled = names->mangled;
    const char *gnu = strstr(mangled, "_MOD_");
    const char *intel = strstr(mangled, "_mp_");
    const char *start = gnu ? gnu + strlen("_MOD_") : intel ? intel + strlen("_mp_") : mangled;
    size_t length = strlen(start);
    bool suffixed = !gnu && length > 1 && start[length - 1] == '_';
    if (text_starts_with(mangled, "_Z") || !(gnu || suffixed) || length >= NAME_MAX)
        return;
    memcpy(bare, start, length - suffixed);
    bare[length - suffixed] = 0;
    names->plain[1] = mangled;
    names->plain[2] = bare;
}

bool filter_excludes(const struct filter *filter, const char *name, const char *mangled,
                     const char *file)
{
    if (file && file[0] && filter_needs_files(filter)) {
        char tidy[PATH_MAX];
        if (last_match_excludes(&filter->rules[SUBJECT_FILE],
                                &(struct names){"", {tidy_path(tidy, file)}}))
            return true;
    }
    struct names names = {mangled && mangled[0] ? mangled : name, {name}};
    char bare[NAME_MAX];
    if (strcmp(names.mangled, name) != 0)
        add_fortran_names(&names, bare);
    return last_match_excludes(&filter->rules[SUBJECT_REGION], &names);
}

bool filter_needs_files(const struct filter *filter)
{
    return filter->rules[SUBJECT_FILE].size > 0;
}
