/* protobuf-c follows nested messages to any depth, and builds structs far larger than their bytes. It has no setting
 * for either, but gives up when its allocator does, and every message starts with an allocation. */
#include "protocols/request.h"

enum { STACK_BYTES_MAX = 256 * KIB, BYTES_AN_ALLOCATION = 32, BYTES_AN_ITEM = 32 };

struct allowance {
    struct arena *arena;
    const char *stack;
    int64_t used, limit;
    bool too_deep;
};

static void *allocate(void *context, size_t bytes)
{
    struct allowance *allowance = context;
    allowance->too_deep = (uintptr_t)allowance->stack - (uintptr_t)__builtin_frame_address(0) > STACK_BYTES_MAX;
    allowance->used += (int64_t)bytes + BYTES_AN_ALLOCATION;
    return allowance->too_deep || allowance->used > allowance->limit ? NULL : arena_alloc(allowance->arena, bytes, 1);
}

static void leave(void *context, void *memory)
{
    (void)context, (void)memory;
}

struct err *protobuf_read(struct request *request, const ProtobufCMessageDescriptor *type, void *message)
{
    const struct buf *body = &request->exchange->body;
    struct allowance allowance = { request->exchange->arena, __builtin_frame_address(0),
                                   .limit = (int64_t)request_items_max(request) * BYTES_AN_ITEM };
    ProtobufCMessage *read = *(ProtobufCMessage **)message = protobuf_c_message_unpack(
        type, &(ProtobufCAllocator){ allocate, leave, &allowance }, body->length, (const uint8_t *)buf_text(body));
    request->question.bytes += MIN(allowance.used, allowance.limit);
    if (allowance.too_deep)
        return err_new(ERR_INVALID, "the message is nested more than %d deep", ITEM_DEPTH_MAX);
    if (allowance.used > allowance.limit)
        return err_new(ERR_INVALID, "the message has too many parts; split it, or send its numbers as a tensor");
    return read ? NULL : err_new(ERR_INVALID, "the message is cut off, or is not a %s", type->name);
}

struct sink {
    ProtobufCBuffer buffer;
    struct buf *out;
};

static void append(ProtobufCBuffer *buffer, size_t count, const uint8_t *bytes)
{
    buf_append(((struct sink *)buffer)->out, bytes, count);
}

void protobuf_reply(const struct request *request, const ProtobufCMessage *message)
{
    protobuf_c_message_pack_to_buffer(message, &(&(struct sink){ { append }, &request->exchange->reply })->buffer);
}

void *protobuf_new_list(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **list = ARENA_NEW(arena, void *, count);
    char *messages = arena_alloc(arena, count, type->sizeof_message);
    for (size_t i = 0; i < count; i++)
        protobuf_c_message_init(type, list[i] = messages + i * type->sizeof_message);
    return list;
}
