#include "support/support.h"

#include "job/card.h"

Test(card, a_type_selects_by_whole_words_in_any_spelling)
{
    static const char *const names[] = {
        "Tesla K80",
        "Tesla P100-PCIE-16GB",
        "Tesla V100-SXM2-16GB",
        "Tesla V100S-PCIE-32GB",
        "NVIDIA A10",
        "NVIDIA A10G",
        "NVIDIA A100-SXM4-40GB",
        "NVIDIA A100 80GB PCIe",
        "NVIDIA H100 80GB HBM3",
        "NVIDIA GeForce RTX 4090",
    };
    static const char *const cases[][2] = {
        /* the type, and the places of the names that it selects */
        { "nvidia-TeslaK80", "0" },
        { "nvidia-TeslaP100", "1" },
        { "nvidia-TeslaV100", "2" },
        { "nvidia-tesla-v100", "2" },
        { "A10", "4" },
        { "a100", "67" },
        { "nvidia-TeslaA100", "67" },
        { "A100-80GB", "7" },
        { "A100_40gb", "6" },
        { "H100", "8" },
        { "NVIDIA H100 80GB HBM3", "8" },
        { "RTX4090", "9" },
        { "Tesla", "0123" },
        { "100", "" },
        { "H10", "" },
        { "H1000", "" },
        { "A100 H100", "" },
        { "-", "" },
        { "é", "" },
        { NULL, "0123456789" },
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        char selected[COUNT(names) + 1] = "";
        for (size_t n = 0; n < COUNT(names); n++)
            if (card_is_of_type(&(struct card){ .name = names[n] }, cases[c][0]))
                selected[strlen(selected)] = (char)('0' + n);
        cr_assert_str_eq(selected, cases[c][1], "case %zu selects '%s'", c, selected);
    }
}

/* As the database holds it: later releases must go on reading this. */
Test(card, a_stored_list_is_read_whole)
{
    static const char stored[] =
        "[{\"index\":3,\"uuid\":\"GPU-1\",\"name\":\"Tesla T4\",\"memory_bytes\":16106127360}]";
    AUTO(arena) arena = arena_new();
    json_auto_t *json = NULL;
    CHECK_OK(json_parse(stored, strlen(stored), &json));
    json_auto_t *again = cards_to_json(cards_from_json(arena, json));
    cr_assert_str_eq(json_print(arena, again), stored);
}
