/** @import { Page } from '../lib/router.js' */
import { signOut } from '../api/session.js';
import { h } from '../lib/dom.js';
import { theme, toggleTheme } from '../lib/theme.js';
import { iconButton } from './controls.js';
import { icon } from './icon.js';
import { problemBox } from './notices.js';

const SECTIONS = [
  { label: 'Jobs', href: '/ui/jobs' },
  { label: 'Serving', href: '/ui/deployments' },
  { label: 'Queue', href: '/ui/queue' },
  { label: 'Compare', href: '/ui/compare' },
  { label: 'Usage', href: '/ui/usage' },
  { label: 'Data', href: '/ui/data' },
  { label: 'Submit', href: '/ui/submit' },
];

export const logo = () => h('img', { class: 'logo', src: '/assets/icon.svg', alt: '' });

function themeButton() {
  const element = iconButton('moon', 'Dark theme', { onclick: toggleTheme });
  theme.watch((name) => {
    element.setAttribute('aria-pressed', String(name === 'dark'));
    element.replaceChildren(icon(name === 'dark' ? 'sun' : 'moon'));
  });
  return element;
}

/**
 * What is around every view.
 * @param {string} user
 */
export function shell(user) {
  const main = h('main', { tabindex: -1 });
  const links = SECTIONS.map(({ label, href }) => h('a', { href }, label));
  const problem = problemBox();
  const leave = () => signOut().then(() => location.assign('/'), problem.report);

  const header = h('header', { class: 'top' },
    h('button', { class: 'button skip', type: 'button', onclick: () => main.focus() }, 'Skip to the content'),
    h('div', { class: 'bar' },
      h('a', { class: 'brand', href: '/ui/jobs', 'aria-label': 'ffdl' }, logo(), 'ffdl'),
      h('nav', { 'aria-label': 'Main' }, links),
      h('a', { class: 'aside wide', href: '/docs' }, 'API'),
      h('a', { class: 'user', href: '/ui/account', title: 'Account', 'aria-label': `Account: ${user}` }, user),
      themeButton(),
      iconButton('signOut', 'Sign out', { onclick: leave })),
    problem.element);

  /** @param {Page} page */
  function markPage(page) {
    for (const link of links) link.ariaCurrent = link.pathname === page.section ? 'page' : null;
  }
  return { header, main, markPage };
}
