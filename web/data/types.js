// The answers of docs/view-api.md, as far as the page reads them.

/** @typedef {"lane" | "rank" | "node"} Group */
/** @typedef {{first_lane: number, lanes: number}} LaneRun */

/**
 * @typedef {object} Stop
 * @property {"died" | "running" | "missing" | "exited" | "limit"} fate
 * @property {number} time_ns
 * @property {boolean} inside
 * @property {string | null} call
 * @property {string | null} site
 * @property {number} since_ns when it entered the open call, or left the last
 * @property {number} lasted_ns from then until it was last heard of
 * @property {boolean} first its rank was the first to die
 * @property {boolean} deadlocked
 * @property {number[]} waits_for
 */

/**
 * @typedef {object} Lane
 * @property {number} rank
 * @property {number} thread
 * @property {string} name
 * @property {Stop | null} stop
 */

/**
 * @typedef {object} Path
 * @property {number | null} parent
 * @property {number} region
 * @property {string} site
 * @property {string | null} function
 * @property {string | null} file
 * @property {number | null} line
 */

/** @typedef {{column_ns: number, shares: number[]} | null} Course */

/**
 * @typedef {object} RunAnswer
 * @property {string} input
 * @property {{begin_ns: number, end_ns: number, messages: boolean, tasks: boolean,
 *   critical: boolean, idle: Course, in_tasks: Course} | null} timeline
 * @property {(LaneRun & {name: string})[]} nodes
 * @property {(LaneRun & {rank: number, node: number})[]} ranks
 * @property {Lane[]} lanes
 * @property {{name: string, kind: string, idles: boolean}[]} regions
 * @property {Path[]} paths
 * @property {{key: string, title: string}[]} wait_kinds
 * @property {number} matrix_ranks
 */

/** @typedef {{parallel: number, load_balance: number, communication: number}} Efficiency */

/**
 * @typedef {object} Finding
 * @property {string} title
 * @property {string} text
 * @property {string} advice
 * @property {number} cost_s
 * @property {number} share
 * @property {number[]} ranks
 * @property {{lane: number, begin_ns: number, end_ns: number,
 *   cause_lane: number | null} | null} show
 */

/**
 * @typedef {object} Site
 * @property {string} region
 * @property {string} site
 * @property {string} kind
 * @property {number} calls
 * @property {number} time_s
 * @property {number} waiting_s
 * @property {number} mean_s
 * @property {number} max_s
 * @property {number} max_rank
 */

/** @typedef {{rank: number, useful_s: number, mpi_s: number, waiting_s: number}} RankTimes */

/**
 * @typedef {object} Report
 * @property {number} ranks
 * @property {number} nodes
 * @property {number} duration_s
 * @property {string | null} command
 * @property {boolean} complete
 * @property {boolean} running
 * @property {{from_s: number | null, to_s: number | null,
 *   ranks_left_out: number} | null} excerpt
 * @property {string[]} warnings
 * @property {Finding[]} findings
 * @property {Efficiency & {begin_s: number, end_s: number}} efficiency
 * @property {{name: string, ranks: number[], efficiency: Efficiency}[]} components
 * @property {Record<string, number>} waits_s
 * @property {{length_s: number, regions: {name: string, time_s: number}[]}} critical_path
 * @property {Site[]} sites
 * @property {{sent: number, bytes: number}} messages
 * @property {RankTimes[]} per_rank
 * @property {{useful_s: number, barrier_wait_s: number, task_wait_s: number, lock_wait_s: number,
 *   idle_threads_s: number,
 *   hybrid_efficiency: {parallel: number, mpi: number, openmp: number} | null} | null} openmp
 * @property {Tasks | null} tasks
 */

/**
 * @typedef {object} Tasks
 * @property {number} count
 * @property {number} edges
 * @property {number} time_s
 * @property {number} worker_use
 * @property {number} idle_while_ready_s
 * @property {{length_s: number, count: number, parallelism: number} | null} critical_path
 * @property {{mean_s: number} | null} delay
 * @property {{rank: number, time_s: number}[]} workers
 * @property {{name: string, count: number, time_s: number, mean_s: number, max_s: number,
 *   critical_s: number, delay: {mean_s: number} | null}[]} types
 */

/**
 * From lane, sent at, to lane, received at, bytes, time waited for it. For a dependence of tasks
 * the last is 1 on their critical path.
 * @typedef {[number, number, number, number, number, number]} Arrow
 */

/**
 * Lane, begin, end, path, why it matters.
 * @typedef {[number, number, number, number, "long" | "wait" | "rare" | "gap"]} Mark
 */

/**
 * @typedef {object} Overlay
 * @property {Arrow[]} messages
 * @property {number} message_count
 * @property {Arrow[]} tasks
 * @property {number} task_count
 * @property {[number, number, number][]} critical
 * @property {Mark[]} marks
 */

/**
 * @typedef {object} Strip
 * @property {number} begin_ns
 * @property {number} column_ns
 * @property {number[]} work
 * @property {number[]} mpi
 * @property {number[]} waiting
 */

/** @typedef {{path: number, begin_ns: number, end_ns: number}} Visit */

/**
 * @typedef {object} Moment
 * @property {Visit[]} stack
 * @property {{kind: number, begin_ns: number, end_ns: number,
 *   cause_lane: number | null} | null} wait
 * @property {number | null} useful_ns
 * @property {boolean} critical
 * @property {Arrow[]} messages
 * @property {number} message_count
 */

/**
 * An estimate from tiles has no efficiency, visits or messages.
 * @typedef {object} Interval
 * @property {number} work_ns
 * @property {number} mpi_ns
 * @property {number} waiting_ns
 * @property {Efficiency} [efficiency]
 * @property {{path: number, time_ns: number, waiting_ns: number, visits?: number}[]} paths
 * @property {number} [messages]
 * @property {number} [bytes]
 */

/**
 * @typedef {object} Layer
 * @property {number} layer
 * @property {string} name
 * @property {string} unit
 * @property {boolean} categorical
 * @property {string | null} warning
 * @property {{value: number, label: string | null}[]} values
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {string} unit
 * @property {number | null} parent
 * @property {"sum" | "min" | "max"} combine
 * @property {number[]} paths
 * @property {number[]} totals
 */

/**
 * @typedef {object} Topology
 * @property {string} name
 * @property {{name: string, size: number, periodic: boolean}[]} dimensions
 * @property {(number[] | null)[]} coords
 * @property {string | null} note where it comes from, if it is inferred
 */

/**
 * Row, column, messages, bytes, time waited.
 * @typedef {[number, number, number, number, number]} MatrixCell
 */

/**
 * @typedef {object} Histograms
 * @property {{min_bytes: number, max_bytes: number, messages: number,
 *   bytes: number}[]} message_sizes
 * @property {{min_ns: number, max_ns: number, count: number, time_ns: number}[]} useful_durations
 */

/**
 * The answers in JSON, by route.
 * @typedef {object} Answers
 * @property {RunAnswer} run
 * @property {Report} report
 * @property {Overlay} overlay
 * @property {Strip} strip
 * @property {Moment} at
 * @property {Interval} interval
 * @property {{found: (Visit & {lane: number}) | null}} find
 * @property {{metrics: Metric[]}} trees
 * @property {{values: number[]}} values
 * @property {{topologies: Topology[]}} topologies
 * @property {{size: number, cells: MatrixCell[]}} matrix
 * @property {Histograms} histograms
 */

/**
 * @typedef {object} Embedded
 * @property {Record<string, string>} answers
 * @property {{top_shift: number, least_shift: number,
 *   least_merge: Record<Group, number>} | null} zoom
 * @property {string} note
 */

export {};
