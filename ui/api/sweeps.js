/** What a sweep has beside what any job has. */
import { withQuery } from '../lib/router.js';
import { request } from './session.js';

/**
 * @typedef {object} Sweep
 * @property {string} method
 * @property {string} metric
 * @property {'maximize' | 'minimize'} goal
 * @property {number} trials
 * @property {Record<string, string>} space the kind of each setting
 * @property {number[]} [rungs]
 * @property {string} [rung_variable]
 * @property {number} made
 * @property {number} ended
 * @property {number} failed
 * @property {number} trained_steps
 * @property {Trial} [best]
 */

/**
 * @typedef {object} Trial
 * @property {number} number
 * @property {string} [model_id] unless it has been deleted
 * @property {string} state
 * @property {Record<string, number | string | boolean>} hyperparams
 * @property {number | string} [value] text if it is not finite
 * @property {number} [step]
 * @property {string} [reason]
 * @property {{steps: number[], values: (number | string)[]}} [curve]
 */

/**
 * The best first.
 * @param {string} id
 * @param {{curves: number}} query
 * @param {AbortSignal} signal
 * @returns {Promise<{trials: Trial[]}>}
 */
export const listTrials = (id, query, signal) => (
  request(withQuery(`/v1/models/${encodeURIComponent(id)}/trials`, query), { signal }));
