/* Network configs: the grammar, what is refused and what is warned of, presets and real files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "networks.h"
#include "samples.h"
#include "unit.h"

#define GROUPS "LPGROUPS { G {\nrepetitions=\"8\";\nserver=\"2\";\nmodelnet_torus=\"1\"; } }\n"
#define PARAMS "PARAMS { modelnet_order=(\"torus\");\ndim_length=\"4,2\";\n" /* up to line 6 */

static struct network *from_text(const char *text, const char *settings, struct remarks *remarks,
                                 struct error *error)
{
    char *path = scratch_file("net.conf", text, strlen(text));
    struct network *network = network_try(path, 0, MODEL_DEFAULT, settings, remarks, error);
    free(path);
    return network;
}

static void assert_says(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

static void the_whole_grammar_is_read(void **state)
{
    (void)state;
    static const char text[] =
        "\xef\xbb\xbf# a comment\r\nLPGROUPS\r\n{ // another\r\n\tG { repetitions = \"8\" ;  \r\n"
        "nw-lp=\"\\063\"; /* over\r\n lines */ modelnet_torus@fast=\"1\"; };\r\n}\r\n\r\n"
        "PARAMS { modelnet_order = ( \"torus\" ) ; soft_delay@fast=\"7\"; soft_delay=\"5\";\r\n"
        "nic_delay@slow=\"9\"; dim_length=(\"4\",\r\n\"2\"); qos_bandwidth=();\r\n"
        "dot_file=\"a#\\\"\\tb\"; }";
    struct remarks remarks = {0};
    struct error error;
    struct network *network = from_text(text, "", &remarks, &error);
    assert_non_null(network);
    assert_int_equal(remarks.list.count, 0);
    assert_int_equal(network->slots, 24);
    assert_int_equal(network->mpi.soft_delay, 7000);
    assert_int_equal(network->mpi.nic_delay, 400000);
    assert_string_equal(network_graph_path(network), "a#\"\tb.dot");
    network_close(network);
}

static void bad_text_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "there is no LPGROUPS section"},
        {GROUPS, "there is no PARAMS section"},
        {"LPGROUPS { }\nPARAMS { }", "net.conf:1: no group in LPGROUPS has a network"},
        {GROUPS PARAMS, "section PARAMS, opened in line 5, has no '}'"},
        {GROUPS PARAMS "n_dims=2; }", "net.conf:7: expected a value in double quotes for n_dims"},
        {GROUPS PARAMS "n_dims=\"2\"\n\n}", "net.conf:7: expected ';' after the value of n_dims"},
        {GROUPS PARAMS "n_dims=\"2;\n}", "net.conf:7: the value of n_dims has no closing quote"},
        {GROUPS PARAMS "a=(\"1\" \"2\"); }", "net.conf:7: expected ',' or ')'"},
        {GROUPS PARAMS "/* }\n", "the comment that starts in line 7 has no */"},
        {GROUPS PARAMS "} }", "net.conf:7: expected a name, but found '}'"},
        {GROUPS PARAMS "n_dims=\"3\"; }", "net.conf:7: n_dims is 3, but dim_length has 2"},
        {GROUPS PARAMS "link_bandwidth=\"0\"; }", "net.conf:7: link_bandwidth is \"0\", but"},
        {GROUPS PARAMS "soft_delay=\"nan\"; }", "net.conf:7: soft_delay is \"nan\", but"},
        {GROUPS PARAMS "routing=\"odd\"; }", "must be one of: static, adaptive"},
        {GROUPS PARAMS "buffer_size=\"200\"; }", "net.conf:7: buffer_size must hold two chunks"},
        {GROUPS "PARAMS { modelnet_order=(\"torus\"); }",
         ":5: this network needs the key dim_length"},
        {GROUPS "PARAMS { modelnet_order=(\"simplep2p\"); }", "'simplep2p' is not supported"},
        {GROUPS "PARAMS { modelnet_order=(\"fattree\"); }", "LPGROUPS has no modelnet_fattree"},
        {GROUPS "PARAMS { modelnet_order=(\"torus\"); dim_length=\"3,3\"; }",
         "net.conf:2: repetitions is 8, but this torus needs 9"},
        {GROUPS "PARAMS { modelnet_order=(\"torus\"); dim_length=\"9999,9999,9999\"; }",
         "net.conf:5: the network would have 999700029999 nodes"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(from_text(cases[i][0], "", NULL, &error));
        assert_says(error.message, cases[i][1]);
    }
}

static void counts_that_do_not_fit_the_topology_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"fattree", "switch_count=7", "with --set switch_count=7: switch_count is 7, but must be"},
        {"fattree", "switch_count=10", "connect at most 8 leaves"},
        {"fattree", "tapering=2", "does not divide switch_radix 4"},
        {"fattree", "fattree_switch=2", "this fattree needs 3"},
        {"fattree", "vc_size=1000", "too small for one chunk"},
        {"fattree", "vc_size", "expected KEY=VALUE"},
        {"dragonfly", "num_routers=5", "must be even"},
        {"dragonfly", "modelnet_dragonfly=4", "this dragonfly needs 2"},
        {"slimfly", "generator_set_X=1", "more than two links apart"},
        {"slimfly", "routing=adaptive num_vcs=2", "needs num_vcs of 4"},
        {"dally", "num_groups=4", "inter: the link at byte 24 joins routers 3 and 16"},
        {"dally", "num_groups=6", "no link leads from group 0 to group 5"},
        {"dally", "num_global_channels=0", "gives a router 1"},
        {"dally", "intra-group-connections=inter", "160 bytes are not whole records of 12"},
        {"plus", "inter-group-connections=absent", "cannot find 'absent'"},
        {"loggp", "net_config_file=loggp", "loggp:1: 'LPGROUPS' is not a number"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct network *good = network_sample(cases[i][0], MODEL_DEFAULT, "");
        struct error error;
        assert_null(network_try(good->source, 0, MODEL_DEFAULT, cases[i][1], NULL, &error));
        assert_says(error.message, cases[i][2]);
        network_close(good);
    }
}

static void keys_without_effect_get_a_warning(void **state)
{
    (void)state;
    static const char *const expected[] = {
        ":7: unknown key 'link_bandwith' is ignored; the nearest known one is 'link_bandwidth'",
        "net.conf:8: dim_length is ignored, as line 6 has set it",
        "--set: unknown key 'Routing' is ignored; the nearest known one is 'routing'",
        "buffer_size is taken as 32.0 MiB, the limit of 262,144 chunks",
        "--set: tapering has no effect"};
    struct remarks remarks = {0};
    struct error error;
    network_close(from_text(GROUPS PARAMS "link_bandwith=\"1\";\ndim_length=\"1\"; }",
                            "Routing=static tapering=2 buffer_size=1T", &remarks, &error));
    assert_int_equal(remarks.list.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_says(remarks.list.items[i].text, expected[i]);
    remarks_free(&remarks);
}

static void a_changed_shape_keeps_the_ranks_of_a_node(void **state)
{
    (void)state;
    struct error error;
    struct network *network =
        from_text(GROUPS PARAMS "n_dims=\"2\"; }", "dim_length=3x3x3", NULL, &error);
    assert_non_null(network);
    assert_int_equal(network->slots, 27 * 2);
    network_close(network);
    network = network_sample("fattree", MODEL_DEFAULT, "switch_radix=8 tapering=3");
    assert_int_equal(network->slots, 8 * 6);
    network_close(network);
}

static void a_group_may_be_counted_router_by_router(void **state)
{
    (void)state;
    struct network *network = network_sample(
        "plus", MODEL_DEFAULT,
        "repetitions=20 server=4 modelnet_dragonfly_plus=2 modelnet_dragonfly_plus_router=1");
    assert_int_equal(network->slots, 80);
    assert_int_equal(network_node_of(network, 79), 39);
    network_close(network);
}

static void presets_hold_the_ranks_with_little_to_spare(void **state)
{
    (void)state;
    static const char *const presets[][2] = {{"ideal", ""},
                                             {"torus", ""},
                                             {"torus", "n_dims=5"},
                                             {"dragonfly", ""},
                                             {"fattree", ""},
                                             {"fattree", "tapering=2"},
                                             {"fattree", "num_levels=2 ranks_per_node=4"}};
    static const uint32_t sizes[] = {1, 2, 97, 1000, 4097};
    for (size_t i = 0; i < COUNT_OF(presets) * COUNT_OF(sizes); i++) {
        const char *const *preset = presets[i / COUNT_OF(sizes)];
        uint32_t ranks = sizes[i % COUNT_OF(sizes)];
        struct error error;
        struct network *network =
            network_try(preset[0], ranks, MODEL_DEFAULT, preset[1], NULL, &error);
        if (!network) {
            fail_msg("%s", error.message);
            return;
        }
        assert_in_range(network->slots, ranks, 2 * ranks + 150);
        network_close(network);
    }
}

static void link_bandwidth_sets_all_links_of_a_preset(void **state)
{
    (void)state;
    static const char *const presets[] = {"fattree", "dragonfly", "torus"};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        struct error error;
        struct network *network =
            network_try(presets[i], 64, MODEL_LOGGP, "link_bandwidth=50", NULL, &error);
        struct transfer transfer = {.to = 63, .bytes = 1 << 30};
        assert_near(presets[i], network_carry(network, &transfer, 1, 1, NULL),
                    (1 << 30) * (i ? GIB_NS : 1) / 50, 1e-3);
        network_close(network);
    }
}

static void the_ideal_network_takes_no_time(void **state)
{
    (void)state;
    struct error error;
    struct network *network = network_try("ideal", 2, MODEL_DEFAULT, "", NULL, &error);
    struct transfer transfer = {.to = 1, .bytes = 1 << 30, .start = 5};
    assert_near("arrival", network_carry(network, &transfer, 1, 1, NULL), 5, 1e-3);
    network_close(network);
}

/* Two leaves and one top switch, all of radix 4, with two links between each leaf and the top. */
static void write_tables(const char *last_line)
{
    static const char *const names[] = {"0x0000000100000000", "0x0000000100000001",
                                        "0x0000000200000002"};
    static const char *const ports[] = {"1244", "3312", "1144"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer text = {0};
        for (int node = 0; node < 4; node++)
            buffer_print(&text, "0x00000040%08x %c # node\r\n", node, ports[i][node]);
        buffer_print(&text, "%s", i == 2 ? last_line : "");
        char name[32];
        snprintf(name, sizeof name, "%s.lft", names[i]);
        free(scratch_file(name, text.data, text.size));
        buffer_free(&text);
    }
}

static void a_fat_tree_follows_its_forwarding_tables(void **state)
{
    (void)state;
    char *folder = scratch_path("");
    char *settings =
        memory_format("num_levels=2 switch_count=2 routing=static routing_folder=%s", folder);
    write_tables("");
    struct network *tabled = network_sample("fattree", MODEL_PACKET, settings);
    struct network *plain =
        network_sample("fattree", MODEL_PACKET, "num_levels=2 switch_count=2 routing=static");
    struct transfer both[] = {{.from = 0, .to = 2, .bytes = 1 << 20},
                              {.from = 1, .to = 3, .bytes = 1 << 20}};
    assert_near("apart", network_carry(plain, both, 2, 1, NULL), 1 << 19, 0.02);
    assert_near("on one link", network_carry(tabled, both, 2, 1, NULL), 1 << 20, 0.02);
    write_tables("0x4000000000 3");
    struct error error;
    assert_null(network_try(tabled->source, 0, MODEL_PACKET, settings, NULL, &error));
    assert_says(error.message,
                "0x0000000200000002.lft:5: port 3 is not on a shortest way to node 0");
    network_close(tabled);
    network_close(plain);
    free(settings);
    free(folder);
}

static void every_real_config_loads_and_carries_messages(void **state)
{
    (void)state;
    static const struct {
        const char *file;
        uint32_t slots; /* repetitions times server */
        size_t notes;   /* on wiring files that have moved */
    } cases[] = {{"tracer/conf/dfly.conf", 1056, 0},
                 {"tracer/conf/fattree.conf", 128, 0},
                 {"tracer/conf/hypreX_expressMesh.conf", 160, 0},
                 {"tracer/conf/torus.conf", 320, 0},
                 {"tracer/fattree-4096.conf", 4096, 0},
                 {"tracer/codes/dfdally_72.conf", 72, 2},
                 {"tracer/codes/dfp-test.conf", 80, 2},
                 {"tracer/codes/dual-plane-fattree-tapered.conf", 76032, 0},
                 {"tracer/codes/modelnet-mpi-fattree-summit-k36-n3564.conf", 3564, 0},
                 {"tracer/codes/modelnet-test-dragonfly-theta.conf", 3456, 2},
                 {"tracer/codes/modelnet-test-loggp.conf", 16, 0},
                 {"tracer/codes/sfly_3k.conf", 3042, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[PATH_MAX];
        sample_path(path, cases[i].file);
        struct remarks remarks = {0};
        struct error error;
        struct network *network = network_try(path, 0, MODEL_DEFAULT, "", &remarks, &error);
        if (!network) {
            fail_msg("%s", error.message);
            return;
        }
        assert_int_equal(network->slots, cases[i].slots);
        assert_int_equal(remarks.list.count, cases[i].notes);
        struct transfer transfers[100];
        uint64_t random = 1;
        for (uint32_t j = 0; j < COUNT_OF(transfers); j++)
            transfers[j] =
                (struct transfer){.from = j % 16,
                                  .bytes = j * 200,
                                  .to = (uint32_t)(next_random(&random) % network->slots)};
        network_carry(network, transfers, COUNT_OF(transfers), 1, NULL);
        network_close(network);
        remarks_free(&remarks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_grammar_is_read),
        cmocka_unit_test(bad_text_is_refused_with_its_line),
        cmocka_unit_test(counts_that_do_not_fit_the_topology_are_refused),
        cmocka_unit_test(keys_without_effect_get_a_warning),
        cmocka_unit_test(a_changed_shape_keeps_the_ranks_of_a_node),
        cmocka_unit_test(a_group_may_be_counted_router_by_router),
        cmocka_unit_test(presets_hold_the_ranks_with_little_to_spare),
        cmocka_unit_test(link_bandwidth_sets_all_links_of_a_preset),
        cmocka_unit_test(the_ideal_network_takes_no_time),
        cmocka_unit_test(a_fat_tree_follows_its_forwarding_tables),
        cmocka_unit_test(every_real_config_loads_and_carries_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
