import { storeKeys } from '../../api/data.js';
import { card } from '../../components/blocks.js';
import { button } from '../../components/controls.js';
import { problemBox } from '../../components/notices.js';
import { h, patch } from '../../lib/dom.js';

/**
 * @param {string} name
 * @param {string} value
 */
const line = (name, value) => h('code', { class: 'secret' }, `export ${name}=${value}`);

/**
 * The user's own keys for the store, which are fetched only when they ask.
 * @param {AbortSignal} signal
 */
export function keysCard(signal) {
  const problem = problemBox();
  const lines = h('div', { class: 'problem', role: 'status' });
  const onclick = () => storeKeys(signal).then((keys) => patch(lines, line('AWS_ACCESS_KEY_ID', keys.access_key),
    line('AWS_SECRET_ACCESS_KEY', keys.secret_key), line('AWS_DEFAULT_REGION', keys.region)), problem.report);
  return card('Keys for aws', h('div', { class: 'stack inset' },
    h('p', { class: 'muted' }, 'With these, an S3 client reaches your buckets. A new password replaces them.'),
    lines, problem.element), button('Show my keys', { onclick }));
}
