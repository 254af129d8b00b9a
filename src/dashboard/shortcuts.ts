import { flushSync } from 'react-dom';
import { navigate } from './route.ts';

const THEME_KEY = 'evenkeel-theme';
const { style } = document.documentElement;
style.colorScheme = localStorage.getItem(THEME_KEY) ?? '';

/** Going back to the system's theme forgets the choice, so the page follows the system again. */
export function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (style.colorScheme || system) === 'dark' ? 'light' : 'dark';
  style.colorScheme = next === system ? '' : next;
  localStorage.setItem(THEME_KEY, style.colorScheme);
}

/** None of them acts on the cluster. */
export const shortcuts: Record<string, { does: string; run: () => void }> = {
  o: { does: 'Go to the overview', run: () => navigate('/') },
  '/': { does: 'Search objects', run: search },
  j: { does: 'Next object; Enter opens it', run: () => stepThroughObjects(1) },
  k: { does: 'Previous object', run: () => stepThroughObjects(-1) },
  t: { does: 'Light or dark', run: switchTheme },
  '?': { does: 'This list', run: () => document.getElementById('help')!.click() },
};

export function onKey(event: KeyboardEvent): void {
  const shortcut = shortcuts[event.key];
  const busy = (event.target as Element).closest('input, select, dialog[open]');
  if (!shortcut || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut.run();
}

export function stepThroughObjects(step: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('a.object')];
  links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}

function search(): void {
  if (!document.getElementById('search')) flushSync(() => navigate('/objects'));
  document.getElementById('search')!.focus();
}
