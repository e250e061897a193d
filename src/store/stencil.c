#include "store/stencil.h"

static bool find_series(struct stencil *stencil, struct encoder *encoder,
                        const struct event *event)
{
    enum request_kind kind = event->kind == EVENT_SEND   ? REQUEST_SEND
                             : event->kind == EVENT_RECV ? REQUEST_RECV
                                                         : REQUEST_COLLECTIVE;
    stencil->series =
        series_find(&encoder->series, series_key(kind, event->comm, event->peer, event->tag));
    stencil->tag_hash = event_tag_hash(event->tag);
    /* The first of a series in each block is preceded by its total. */
    return stencil->series && stencil->series->noted_in == encoder->epoch;
}

bool stencil_make(struct stencil *stencil, struct encoder *encoder, uint32_t site,
                  const struct event *event)
{
    stencil->series = NULL;
    if (event->kind != EVENT_SEND_DONE && event->kind != EVENT_RECV_POST &&
        !find_series(stencil, encoder, event))
        return false;
    /* Four numbers of 32 bits, and three bytes. */
    _Static_assert(sizeof stencil->codes >= 4 * 5 + 3, "the longest codes fit");
    const unsigned address = FIELD_OPERATION | FIELD_COMM | FIELD_PEER | FIELD_TAG;
    uint8_t *code = stencil->codes;
    *code = 2 * EVENT_ENTER + 1;
    code = varint_put(code + 1, site);
    *code = (uint8_t)(2 * event->kind + !event_is_at_entry(event->kind));
    code = encoder_put_fields(encoder, code + 1, event_fields(event->kind) & address, event);
    stencil->length = (uint32_t)(code - stencil->codes);
    return true;
}

struct enter_stencil enter_stencil_make(uint32_t site)
{
    uint8_t codes[1 + VARINT_MAX_BYTES] = {2 * EVENT_ENTER + 1};
    struct enter_stencil stencil = {.length = (uint32_t)(varint_put(codes + 1, site) - codes)};
    memcpy(stencil.codes, codes, sizeof stencil.codes);
    return stencil;
}
