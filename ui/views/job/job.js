/** @import { Job } from '../../api/types.js' */
/** @import { Visit } from '../../lib/router.js' */
import { hasStatus } from '../../api/http.js';
import { JobApi } from '../../api/jobs.js';
import { button } from '../../components/controls.js';
import { emptyState, loading, problemBox } from '../../components/notices.js';
import { turns } from '../../lib/async.js';
import { Cell } from '../../lib/cell.js';
import { h, patch } from '../../lib/dom.js';
import { hasEnded, jobPage } from '../../lib/job.js';
import { poll } from '../../lib/poll.js';
import { setTitle } from '../../lib/router.js';
import { notFoundView } from '../not-found.js';
import { jobHeader } from './header.js';
import { TABS } from './tabs.js';

const REFRESH_MS = 1000;

/** @param {string} [path] */
const tabAt = (path = '') => TABS.find((tab) => tab.path === path);

/** @param {string} id */
function noSuchJob(id) {
  const text = ['You have no job ', h('code', {}, id), '. It may have been deleted.'];
  return emptyState({ icon: 'search', title: 'No such job', text, heading: 'h1' },
    button('See your jobs', { href: '/ui/jobs' }));
}

/** @param {Visit} visit */
export function jobView({ params: { id = '', tab: path }, signal, onMove }) {
  const firstTab = tabAt(path);
  if (!firstTab) return notFoundView();
  let lastTab = firstTab;

  const api = new JobApi(id, signal);
  const nextTab = turns(signal);
  const problem = problemBox();
  const links = h('nav', { class: 'tabs', 'aria-label': 'Parts of the job' });
  const panel = h('div', {});
  const element = h('div', { class: 'stack' }, problem.element, loading());
  /** @type {Cell<Job> | undefined} */
  let job;

  /**
   * @param {Cell<Job>} cell
   * @param {typeof TABS[number]} shown
   */
  function showTab(cell, shown) {
    const turn = nextTab();
    lastTab = shown;
    setTitle(...(shown.path ? [shown.label] : []), cell.value.name);
    patch(links, TABS.filter(({ offered }) => offered?.(cell.value) ?? true).map((tab) => (
      h('a', { href: jobPage(id, tab.path), 'aria-current': tab === shown && 'page' }, tab.label))));
    panel.replaceChildren(shown.view({ job: cell, api: new JobApi(id, turn), signal: turn }));
  }

  /** @param {unknown} error */
  function report(error) {
    if (hasStatus(error, 404)) {
      nextTab();
      job = undefined;
      element.replaceChildren(noSuchJob(id));
    } else {
      problem.report(error);
    }
  }

  onMove((params) => {
    const tab = params.id === id && tabAt(params.tab);
    if (job && tab) showTab(job, tab);
    return Boolean(job && tab);
  });

  /** Every part stops looking once the job has ended, so a job that is resumed is drawn afresh. */
  function watch() {
    let drawn = false;
    poll({ signal, everyMs: REFRESH_MS, report }, async () => {
      const fresh = await api.job();
      if (job && drawn) {
        job.value = fresh;
      } else {
        drawn = true;
        job = new Cell(fresh);
        element.replaceChildren(jobHeader({ job, api, signal }, watch), problem.element, links, panel);
        showTab(job, lastTab);
      }
      return !hasEnded(fresh);
    });
  }

  watch();
  return element;
}
