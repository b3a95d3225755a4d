/** @import { Job } from '../../api/types.js' */
/** @import { Column } from '../../components/blocks.js' */
import { absent } from '../../components/blocks.js';
import { icon } from '../../components/icon.js';
import { progressBar, statusBadge } from '../../components/status.js';
import { h, spoken } from '../../lib/dom.js';
import { formatAgo, formatCount, formatDuration, formatMoment, formatNumber } from '../../lib/format.js';
import { durationOf, jobPage, latestMetrics, statusOf } from '../../lib/job.js';
import { COMPARED_MAX, select, selection } from '../compare/selection.js';

/** @param {Job} job */
function tick({ model_id: id }) {
  const checked = selection.value.includes(id);
  return h('label', {}, h('input', {
    type: 'checkbox',
    'aria-label': `Select ${id}`,
    checked,
    disabled: !checked && selection.value.length >= COMPARED_MAX,
    onchange: () => select(id, !checked),
  }));
}

/** @param {Job} job */
function name(job) {
  return [
    h('a', { class: 'name clip', href: jobPage(job.model_id), title: job.description }, job.name),
    h('span', { class: 'id clip' }, job.model_id, job.sweep && ` · sweep of ${formatCount(job.sweep.trials)}`),
  ];
}

/** @param {Job} job */
function status(job) {
  const { silent_seconds: silent, idle } = job;
  if (!silent) return statusBadge(statusOf(job));
  const title = `It is running, but has printed nothing for ${formatDuration(1000 * silent)}`;
  return h('span', { class: 'badge waiting', title }, icon('warning'), idle ? 'Silent and idle' : 'Silent');
}

/** @param {Job} job */
function duration(job) {
  const ms = durationOf(job, Date.now());
  return ms === undefined ? absent() : formatDuration(ms);
}

/** @param {Job} job */
function latestMetric(job) {
  const best = job.sweep?.best?.value;
  const metric = best === undefined ? latestMetrics(job).at(0) : { group: 'best', key: job.sweep?.metric, value: best };
  if (!metric) return absent();
  return h('span', { class: 'metric' },
    h('span', { class: 'muted clip' }, `${metric.group} ${metric.key}`),
    ' ',
    h('span', {}, formatNumber(metric.value)));
}

/** @param {Job} job */
function submitted({ submitted_ms: at }) {
  return h('time', { datetime: new Date(at).toISOString(), title: formatMoment(at) }, formatAgo(at, Date.now()));
}

/**
 * With `sort`, the server can order by a column, and `order` is the way that it goes first.
 * @type {(Column<Job> & {sort?: string, order?: 'asc' | 'desc'})[]}
 */
export const COLUMNS = [
  { title: spoken('Select'), class: 'tick', cell: tick },
  { title: 'Name', class: 'grow job-name', cell: name, sort: 'name', order: 'asc' },
  { title: 'Status', class: 'job-status', cell: status, sort: 'status', order: 'asc' },
  { title: 'Progress', class: 'job-progress', cell: (job) => progressBar(job) || absent() },
  { title: 'Latest metric', class: 'job-metric', cell: latestMetric },
  { title: 'Duration', class: 'number job-duration', cell: duration, sort: 'duration', order: 'desc' },
  { title: 'Submitted', class: 'number job-submitted', cell: submitted, sort: 'submitted', order: 'desc' },
];
