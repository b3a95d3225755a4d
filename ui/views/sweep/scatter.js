/** Each setting against the result, with a point for each trial. */
/** @import { Chart, ChartOptions, Scale } from 'chart.js' */
/** @import { Sweep, Trial } from '../../api/sweeps.js' */
import { card } from '../../components/blocks.js';
import { axisLook } from '../../components/plot/chart.js';
import { loadChart } from '../../components/plot/library.js';
import { h } from '../../lib/dom.js';
import { formatNumber, formatPlural } from '../../lib/format.js';
import { jobPage } from '../../lib/job.js';
import { navigate } from '../../lib/router.js';
import { theme, themeColor } from '../../lib/theme.js';

/** A trial is in the first that fits it. Each has a shape too, for those who cannot tell the colours apart. */
const KINDS = /** @type {const} */ ([
  { name: 'The best', color: 1, pointStyle: 'rectRot', mark: '◆', pointRadius: 7 },
  { name: 'Completed', color: 0, pointStyle: 'circle', mark: '●', pointRadius: 4 },
  { name: 'Stopped early, or under way', color: 7, pointStyle: 'triangle', mark: '▲', pointRadius: 4 },
]);

/**
 * @param {Sweep} sweep
 * @param {Trial} trial
 */
const kindOf = ({ best }, { number, state }) => [number === best?.number, state === 'completed', true].indexOf(true);

/**
 * Chart.js would crowd 80, 90 and 100.
 * @param {Scale} scale
 */
function thinTicks(scale) {
  const round = scale.ticks.filter(({ value }) => /^[125]e/.test(value.toExponential(0)));
  if (round.length > 2) scale.ticks = round;
}

/**
 * Choices are evenly spaced, and in order if they are numbers.
 * @param {string} kind
 * @param {Trial['hyperparams'][string][]} values
 */
function axisOf(kind, values) {
  const { ticks, grid } = axisLook();
  if (kind === 'choices') {
    const order = (/** @type {string} */ a, /** @type {string} */ b) => Number(a) - Number(b) || a.localeCompare(b);
    const labels = [...new Set(values.map(String))].sort(order);
    return { type: /** @type {const} */ ('category'), labels, offset: true, grid, ticks };
  }
  const type = kind.startsWith('log') ? /** @type {const} */ ('logarithmic') : /** @type {const} */ ('linear');
  const afterBuildTicks = type === 'logarithmic' ? thinTicks : undefined;
  return { type, afterBuildTicks, grid, ticks: { ...ticks, callback: formatNumber } };
}

/**
 * @param {Chart} chart
 * @param {string} setting
 * @param {Sweep} sweep
 * @param {Trial[]} trials those that have a finite result
 */
function draw(chart, setting, sweep, trials) {
  const { ticks, grid } = axisLook();
  const groups = KINDS.map((_, kind) => trials.filter((trial) => kindOf(sweep, trial) === kind));
  const x = axisOf(sweep.space[setting], trials.map(({ hyperparams }) => hyperparams[setting]));
  // An axis of categories finds a point's place by its text, which Chart.js's types do not know.
  const place = (/** @type {Trial} */ { hyperparams }) => (
    /** @type {number} */ (x.type === 'category' ? String(hyperparams[setting]) : hyperparams[setting]));

  chart.data.datasets = KINDS.map(({ color, pointStyle, pointRadius }, kind) => ({
    data: groups[kind].map((trial) => ({ x: place(trial), y: Number(trial.value) })),
    backgroundColor: themeColor(`--series-${color}`),
    pointStyle,
    pointRadius,
    pointHoverRadius: pointRadius + 2,
  }));
  chart.options = /** @type {ChartOptions} */ ({
    animation: false,
    maintainAspectRatio: false,
    scales: { x, y: { grid, ticks: { ...ticks, callback: formatNumber } } },
    onClick(_, [point]) {
      const id = point && groups[point.datasetIndex][point.index].model_id;
      if (id) setTimeout(() => navigate(jobPage(id))); // the chart is still handling the click
    },
    plugins: {
      legend: { display: false },
      tooltip: {
        bodyFont: ticks.font,
        boxPadding: 4,
        callbacks: {
          label({ datasetIndex, dataIndex, parsed }) {
            const { number, hyperparams } = groups[datasetIndex][dataIndex];
            return `Trial ${number}, at ${hyperparams[setting]}: ${formatNumber(parsed.y)}`;
          },
        },
      },
    },
  });
  chart.update();
  chart.canvas.setAttribute('aria-label', `${sweep.metric} by ${setting}, ${formatPlural(trials.length, 'trial')}`);
}

/**
 * The leader board is their text alternative.
 * @param {AbortSignal} signal
 */
export function scatterGrid(signal) {
  const plots = h('div', { class: 'plots scatters' });
  const legend = h('p', { class: 'scatter-legend muted' },
    KINDS.map(({ name, color, mark }) => (
      h('span', {}, h('span', { class: `series-${color}`, 'aria-hidden': 'true' }, mark), ` ${name}`))));
  const element = h('div', { class: 'stack', hidden: true }, plots, legend);
  /** @type {Map<string, Chart>} */
  const charts = new Map();
  /** @type {(() => void) | undefined} */
  let redraw;
  theme.watch(() => redraw?.(), signal);
  signal.addEventListener('abort', () => charts.forEach((chart) => chart.destroy()));

  /**
   * @param {Sweep} sweep
   * @param {Trial[]} all
   */
  async function show(sweep, all) {
    const trials = all.filter(({ value, state }) => typeof value === 'number' && state !== 'failed');
    if (trials.length === 0 && !redraw) return;
    const Library = await loadChart();
    signal.throwIfAborted();
    element.hidden = false;
    for (const setting of Object.keys(sweep.space).filter((name) => !charts.has(name))) {
      const canvas = h('canvas', { role: 'img' });
      plots.append(card(`${sweep.metric} by ${setting}`, h('div', { class: 'canvas' }, canvas)));
      charts.set(setting, new Library(canvas, { type: 'scatter', data: { datasets: [] } }));
    }
    redraw = () => charts.forEach((chart, setting) => draw(chart, setting, sweep, trials));
    redraw();
  }
  return { element, show };
}
