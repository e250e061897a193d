#include "replay/network/keys.h"

#include "base/compiler.h"

/* clang-format off */
static const char *const block[] = {
    "repetitions", "server", "nw-lp", "modelnet_torus", "modelnet_fattree", "fattree_switch",
    "modelnet_dragonfly", "modelnet_dragonfly_router",
    "modelnet_dragonfly_custom", "modelnet_dragonfly_custom_router",
    "modelnet_dragonfly_dally", "modelnet_dragonfly_dally_router",
    "modelnet_dragonfly_plus", "modelnet_dragonfly_plus_router",
    "modelnet_slimfly", "modelnet_slimfly_router",
    "modelnet_express_mesh", "modelnet_express_mesh_router",
    "modelnet_simplenet", "modelnet_loggp",
};

static const char *const parameters[] = {
    /* Every network. */
    "modelnet_order", "ranks_per_node", "packet_size", "chunk_size", "modelnet_scheduler",
    "prio-sched-sub-sched", "nic_seq_delay", "num_injection_queues", "cn_bandwidth",
    "node_eager_limit", "node_copy_queues", "soft_delay", "nic_delay", "rdma_delay", "eager_limit",
    "node_copy_bandwidth", "copy_per_byte", "dump_topo", "dot_file",
    /* Those with routers. */
    "routing", "router_delay", "link_bandwidth", "vc_size", "cn_vc_size", "num_vcs", "credit_size",
    "credit_delay", "local_credit_delay", "global_credit_delay", "cn_credit_delay",
    "auto_credit_delay", "num_rails", "rail_select", "rail_select_limit",
    "empty_message_size",
    /* Torus and express mesh. */
    "n_dims", "dim_length", "buffer_size", "gap", "num_cn",
    /* Dragonflies. */
    "num_routers", "num_groups", "local_bandwidth", "global_bandwidth", "local_vc_size",
    "global_vc_size", "intra-group-connections", "inter-group-connections", "num_router_rows",
    "num_router_cols", "num_cns_per_router", "num_global_channels", "num_router_leaf",
    "num_router_spine", "num_global_connections", "adaptive_threshold", "minimal-bias",
    "global_k_picks", "route_scoring_metric", "cn_delay", "local_delay", "global_delay",
    /* Fat-tree. */
    "num_levels", "switch_radix", "switch_count", "tapering", "ft_type", "routing_folder",
    /* Slim fly. */
    "generator_set_X", "generator_set_X_prime", "num_terminals", "local_channels",
    "global_channels", "sf_type",
    /* No topology. */
    "net_startup_ns", "net_bw_mbps", "net_config_file",
    /* Known, and of no effect on a replay: the wiring files say it all, or all traffic is of one
     * class, or they tune another simulator. */
    "num_row_chans", "num_col_chans", "num_level_chans", "num_qos_levels", "qos_bandwidth",
    "prio-sched-num-prios", "message_size", "intra_bandwidth", "df-dally-vc", "csf_ratio",
    "pe_mem_factor", "cn_sample_file", "rt_sample_file",
};
/* clang-format on */

const struct key_list block_keys = {block, COUNT_OF(block)};
const struct key_list parameter_keys = {parameters, COUNT_OF(parameters)};
