/** @import { Sweep, Trial } from '../../api/sweeps.js' */
/** @import { Series } from '../../components/plot/plot.js' */
/** @import { Tab } from '../job/tabs.js' */
import { listTrials } from '../../api/sweeps.js';
import { card } from '../../components/blocks.js';
import { button } from '../../components/controls.js';
import { loading, problemBox } from '../../components/notices.js';
import { COLOR_COUNT } from '../../components/plot/chart.js';
import { plotGrid } from '../../components/plot/grid.js';
import { prose } from '../../components/prose.js';
import { h, patch } from '../../lib/dom.js';
import { formatCount, formatDuration, formatNumber } from '../../lib/format.js';
import { durationOf, hasEnded, statusOf } from '../../lib/job.js';
import { poll } from '../../lib/poll.js';
import { leaderBoard } from './leaders.js';
import { scatterGrid } from './scatter.js';

const REFRESH_MS = 2000;
const CURVES = 50;
const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/**
 * @param {Sweep} sweep
 * @param {number} [durationMs]
 */
function figures({ metric, best, ended, trials, trained_steps: steps }, durationMs = 0) {
  const all = [
    [`best ${metric}`, best?.value === undefined ? '–' : formatNumber(best.value)],
    ['trials ended', `${formatCount(ended)} of ${formatCount(trials)}`],
    ['steps trained', formatCount(steps)],
    ['duration', formatDuration(durationMs)],
  ];
  return h('dl', { class: 'card figures' }, all.map(([label, value]) => (
    h('div', {}, h('dt', { class: 'clip', title: label }, label), h('dd', { class: 'clip' }, value)))));
}

/** @param {Sweep} sweep */
function plan({ method, goal, metric, rungs, rung_variable: variable = 'step' }) {
  const how = rungs ? `ASHA, with rungs at ${variable} ${rungs.map(formatCount).join(' · ')},` : `A ${method} search`;
  return `${how} to ${goal} ${metric}.`;
}

/**
 * A trial keeps its colour as its rank changes.
 * @param {string} key
 * @param {Trial[]} trials
 * @returns {Series[]}
 */
function seriesOf(key, trials) {
  return trials.map(({ number, curve }) => curve && {
    id: String(number),
    name: `Trial ${number}`,
    color: number - 1,
    dash: Math.floor((number - 1) / COLOR_COUNT),
    curve: { ...curve, key, label: '', count: curve.steps.length, times_ms: [] },
  }).filter((series) => series !== undefined);
}

/** @param {Tab} tab */
export function sweepOverviewTab({ job, signal }) {
  const problem = problemBox();
  const curves = plotGrid(signal);
  const scatters = scatterGrid(signal);
  const top = h('div', { class: 'stack' });
  const board = h('div', {}, loading());
  const sweepNow = () => /** @type {Sweep} */ (job.value.sweep);
  /** @type {Trial[]} */
  let trials = [];
  let rows = FIRST_ROWS;

  function drawBoard() {
    const { best } = sweepNow();
    const more = () => {
      rows += MORE_ROWS;
      drawBoard();
    };
    patch(board, card('Leader board',
      [
        leaderBoard(sweepNow(), trials.slice(0, rows)),
        trials.length > rows && h('div', { class: 'pager' },
          h('span', { class: 'muted' }, `${formatCount(rows)} of ${formatCount(trials.length)}`),
          button('Show more', { onclick: more })),
      ],
      best && button('Run the best again', { href: `/ui/submit?from=${best.model_id}`, icon: 'again' })));
  }

  job.watch((now) => {
    const { reason } = now.training.training_status;
    patch(top,
      figures(sweepNow(), durationOf(now, Date.now())),
      h('p', { class: 'muted' }, plan(sweepNow()), ' ', statusOf(now) === 'PROCESSING' && reason && prose(reason)));
  }, signal);

  poll({ signal, everyMs: REFRESH_MS, report: problem.report }, async () => {
    const live = !hasEnded(job.value);
    ({ trials } = await listTrials(job.value.model_id, { curves: CURVES }, signal));
    drawBoard();
    const { metric } = sweepNow();
    const series = seriesOf(metric, trials);
    await curves.show(series.length > 0 ? [metric] : [], series, { smoothing: 0, log: false });
    await scatters.show(sweepNow(), trials);
    return live;
  });

  return h('div', { class: 'stack sweep' }, problem.element, top, board, scatters.element, curves.element);
}
