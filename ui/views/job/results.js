/** @import { JobApi } from '../../api/jobs.js' */
/** @import { FilePage, ResultFile } from '../../api/types.js' */
/** @import { Tab } from './tabs.js' */
import { button } from '../../components/controls.js';
import { fileTable } from '../../components/file-table.js';
import { callout, emptyState, loading, problemBox } from '../../components/notices.js';
import { h, patch } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import { hasEnded } from '../../lib/job.js';
import { poll } from '../../lib/poll.js';
import { currentQuery } from '../../lib/router.js';

const REFRESH_MS = 3000;

/**
 * What a job made is mostly at the top of its folder, and what the platform keeps for it further down.
 * @param {ResultFile[]} files
 */
const topFirst = (files) => [...files].sort((a, b) => Number(a.name.includes('/')) - Number(b.name.includes('/')));

/**
 * @param {FilePage} page
 * @param {JobApi} api
 */
function resultTable({ files, next }, api) {
  return fileTable('Result files', { files: topFirst(files), next }, (name) => api.fileUrl(name));
}

/** @param {boolean} live */
function noFiles(live) {
  const text = ['What a job writes to ', h('code', {}, '$RESULT_DIR'), ' is listed here once it is stored.'];
  return emptyState({ icon: 'file', title: live ? 'No results yet' : 'This job left no results', text });
}

/** @param {Tab} tab */
export function resultsTab({ job, api, signal }) {
  const { after } = currentQuery();
  const problem = problemBox();
  const body = h('div', { class: 'stack' }, loading());

  /** @param {unknown} error */
  function report(error) {
    problem.report(error);
    if (error) body.querySelector('.loading')?.remove();
  }

  poll({ signal, everyMs: REFRESH_MS, report }, async () => {
    const live = !hasEnded(job.value);
    const { sweep } = job.value;
    /** @type {FilePage} */
    const page = sweep && !sweep.best ? { files: [] } : await api.files({ after });
    const any = Boolean(page.files.length > 0 || page.next || after);
    patch(body,
      any && h('div', { key: 'tools', class: 'toolbar' },
        h('code', { class: 'muted' }, job.value.training.results),
        h('div', { class: 'actions end' },
          button('Download all', { href: api.url('trained_model'), download: true, icon: 'download' }))),
      sweep?.best && h('p', { key: 'whose', class: 'muted' }, `These are of trial ${sweep.best.number}, its best.`),
      page.warning && callout('waiting', sentence(page.warning)),
      h('div', { key: 'files', class: 'card' }, any ? resultTable(page, api) : noFiles(live)));
    return live;
  });
  return h('div', { class: 'stack' }, problem.element, body);
}
