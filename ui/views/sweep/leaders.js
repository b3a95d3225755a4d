/** @import { Sweep, Trial } from '../../api/sweeps.js' */
/** @import { Column } from '../../components/blocks.js' */
import { absent, table } from '../../components/blocks.js';
import { statusBadge } from '../../components/status.js';
import { h } from '../../lib/dom.js';
import { formatNumber } from '../../lib/format.js';
import { jobPage } from '../../lib/job.js';

/**
 * @param {Sweep} sweep
 * @param {Trial} trial
 */
function name({ best }, { number, model_id: id }) {
  return [
    id ? h('a', { class: 'name', href: jobPage(id) }, `Trial ${number}`) : `Trial ${number}`,
    number === best?.number && h('span', { class: 'muted' }, ' · best'),
  ];
}

/** @param {number | string} [value] */
const figure = (value) => (value === undefined ? absent() : formatNumber(value));

/** @param {Trial} trial */
const state = ({ state: word, reason }) => (
  h('span', { title: reason }, statusBadge(word === 'running' ? 'PROCESSING' : word.toUpperCase())));

/**
 * @param {Sweep} sweep
 * @param {Trial[]} trials
 */
export function leaderBoard(sweep, trials) {
  /** @type {Column<Trial>[]} */
  const columns = [
    { title: 'Trial', cell: (trial) => name(sweep, trial) },
    { title: sweep.metric, class: 'number', cell: ({ value }) => figure(value) },
    { title: 'Step', class: 'number', cell: ({ step }) => figure(step) },
    { title: 'State', cell: state },
    ...Object.keys(sweep.space).map((setting) => ({
      title: setting,
      class: 'number',
      cell: (/** @type {Trial} */ trial) => String(trial.hyperparams[setting]),
    })),
  ];
  return table('Leader board', columns, trials, ({ number }) => number);
}
