/** The shapes of the REST API, as far as the pages read them. Times are milliseconds since 1970. */
/** @import { Sweep } from './sweeps.js' */

/**
 * @typedef {object} Session
 * @property {string | null} user
 * @property {boolean} [admin]
 * @property {boolean} demo whether the demo login works
 * @property {{manifest_bytes: number, definition_bytes: number}} limits
 */

/**
 * @typedef {object} Job
 * @property {string} model_id
 * @property {string} name
 * @property {string} [description]
 * @property {{name: string, version: string}} framework
 * @property {Training} training
 * @property {{data_store_id: string, connection: {bucket: string, prefix?: string}}[]} data_stores
 * @property {Learner[]} [learners]
 * @property {{type: string, iteration?: number, Values?: Record<string, number | string>}[]} [metrics]
 * @property {number} submitted_ms
 * @property {number} [started_ms]
 * @property {number} [ended_ms]
 * @property {number} [progress] from 0 to 1
 * @property {number} [silent_seconds]
 * @property {boolean} [idle]
 * @property {Sweep} [sweep]
 * @property {string} [trial_of] the id of the sweep that made it
 * @property {Waiting} [waiting] this and the rest are not in a list
 * @property {Failure} [failure]
 * @property {Checkpoint} [checkpoint]
 * @property {Time} [time]
 * @property {{attempt: number, learners: LearnerUse[], hints: string[]}} [usage]
 */

/**
 * @typedef {object} Training
 * @property {string} command
 * @property {number} [cpus]
 * @property {number} [gpus]
 * @property {number} [memory]
 * @property {string} [memory_unit]
 * @property {number} [disk]
 * @property {string} [disk_unit]
 * @property {number} [priority]
 * @property {number} [time_limit_seconds]
 * @property {number} [retries]
 * @property {{name: string}[]} [gpu_cards]
 * @property {Record<string, number | string | boolean>} [hyperparams]
 * @property {string[]} input_data
 * @property {string} results
 * @property {{status: string, reason?: string, error_code?: string, exit_code?: number}} training_status
 */

/** @typedef {{number: number, role: string, label: string, status: string, exit_code?: number}} Learner */
/** @typedef {{models: Job[], total: number, next?: string}} JobPage */
/** @typedef {{at_ms: number, event: string, status: string, reason?: string}} Step */
/** @typedef {{name: string, bytes: number, modified: number}} ResultFile */
/** @typedef {{files: ResultFile[], next?: string, warning?: string}} FilePage */
/** @typedef {{first: number, total: number, lines: (string | null)[], partial?: string, ended: boolean}} Lines */
/** @typedef {{matches: {number: number}[], next?: number}} Matches */

/** @typedef {{place: number, blockers: {message: string}[], suggestion?: string, start_by_ms?: number}} Waiting */
/** @typedef {{fault: string, learner?: number, lines: string[], retry_helps: boolean, advice?: string}} Failure */
/** @typedef {{number: number, attempt: number, at_ms: number, files: number, bytes: number}} Checkpoint */
/** @typedef {'queued' | 'starting' | 'fetching' | 'running' | 'storing' | 'stopped' | 'total'} TimePart */
/** @typedef {Record<`${TimePart}_ms` | 'attempts', number>} Time */
/** @typedef {{asked?: number, mean: number, peak: number, now?: number}} Level */

/**
 * @typedef {object} LearnerUse
 * @property {number} number
 * @property {string} label
 * @property {Level} cpus
 * @property {Level} [memory_bytes]
 * @property {Level} [gpus]
 * @property {Level} [gpu_memory_bytes]
 * @property {Level} [disk_bytes]
 * @property {number} [silent_seconds]
 */

/** @typedef {{booked: number, used: number, unmeasured: number}} Hours */
/** @typedef {{user?: string, jobs: number, running: number, cpu_hours: Hours, gpu_hours: Hours}} UserHours */
/** @typedef {{users: UserHours[], total: UserHours}} Usage */

/**
 * @typedef {object} Curve
 * @property {string} label
 * @property {string} [subid]
 * @property {string} [run]
 * @property {string} key
 * @property {number} count how many points there were before thinning
 * @property {number[]} steps
 * @property {number[]} times_ms
 * @property {(number | string)[]} values text for those that are not finite
 */

/**
 * @typedef {object} Example
 * @property {string} name
 * @property {string} description
 * @property {string} manifest
 * @property {boolean} available whether this server has its framework
 * @property {string} [bucket]
 * @property {boolean} data_on_server
 */

/** @typedef {{severity: 'error' | 'warning', line: number, field: string, message: string}} Finding */
/** @typedef {{name: string, kept: boolean}} Variable */
/** @typedef {{valid: boolean, findings: Finding[], variables?: Variable[]}} Report */

export {};
