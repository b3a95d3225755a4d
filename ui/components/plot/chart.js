/** What Chart.js is told to draw. */
/** @import { Chart, ChartDataset, ChartOptions, Plugin, Scale } from 'chart.js' */
/** @import { Look, Series } from './plot.js' */
import { formatCount, formatNumber } from '../../lib/format.js';
import { smooth, summarize } from '../../lib/series.js';
import { themeColor } from '../../lib/theme.js';

/** @typedef {ChartDataset<'line', {x: number, y: number}[]> & {broken?: number[]}} Dataset */

export const COLOR_COUNT = 8;
export const DASHES = [[], [6, 4], [2, 3]];
const MARKED_POINTS_MAX = 30;

/**
 * A smoothed line has the raw one faintly behind it, so that no spike is hidden.
 * @param {Series} series
 * @param {Look} look
 * @returns {Dataset[]}
 */
export function datasetsOf({ name, curve, color: slot, dash }, { smoothing, log }) {
  const color = themeColor(`--series-${slot % COLOR_COUNT}`);
  const values = curve.values.map((value) => (typeof value === 'number' && (!log || value > 0) ? value : NaN));
  const points = (/** @type {number[]} */ ys) => ys.map((y, index) => ({ x: curve.steps[index], y }));
  const isAlone = (/** @type {number} */ index) => [-1, 1].every((side) => !Number.isFinite(values[index + side]));

  /** @type {Dataset} */
  const line = {
    label: name,
    data: points(smooth(values, smoothing)),
    broken: summarize(curve).broken,
    borderColor: color,
    backgroundColor: color,
    borderWidth: 1.75,
    borderDash: DASHES[dash % DASHES.length],
    pointRadius: values.length <= MARKED_POINTS_MAX ? 2 : values.map((_, index) => (isAlone(index) ? 2 : 0)),
  };
  if (smoothing === 0) return [line];
  const faint = color.replace('rgb(', 'rgba(').replace(')', ', 0.25)');
  return [line, { data: points(values), borderColor: faint, borderWidth: 1, pointRadius: 0, pointHoverRadius: 0 }];
}

/**
 * Chart.js counts from the first point, which gives 1, 1,001, 2,001.
 * @param {Scale} scale
 */
function roundTicks(scale) {
  if (scale.ticks.length < 3) return;
  const spacing = scale.ticks[1].value - scale.ticks[0].value;
  scale.ticks = scale.ticks.slice(0, -1).map(({ value }) => ({ value: Math.ceil(value / spacing) * spacing }));
  const next = scale.ticks[scale.ticks.length - 1].value + spacing;
  if (next <= scale.max) scale.ticks.push({ value: next });
}

/**
 * Chart.js gives a level line a range of 1 each way, in which a learning rate looks like 0.
 * @param {Scale} scale
 */
function frameLevelLine(scale) {
  const { min, max } = scale.getMinMax(false);
  if (min === max && min !== 0) [scale.min, scale.max] = [Math.min(0, 2 * min), Math.max(0, 2 * min)];
}

/** How every axis is drawn, in the present theme. */
export function axisLook() {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  return {
    ticks: { font, color: themeColor('--muted'), maxRotation: 0, padding: 6, maxTicksLimit: 7 },
    grid: { color: themeColor('--line'), drawTicks: false, drawBorder: false },
  };
}

/**
 * @param {Look} look
 * @returns {ChartOptions<'line'>}
 */
export function optionsOf({ log, from, to }) {
  const { ticks, grid } = axisLook();
  const { font } = ticks;
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: 'nearest', axis: 'x', intersect: false },
    elements: { line: { borderJoinStyle: 'round' } },
    scales: {
      x: {
        type: 'linear',
        bounds: 'data',
        min: from,
        max: to,
        afterBuildTicks: roundTicks,
        grid: { ...grid, drawOnChartArea: false },
        ticks: { ...ticks, precision: 0, includeBounds: false, callback: (step) => formatCount(Number(step)) },
      },
      y: {
        type: log ? 'logarithmic' : 'linear',
        afterDataLimits: log ? undefined : frameLevelLine,
        grid,
        ticks: { ...ticks, callback: formatNumber },
      },
    },
    plugins: {
      legend: { display: false },
      tooltip: {
        titleFont: font,
        bodyFont: font,
        boxPadding: 4,
        filter: (item) => item.dataset.label !== undefined,
        callbacks: {
          title: (items) => (items.length > 0 ? `Step ${formatCount(items[0].parsed.x)}` : ''),
          label: (item) => `${item.dataset.label}: ${formatNumber(item.parsed.y)}`,
        },
      },
    },
  };
}

/**
 * Marks, along the top, each step whose value is not finite.
 * @type {Plugin<'line'>}
 */
export const brokenSteps = {
  id: 'brokenSteps',
  afterDatasetsDraw({ ctx, chartArea, scales, data }) {
    const steps = /** @type {Dataset[]} */ (data.datasets).flatMap((dataset) => dataset.broken ?? []);
    if (steps.length === 0) return;
    ctx.save();
    ctx.fillStyle = themeColor('--bad');
    for (const step of steps) ctx.fillRect(scales.x.getPixelForValue(step) - 1, chartArea.top, 2, 8);
    ctx.restore();
  },
};

/**
 * The step under a pixel of the canvas, or the nearest that is drawn.
 * @param {Chart} chart
 * @param {number} x
 */
export function stepAt({ scales, chartArea }, x) {
  return scales.x.getValueForPixel(Math.min(Math.max(x, chartArea.left), chartArea.right)) ?? 0;
}
