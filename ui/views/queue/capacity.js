/** What there is to share: the nodes, and one's own quota. */
/** @import { Machine, NodeState, Quota } from '../../api/queue.js' */
import { card } from '../../components/blocks.js';
import { button } from '../../components/controls.js';
import { icon } from '../../components/icon.js';
import { h } from '../../lib/dom.js';
import { capitalize, formatBytes, formatCount, sentence } from '../../lib/format.js';

/**
 * @param {string} label
 * @param {number} used
 * @param {number | null} whole null for no limit
 * @param {(amount: number) => string} format
 */
function gauge(label, used, whole, format) {
  return h('div', {},
    h('dt', {}, label),
    h('dd', { class: 'active' },
      whole === null ? `${format(used)}, no limit` : `${format(used)} of ${format(whole)}`,
      whole !== null && h('progress', { value: used, max: whole || 1, 'aria-label': `${label} in use` })));
}

/** @param {Machine} node */
function stateBadge({ state, learners, unfit }) {
  if (state === 'open' && !unfit) return h('span', { class: 'badge good' }, icon('check'), 'Open');
  const label = state === 'open' ? 'Paused' : capitalize(learners === 0 ? 'drained' : state);
  return h('span', { class: 'badge waiting' }, icon('stop'), label);
}

/** @param {Machine['size']} held */
function othersNote({ cpus, memory_bytes: bytes, gpus }) {
  return h('p', { class: 'muted' }, `Other workloads hold ${cpus} CPUs, ${formatBytes(bytes)} and ${gpus} GPUs.`);
}

/** @typedef {(name: string, state: NodeState) => unknown} Change */

/**
 * @param {Machine} node
 * @param {Change} change
 */
function nodeActions({ name, state, learners }, change) {
  const toggle = () => change(name, state === 'open' ? 'draining' : 'open');
  return h('div', { class: 'actions' },
    button(state === 'open' ? 'Drain' : 'Open again', { key: 'toggle', onclick: toggle }),
    state !== 'evicting' && learners > 0
    && button('Move jobs off', { key: 'evict', onclick: () => change(name, 'evicting') }));
}

/**
 * @param {Machine[]} nodes
 * @param {Change} [change] for an admin
 */
export function nodesCard(nodes, change) {
  return card('Nodes', h('ul', { class: 'nodes' }, nodes.map((node) => h('li', { key: node.name },
    h('div', { class: 'title' }, h('h3', {}, node.name), h('span', { role: 'status' }, stateBadge(node))),
    node.unfit && h('p', {}, sentence(node.unfit)),
    node.cards && h('p', { class: 'muted' }, node.cards),
    node.other_workloads && othersNote(node.other_workloads),
    h('dl', { class: 'gauges' },
      gauge('CPUs', node.booked.cpus, node.size.cpus, String),
      gauge('Memory', node.booked.memory_bytes, node.size.memory_bytes, formatBytes),
      node.size.gpus > 0 && gauge('GPUs', node.booked.gpus, node.size.gpus, formatCount)),
    change && nodeActions(node, change)))));
}

/** @type {[key: string, label: string, format: (amount: number) => string][]} */
const LIMITS = [
  ['cpus', 'CPUs', String],
  ['memory', 'Memory', formatBytes],
  ['gpus', 'GPUs', formatCount],
  ['running_jobs', 'Running jobs', formatCount],
  ['queued_jobs', 'Queued jobs', formatCount],
];

/** @param {Quota} quota */
export function quotaCard({ limits, used }) {
  return card('Your quota', h('dl', { class: 'gauges quota' },
    LIMITS.map(([key, label, format]) => gauge(label, used[key] ?? 0, limits[key], format)),
    h('div', {}, h('dt', {}, 'Highest priority'), h('dd', {}, limits.priority ?? 'Any')),
    h('div', {}, h('dt', {}, 'Fair-share weight'), h('dd', {}, limits.weight))));
}
