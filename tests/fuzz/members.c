/* What a cluster's members send each other. The first byte picks who listens, and how it trains. Each message then has
 * a byte for its sender and one for its length. */
#include "fuzz.h"

#include "cluster/describe.h"
#include "device/host.h"
#include "servers/server.h"
#include "team/watch.h"

enum { TENSOR_FLOATS_MAX = 4096 }; /* a lawful model may fill the machine's memory */

struct message {
    struct route from;
    const char *bytes;
    size_t count;
};

static bool next_message(struct input *input, struct message *message)
{
    if (input->count < 2)
        return false;
    message->from = (struct route){ { fuzz_choose(input, 4) } };
    size_t length = fuzz_choose(input, 256);
    message->bytes = input->bytes;
    message->count = MIN(length, input->count);
    *input = (struct input){ input->bytes + message->count, "", input->count - message->count };
    return true;
}

static struct cluster *cluster_of(struct arena *arena, const char *job_name, int index)
{
    struct cluster *cluster = ARENA_NEW(arena, struct cluster, 1);
    *cluster = (struct cluster){ .gpus = 1, .key = "", .max_staleness = 1, .silence_seconds = 1 };
    struct cluster_words words = { NULL, "p:1", "a:1,b:1", job_name, index };
    FUZZ_CHECK(fuzz_accepts(cluster_describe(arena, &words, cluster)));
    return cluster;
}

/* A pair of sockets stands for the network. No thread runs, and nobody reads what the watch passes on. */
static void try_watch(struct arena *arena, struct input input, bool is_chief)
{
    static void *near, *far;
    static struct sockets *sockets;
    if (!sockets)
        FUZZ_CHECK(fuzz_accepts(sockets_pair(sockets = sockets_new("", 0, 1), &near, &far)));
    struct watch watch = { .ops = is_chief ? &watch_of_chief : &watch_of_member,
                           .arena = arena,
                           .team.cluster = cluster_of(arena, "worker", !is_chief),
                           .stop = &(sig_atomic_t){ 0 },
                           .sockets = sockets,
                           .socket = near };
    *ARENA_PUSH(arena, watch.seats, watch.n_seats) = (struct seat){ .hello = watch_hello(watch.team.cluster) };
    for (struct message message; !watch.over && next_message(&input, &message);) {
        if (is_chief)
            zmq_send(far, &message.from, sizeof message.from, ZMQ_SNDMORE);
        zmq_send(far, message.bytes, message.count, 0);
        zmq_poll(&(zmq_pollitem_t){ near, .events = ZMQ_POLLIN }, 1, -1);
        watch.ops->listen(&watch, false);
        FUZZ_CHECK(!watch.met || watch.team.members[watch.team.self].task == watch.team.cluster->self);
    }
    while (zmq_poll(&(zmq_pollitem_t){ far, .events = ZMQ_POLLIN }, 1, 0) > 0)
        zmq_recv(far, NULL, 0, 0);
}

static bool is_too_large(const struct wire_head *head, const char *body, size_t count)
{
    struct shards_tensor tensor;
    for (size_t at = 0; head->kind == WIRE_TENSORS && at + sizeof tensor <= count; at += sizeof tensor) {
        memcpy(&tensor, body + at, sizeof tensor);
        int64_t floats = (int64_t)tensor.rows * tensor.width;
        if (floats > TENSOR_FLOATS_MAX && floats <= MODEL_TENSOR_MAX)
            return true;
    }
    return false;
}

/* A server stops at a letter that it refuses. This one goes on, since a refusal is to change nothing. */
static void try_server(struct arena *arena, struct input input, bool synchronous, bool clips)
{
    static const char text[] = "{data: {format: idx, train: {images: a, labels: b}}, layers: [dense: 2],"
                               " loss: cross_entropy, optimizer: adam, batch_size: 1, epochs: 1}";
    const struct yml *root;
    struct model model = { 0 };
    FUZZ_CHECK(fuzz_accepts(yml_parse(arena, "model.yml", text, strlen(text), &root)));
    FUZZ_CHECK(fuzz_accepts(model_read(arena, root, &model)));
    model.clip_norm = clips;
    struct cluster *cluster = cluster_of(arena, "ps", 0);
    cluster->sync_replicas = synchronous;
    struct watch watch = { .arena = arena, .team.cluster = cluster };
    watch_number_members(&watch, (uint8_t[]){ 1, 1, 1 });

    AUTO(server) server = server_new(&watch.team, &model);
    server->device = host_reference_device();
    for (struct message message; !server->finished && next_message(&input, &message);) {
        struct wire_head head = { 0 };
        size_t head_bytes = MIN(sizeof head, message.count), bytes = message.count - head_bytes;
        memcpy(&head, message.bytes, head_bytes);
        if (is_too_large(&head, message.bytes + head_bytes, bytes))
            continue;
        AUTO_LETTER letter = { .head = head };
        zmq_msg_init_size(&letter.body, bytes);
        memcpy(zmq_msg_data(&letter.body), message.bytes + head_bytes, bytes);
        AUTO(err) err = intake_letter(server, &message.from, &letter);
        FUZZ_CHECK(!err || strstr(err->message, "malformed or out of turn"));
    }
}

void fuzz(struct arena *arena, struct input input)
{
    unsigned choice = fuzz_choose(&input, 6);
    if (choice < 4)
        try_server(arena, input, choice & 1, choice & 2);
    else
        try_watch(arena, input, choice == 4);
}
