/** @import { Job } from '../api/types.js' */
/** @import { Tone } from '../lib/job.js' */
/** @import { IconName } from './icon.js' */
import { h } from '../lib/dom.js';
import { capitalize, formatPercent } from '../lib/format.js';
import { STATUSES, statusOf } from '../lib/job.js';
import { icon } from './icon.js';

/** @type {Record<Tone, IconName>} */
const ICONS = { waiting: 'clock', active: 'running', good: 'check', bad: 'cross', stopped: 'stop' };

/**
 * Of deployments and their replicas.
 * @type {Record<string, Tone>}
 */
const SERVING = {
  WAITING: 'waiting', STARTING: 'active', UPDATING: 'active', PARTIAL: 'waiting', READY: 'good', FAILING: 'bad',
};

/**
 * @param {string} status
 * @returns {{label: string, tone: Tone}}
 */
export function describeStatus(status) {
  return STATUSES[status] ?? { label: capitalize(status.toLowerCase()), tone: SERVING[status] ?? 'stopped' };
}

/** @param {string} status */
export function statusBadge(status) {
  const { label, tone } = describeStatus(status);
  return h('span', { class: `badge ${tone}` }, icon(ICONS[tone]), label);
}

/**
 * Nothing, for a job that does not say how far it has come.
 * @param {Job} job
 */
export function progressBar(job) {
  const status = statusOf(job);
  const value = status === 'COMPLETED' ? 1 : job.progress;
  return value !== undefined && h('span', { class: `progress ${describeStatus(status).tone}` },
    h('progress', { value, 'aria-label': 'Progress' }),
    h('span', {}, formatPercent(value)));
}
