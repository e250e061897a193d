/* A viewer answers the requests of docs/view-api.md from an index, for the server and for the
 * one-file page alike. Any number of threads may ask at once. */
#pragma once

#include "view/index/index.h"

enum {
    TILE_COLUMNS = 256,
    TILE_ROWS = 64,
    MATRIX_SIDE = 256,
    MOST_BODY_BYTES = 1 << 20
};

enum http_status {
    HTTP_OK = 200,
    HTTP_MOVED = 302,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_LONG = 414,
    HTTP_UNPROCESSABLE = 422,
    HTTP_FAILED = 500
};

struct answer {
    enum http_status status;
    const char *type; /* a media type */
    struct buffer body;
};

struct viewer {
    struct index *index;
    const char *input; /* read again for a .cfg */
    const char *cache; /* the index's file, which is removed if it proves damaged; or NULL */
    struct layers *layers;
};

/* Takes over the index. The strings must outlive the viewer. */
void viewer_init(struct viewer *viewer, struct index *index, const char *input, const char *cache);

/* `text` is a route and its decoded parameters, as in "at?lane=3&time=1000". `body` is NULL unless
 * the request is a POST. The caller frees the answer's body. */
struct answer viewer_ask(struct viewer *viewer, const char *text, const struct buffer *body);

void viewer_free(struct viewer *viewer);

struct answer answer_failure(enum http_status status, const char *sentence);

/* If it is not, `error` gets the sentence of its failure. */
MUST_CHECK bool answer_is_fine(const struct answer *answer, struct error *error);
