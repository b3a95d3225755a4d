#include "servers/server.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "capacity/capacity.h"
#include "servers/servers.h"
#include "train/devices.h"

/* Synchronous workers are all given weights that stay as they are until each has answered. */
static bool needs_outbox(const struct server *server, const struct shard *shard)
{
    return shard->is_table || !server->team->cluster->sync_replicas;
}

/* What a table needs for each worker depends on the batch, and is left out. */
static int64_t bytes_needed(const struct server *server)
{
    const struct holding *holding = server->holding;
    int64_t floats = 0;
    for (int i = 0; i < holding->count; i++) {
        const struct shard *shard = &holding->items[i].shard;
        floats += shard->is_table ? 0 : shard_floats(shard) * (1 + needs_outbox(server, shard));
    }
    return (int64_t)session_bytes(holding->session) + server->team->workers * floats * (int64_t)sizeof(float);
}

static struct tray *new_trays(const struct server *server)
{
    struct tray *trays = ARENA_NEW(server->arena, struct tray, server->holding->count);
    for (int i = 0; i < server->holding->count; i++) {
        const struct shard *shard = &server->holding->items[i].shard;
        zmq_msg_init(&trays[i].next_rows);
        zmq_msg_init(&trays[i].rows);
        zmq_msg_init(&trays[i].gradient);
        trays[i].outbox = needs_outbox(server, shard) ? ARENA_NEW(server->arena, float, shard_floats(shard)) : NULL;
    }
    return trays;
}

static struct err *check_memory(struct arena *arena, int64_t needed)
{
    int64_t available = capacity_memory_bytes();
    if (needed <= available)
        return NULL;
    return err_new(ERR_INVALID,
                   "this server's share of the model needs at least %s of memory, but it may use only %s; add "
                   "servers, or give them more memory",
                   text_from_bytes(arena, needed), text_from_bytes(arena, available));
}

/* The memory is checked roughly first, since even the plan of an absurd model would take too much. */
struct err *server_hold(struct server *server, const struct shards_tensor *tensors, size_t count)
{
    const struct team *team = server->team;
    int servers = team->size - team->workers;
    int64_t own = 0, all = 0;
    for (size_t i = 0; i < count; i++)
        all += (int64_t)tensors[i].rows * tensors[i].width;
    TRY(check_memory(server->arena, all / servers * (int64_t)sizeof(float)));
    struct shards shards = shards_plan(server->arena, tensors, count, servers);
    TRY(holding_new(server->model, server->device, &shards, team->self - team->workers, &server->holding));
    TRY(check_memory(server->arena, bytes_needed(server)));
    TRY(holding_reserve(server->holding));
    for (int rank = 0; rank < team->workers; rank++)
        server->clients[rank].trays = new_trays(server);
    for (int i = 0; i < server->holding->count; i++)
        own += shard_floats(&server->holding->items[i].shard);
    printf("keeping %" PRId64 " of %" PRId64 " parameters, in %s\n", own, all,
           text_from_bytes(server->arena, bytes_needed(server)));
    return NULL;
}

struct server *server_new(struct team *team, const struct model *model)
{
    struct arena *arena = arena_new();
    struct server *server = ARENA_NEW(arena, struct server, 1);
    *server = (struct server){
        .arena = arena,
        .team = team,
        .model = model,
        .sockets = wire_sockets(team),
        .clients = ARENA_NEW(arena, struct client, team->workers),
    };
    return server;
}

/* The sockets go first, since they may still be sending what the rest has lent. */
void server_free(struct server *server)
{
    for (int rank = 0; rank < server->team->workers; rank++)
        for (int i = 0; server->clients[rank].trays && i < server->holding->count; i++) {
            struct tray *tray = &server->clients[rank].trays[i];
            zmq_msg_close(&tray->next_rows);
            zmq_msg_close(&tray->rows);
            zmq_msg_close(&tray->gradient);
        }
    sockets_free(server->sockets);
    holding_cleanup(&server->holding);
    device_cleanup(&server->device);
    arena_free(server->arena);
}

static struct err *serve(struct server *server)
{
    AUTO_LETTER letter = letter_new();
    zmq_pollitem_t items[] = { { server->port, .events = ZMQ_POLLIN }, { server->gate, .events = ZMQ_POLLIN } };
    while (!server->finished) {
        zmq_poll(items, COUNT(items), -1);
        if (items[1].revents)
            sockets_admit(server->sockets);
        for (struct route from; !server->finished && wire_take(server->port, &from, &letter);)
            TRY(intake_letter(server, &from, &letter));
    }
    return NULL;
}

struct err *servers_serve(struct team *team, const struct model *model)
{
    AUTO(server) server = server_new(team, model);
    TRY(devices_open_cpu(&server->device));
    TRY(sockets_listen(server->sockets, team->cluster->self, &server->port, &server->gate));
    TRY(serve(server));
    sockets_set(server->port, ZMQ_LINGER, -1);
    printf("applied %" PRId64 " updates; the steps brought %" PRId64 " bytes and took %" PRId64
           "; the greatest staleness was %" PRId64 "\n",
           server->tally.updates, server->tally.bytes_in, server->tally.bytes_out, server->tally.staleness);
    return NULL;
}
