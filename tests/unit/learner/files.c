/* The part of nets.h that reads or writes a file's format. */
#include <endian.h>

#include "base/buf.h"
#include "nets.h"

struct err *parse_model(struct arena *arena, const char *text, struct model *model)
{
    const struct yml *root;
    TRY(yml_parse(arena, "model.yml", text, strlen(text), &root));
    return model_read(arena, root, model);
}

struct net net_new(struct arena *arena, const char *text, struct shape sample, bool simplify)
{
    struct model model;
    CHECK_OK(parse_model(arena, arena_printf(arena, DATA_YAML "%s", text), &model));
    struct net net = net_begin(arena, text, sample, model.batch_size, 0);
    struct model_batch batch = { &(struct model_input){ "images", net.x }, 1, 0, net.step, net.samples };
    struct value *scores;
    CHECK_OK(model_build_layers(&model, net.graph, &batch, &scores, NULL));
    CHECK_OK(model_build_loss(&model, net.graph, scores, net.y, &net.loss));
    net_finish(&net, model.optimizer.form, model.optimizer.settings, model.clip_norm, simplify);
    return net;
}

const char *write_idx(struct arena *arena, const char *name, struct shape shape, int limit)
{
    AUTO_BUF file = { 0 };
    uint64_t seed = 1;
    buf_append(&file, (uint8_t[]){ 0, 0, 8, shape.rank }, 4);
    for (int i = 0; i < shape.rank; i++)
        buf_append(&file, &(uint32_t){ htobe32(shape.dims[i]) }, 4);
    for (int64_t i = 0; i < shape_count(&shape); i++)
        buf_append(&file, &(uint8_t){ test_random(&seed) % limit }, 1);
    return test_file(arena, name, file.data, file.length);
}
