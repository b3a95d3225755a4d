/** @import { Job } from '../../api/types.js' */
/** @import { Tab } from './tabs.js' */
import { askToConfirm } from '../../components/confirm.js';
import { button } from '../../components/controls.js';
import { callout, problemBox } from '../../components/notices.js';
import { progressBar, statusBadge } from '../../components/status.js';
import { h, patch } from '../../lib/dom.js';
import { hasEnded, jobPage, statusOf } from '../../lib/job.js';
import { navigate } from '../../lib/router.js';
import { select } from '../compare/selection.js';
import { why } from './why.js';

/** What preflight said of a job that has just been submitted. */
function submitWarnings() {
  /** @type {string[]} */
  const warnings = history.state?.warnings ?? [];
  return warnings.length > 0 && callout('waiting',
    h('strong', {}, 'Submitted with warnings'), warnings.map((warning) => h('p', {}, warning)));
}

/**
 * A job's name and status, and what can be done to it.
 * @param {Tab} context
 * @param {() => void} onResume
 */
export function jobHeader({ job, api, signal }, onResume) {
  const id = job.value.model_id;
  const name = () => h('strong', {}, job.value.name);
  const trials = job.value.sweep && ' So are all its trials.';
  const problem = problemBox();
  const header = h('header', { class: 'page-header' });
  const reasons = h('div', { class: 'problem why', role: 'status' });
  let halting = false;
  let resuming = false;

  async function halt() {
    const text = [
      name(), ' is told to stop, and is killed after its grace period.', trials, ' What it has written is kept.',
    ];
    if (halting || !await askToConfirm({ title: 'Halt this job?', text, verb: 'Halt job' }, signal)) return;
    await api.halt();
    halting = true;
    draw(job.value);
  }

  async function resume() {
    if (resuming) return;
    resuming = true;
    await api.resume().then(onResume, (error) => {
      resuming = false;
      throw error;
    });
  }

  async function remove() {
    const text = [
      name(), hasEnded(job.value) ? ' is' : ' is killed at once, and is',
      ' forgotten, with its log, metrics and zip.', trials,
      ' Results that are in its bucket stay. This cannot be undone.',
    ];
    if (!await askToConfirm({ title: 'Delete this job?', text, verb: 'Delete job' }, signal)) return;
    await api.delete();
    select(id, false);
    navigate('/ui/jobs', { replace: true });
  }

  /** @param {() => Promise<void>} action */
  const attempt = (action) => () => action().then(() => problem.report(null), problem.report);

  /** @param {Job} now */
  function draw(now) {
    patch(header,
      h('div', {},
        h('div', { class: 'title' },
          h('h1', {}, now.name),
          h('span', { role: 'status' }, statusBadge(statusOf(now))),
          !hasEnded(now) && progressBar(now)),
        h('p', { class: 'muted' },
          h('span', { class: 'id' }, id),
          now.trial_of && [' · ', h('a', { href: jobPage(now.trial_of) }, 'A trial of this sweep')],
          now.description && ` · ${now.description}`)),
      h('div', { class: 'actions' },
        ['FAILED', 'HALTED'].includes(statusOf(now)) && !now.trial_of
        && button('Resume', { key: 'resume', icon: 'running', onclick: attempt(resume) }),
        hasEnded(now) && button('Serve', { key: 'serve', href: `/ui/deployments?job=${id}`, icon: 'upload' }),
        button('Run again', { href: `/ui/submit?from=${id}`, icon: 'again' }),
        !hasEnded(now) && button(halting ? 'Halting…' : 'Halt', {
          key: 'halt', icon: 'stop', 'aria-disabled': String(halting), onclick: attempt(halt),
        }),
        button('Delete', { key: 'delete', icon: 'trash', onclick: attempt(remove) })));
    patch(reasons, why(now));
  }

  job.watch(draw, signal);
  return h('div', { class: 'stack' }, header, reasons, submitWarnings(), problem.element);
}
