/** @import { JobApi } from '../../api/jobs.js' */
/** @import { Job } from '../../api/types.js' */
/** @import { Cell } from '../../lib/cell.js' */
import { sweepOverviewTab } from '../sweep/overview.js';
import { logTab } from './log.js';
import { manifestTab } from './manifest.js';
import { metricsTab } from './metrics.js';
import { overviewTab } from './overview.js';
import { resultsTab } from './results.js';

/**
 * @typedef {object} Tab
 * @property {Cell<Job>} job kept up to date until it has ended
 * @property {JobApi} api
 * @property {AbortSignal} signal aborts when the tab is left
 */

/** @type {{path: string, label: string, view: (tab: Tab) => HTMLElement, offered?: (job: Job) => boolean}[]} */
export const TABS = [
  { path: '', label: 'Overview', view: (tab) => (tab.job.value.sweep ? sweepOverviewTab : overviewTab)(tab) },
  { path: 'log', label: 'Log', view: logTab },
  { path: 'metrics', label: 'Metrics', view: metricsTab, offered: ({ sweep }) => !sweep },
  { path: 'results', label: 'Results', view: resultsTab },
  { path: 'manifest', label: 'Manifest', view: manifestTab },
];
