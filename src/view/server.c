#include "view/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <zlib.h>

#include "base/affixes.h"
#include "view/script.h"

enum {
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 30,
    MOST_ADDRESS_BYTES = 8192,
    /* Cookies that other servers on this host have set come along, and must fit. */
    HEADER_MEMORY = 64 * 1024,
    LEAST_COMPRESSED = 1024
};

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *const media_types[][2] = {{".html", "text/html; charset=utf-8"},
                                             {".css", "text/css; charset=utf-8"},
                                             {".js", "text/javascript; charset=utf-8"},
                                             {".svg", "image/svg+xml"}};

/* A request whose head has passed the guards. */
struct exchange {
    struct buffer body;
    bool too_large;
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* A page from elsewhere can have its own name resolve to this machine, but cannot hide that name.
 * Any port will do, since a tunnel may have another at its far end. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !port[0] ||
               (port[0] == ':' && port[1] && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

/* What follows "/TOKEN", or NULL. It takes as long whichever characters are wrong. */
static const char *after_token(const struct server *server, const char *path)
{
    size_t length = sizeof server->token - 1;
    if (path[0] != '/' || strnlen(path + 1, length) < length)
        return NULL;
    volatile int differences = 0;
    for (size_t i = 0; i < length; i++)
        differences |= path[1 + i] ^ server->token[i];
    const char *rest = path + 1 + length;
    return differences || (rest[0] && rest[0] != '/') ? NULL : rest;
}

static struct answer body_is_too_large(void)
{
    struct error error;
    error_set(&error, "a request may hold at most %s", units_size(MOST_BODY_BYTES).text);
    return answer_failure(HTTP_TOO_LARGE, error.message);
}

/* The status is HTTP_OK if the request may go on. */
static struct answer guard(const struct server *server, struct MHD_Connection *connection,
                           const char *path, const char *method)
{
    const char *length = header(connection, "Content-Length");
    if (!is_loopback(header(connection, "Host")))
        return answer_failure(HTTP_FORBIDDEN,
                              "this server answers only as 127.0.0.1 or localhost");
    if (!after_token(server, path))
        return answer_failure(HTTP_FORBIDDEN,
                              "the token is missing or wrong; open the whole address that "
                              "'ranktrace view' printed");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0 && strcmp(method, "POST") != 0)
        return answer_failure(HTTP_WRONG_METHOD, "this server takes only GET, HEAD and POST");
    if (length && strtoull(length, NULL, 10) > MOST_BODY_BYTES)
        return body_is_too_large();
    return (struct answer){.status = HTTP_OK};
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    struct buffer *text = context;
    (void)kind;
    buffer_print(text, "%s=%s&", name, value ? value : "");
    return MHD_YES;
}

static struct answer asset_answer(const char *name)
{
    const struct asset *asset = asset_find(name[0] ? name : "index.html");
    if (!asset)
        return answer_failure(HTTP_NOT_FOUND, "the page has no such part");
    struct answer answer = {.status = HTTP_OK};
    for (size_t i = 0; i < COUNT_OF(media_types); i++)
        if (text_ends_with(asset->name, media_types[i][0]))
            answer.type = media_types[i][1];
    struct error error;
    if (!text_ends_with(asset->name, ".js")) {
        buffer_put(&answer.body, asset->text, strlen(asset->text));
    } else if (!script_join(&answer.body, asset, &error)) {
        buffer_free(&answer.body);
        return answer_failure(HTTP_FAILED, error.message);
    }
    return answer;
}

/* `name` is what follows "/TOKEN/". `body` is NULL unless the request is a POST. */
static struct answer answer_to(struct server *server, struct MHD_Connection *connection,
                               const char *name, const struct buffer *body)
{
    const char api[] = "api/";
    struct buffer text = {0};
    buffer_print(&text, "%s?", name);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &text);
    struct answer answer;
    if (text.size > MOST_ADDRESS_BYTES || text.failed)
        answer = answer_failure(HTTP_TOO_LONG, "the address is too long");
    else if (text_starts_with(name, api))
        answer = viewer_ask(server->viewer, buffer_text(&text) + strlen(api), body);
    else if (body)
        answer = answer_failure(HTTP_WRONG_METHOD, "the page takes GET");
    else
        answer = asset_answer(name);
    buffer_free(&text);
    return answer;
}

static bool compress_body(struct buffer *body)
{
    struct buffer packed = {0};
    uLongf size = compressBound(body->size);
    if (compress2(buffer_must_reserve(&packed, size), &size, body->data, body->size,
                  Z_BEST_SPEED) != Z_OK) {
        buffer_free(&packed);
        return false;
    }
    packed.size = size;
    buffer_free(body);
    *body = packed;
    return true;
}

static enum MHD_Result send_answer(const struct server *server, struct MHD_Connection *connection,
                                   struct answer answer)
{
    const char *encodings = header(connection, "Accept-Encoding");
    bool compressed = server->compresses && answer.body.size >= LEAST_COMPRESSED && encodings &&
                      strstr(encodings, "deflate") && compress_body(&answer.body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer.body.size, answer.body.data, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        buffer_free(&answer.body);
        return MHD_NO;
    }
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (answer.status == HTTP_MOVED) {
        char location[sizeof server->token + 1];
        snprintf(location, sizeof location, "%s/", server->token);
        MHD_add_response_header(response, "Location", location);
    } else {
        MHD_add_response_header(response, "Content-Type", answer.type);
    }
    if (compressed)
        MHD_add_response_header(response, "Content-Encoding", "deflate");
    enum MHD_Result queued = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called for a request's head, for each part of its body, and at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *part, size_t *part_size, void **state)
{
    struct server *server = context;
    struct exchange *exchange = *state;
    (void)version;
    if (!exchange) {
        struct answer verdict = guard(server, connection, path, method);
        if (verdict.status != HTTP_OK)
            return send_answer(server, connection, verdict);
        *state = NEW(struct exchange, 1);
        return MHD_YES;
    }
    if (*part_size) {
        exchange->too_large |= exchange->body.size + *part_size > MOST_BODY_BYTES;
        if (!exchange->too_large)
            buffer_put(&exchange->body, part, *part_size);
        *part_size = 0;
        return MHD_YES;
    }
    const char *rest = after_token(server, path);
    if (exchange->too_large || exchange->body.failed)
        return send_answer(server, connection, body_is_too_large());
    /* Without its last slash, the page's relative addresses would lose the token. */
    if (!rest || !rest[0])
        return send_answer(server, connection, (struct answer){.status = HTTP_MOVED});
    return send_answer(server, connection,
                       answer_to(server, connection, rest + 1,
                                 strcmp(method, "POST") == 0 ? &exchange->body : NULL));
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    struct exchange *exchange = *state;
    (void)context, (void)connection, (void)reason;
    if (exchange)
        buffer_free(&exchange->body);
    free(exchange);
    *state = NULL;
}

bool server_listen(struct server *server, uint16_t port, struct error *error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *server = (struct server){.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (server->socket < 0 ||
        setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(server->socket, (struct sockaddr *)&address, size) != 0 ||
        listen(server->socket, MOST_CONNECTIONS) != 0 ||
        getsockname(server->socket, (struct sockaddr *)&address, &size) != 0)
        return FAIL(error, "cannot listen on port %u of 127.0.0.1: %s%s", port, strerror(errno),
                    port ? "; choose another, or leave out --port to get a free one" : "");
    server->port = ntohs(address.sin_port);
    uint8_t token[TOKEN_BYTES];
    if (getrandom(token, sizeof token, 0) != sizeof token)
        return FAIL_SYSTEM(error, "cannot draw a random token");
    for (size_t i = 0; i < sizeof token; i++)
        snprintf(server->token + 2 * i, 3, "%02x", token[i]);
    return true;
}

bool server_start(struct server *server, struct viewer *viewer, struct error *error)
{
    server->viewer = viewer;
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, on_request,
        server, MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_NOTIFY_COMPLETED, on_end,
        NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)HEADER_MEMORY, MHD_OPTION_END);
    return server->daemon || FAIL_SYSTEM(error, "cannot start the server");
}

void server_stop(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    else if (server->socket >= 0)
        close(server->socket);
}
