/* The inside of a server: intake.c checks and files what workers send, and turns.c does what has then become possible.
 * One thread does both, so a worker never sees half of an update. */
#pragma once

#include "servers/holding.h"
#include "team/team.h"

/* What one worker has sent of one shard. Letters are kept as they came until they are summed. */
struct tray {
    zmq_msg_t next_rows, rows; /* of a table: for the step that it asks for, and for the one that it was last given */
    zmq_msg_t gradient;
    bool has_gradient;
    float *outbox; /* for weights that cannot be lent from where they lie */
};

enum client_state {
    CLIENT_ABSENT,
    CLIENT_IDLE,
    CLIENT_COMPUTING, /* it has the weights of `step` */
    CLIENT_PUSHED,    /* and has sent all its gradients */
    CLIENT_MEASURED,  /* and owes the factor that clips them */
};

struct client {
    enum client_state state;
    struct route route;
    int64_t step;
    struct wire_head request; /* that waits for its answer, or WIRE_NOTHING */
    struct wire_head push;
    struct tray *trays; /* by the shards' places */
};

struct server {
    struct arena *arena;
    struct team *team;
    const struct model *model;
    struct device *device;
    struct sockets *sockets;
    void *port, *gate;
    struct client *clients; /* by rank */
    struct holding *holding;
    int stocked;           /* the shards' parts that the chief has filled */
    struct client *summed; /* the first of those whose gradients the holding has now, or NULL */
    int64_t updates;       /* since step 0 */
    bool finished;

    struct {
        int64_t updates, staleness, bytes_in, bytes_out; /* the bytes are those of steps */
    } tally;
};

/* With no device or port yet. */
struct server *server_new(struct team *team, const struct model *model);
void server_free(struct server *server);
DEFINE_AUTO(server)

/* ERR_INTERNAL, and nothing has changed, if a worker breaks the rules of wire.h. A stranger is ignored. */
MUST_USE struct err *intake_letter(struct server *server, const struct route *from, struct letter *letter);

/* Once the chief has described the tensors. ERR_INVALID if they need more memory than there is. */
MUST_USE struct err *server_hold(struct server *server, const struct shards_tensor *tensors, size_t count);

/* A worker's gradients are all here; and the factor that clips them. */
MUST_USE struct err *turns_pushed(struct server *server, struct client *client);
MUST_USE struct err *turns_scaled(struct server *server, struct client *client, float scale);
/* Answers each request that need wait no longer. */
void turns_answer(struct server *server);

/* The rows that `client` was last given. */
static inline struct picked server_picked(const struct server *server, struct client *client, int place)
{
    const struct shard *shard = &server->holding->items[place].shard;
    zmq_msg_t *rows = &client->trays[place].rows;
    if (!shard->is_table)
        return (struct picked){ NULL, shard->rows };
    return (struct picked){ zmq_msg_data(rows), (int64_t)(zmq_msg_size(rows) / sizeof(wire_row)) };
}

static inline bool server_is_stocked(const struct server *server)
{
    return server->holding && server->stocked == server->holding->count * server->holding->parts;
}
