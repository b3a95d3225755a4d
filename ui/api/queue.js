/** The routes of the queue, the nodes and the quotas. */
/** @import { Waiting } from './types.js' */
import { request } from './session.js';

/**
 * @typedef {{cpus: number, memory_bytes: number, gpus: number}} Size
 *
 * @typedef {object} Standing
 * @property {boolean} mine
 * @property {string} [model_id] this and the next are hidden from other users
 * @property {string} [owner]
 * @property {number} priority
 * @property {number} learners
 * @property {number} since_ms
 * @property {number} [time_limit_seconds]
 * @property {boolean} [stopping]
 * @property {number} [place]
 * @property {Waiting} [waiting]
 *
 * @typedef {Size & Standing} Entry
 * @typedef {{now_ms: number, scheduler: boolean, running: Entry[], queued: Entry[], total_queued: number}} Queue
 * @typedef {'open' | 'draining' | 'evicting'} NodeState
 *
 * @typedef {object} Machine
 * @property {string} name
 * @property {NodeState} state
 * @property {string} [unfit]
 * @property {Size} size
 * @property {Size} booked
 * @property {Size} [other_workloads]
 * @property {string} [cards]
 * @property {number} learners
 *
 * @typedef {{user: string, limits: Record<string, number | null>, used: Record<string, number | undefined>}} Quota
 * @typedef {{user: string, admin: boolean, quotas: Quota[]}} Quotas
 */

/**
 * @param {AbortSignal} signal
 * @returns {Promise<[Queue, {nodes: Machine[]}, Quotas]>}
 */
export const loadCluster = (signal) => Promise.all([
  request('/v1/queue', { signal }), request('/v1/nodes', { signal }), request('/v1/quotas', { signal }),
]);

/**
 * @param {string} name
 * @param {NodeState} state
 * @param {AbortSignal} signal
 */
export function setNodeState(name, state, signal) {
  return request(`/v1/nodes/${encodeURIComponent(name)}`, { method: 'PATCH', json: { state }, signal });
}
