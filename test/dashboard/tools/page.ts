import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { EngineProcess } from '../../../src/testing/process.ts';
import { TOKEN } from '../client.ts';

/** Ways to look at whichever page the running test has. */
export function partsOf(current: () => Page) {
  return {
    region: (name: string) => current().getByRole('region', { name, exact: true }),
    button: (name: string) => current().getByRole('button', { name, exact: true }),
    heading: () => current().getByRole('heading', { level: 1 }),
    main: () => current().locator('main'),
    picture: (name: string) => picture(current(), name),
    shownAt: (url: string, text: string) => shownAt(current(), url, text),
    noticeAfterClick: (button: Locator) => noticeAfterClick(current(), button),
  };
}

export const textOf = (locator: Locator) => expect.poll(() => locator.textContent());

/** Waits until the view at this address has the text, and returns all that it said at that moment. */
async function shownAt(page: Page, url: string, text: string) {
  let said: string | null = null;
  await page.goto(url);
  // The page hears of a new fragment in a task of its own, and shows the last view until then.
  await page.evaluate('new Promise((resolve) => setTimeout(resolve))');
  await expect.poll(async () => (said = await page.locator('main').textContent())).toContain(text);
  return said;
}

/** A notice goes after a few seconds, so the page itself must catch it. */
async function noticeAfterClick(page: Page, button: Locator) {
  await page.evaluate(`void (window.noticed = new Promise((resolve) => {
    const notice = document.querySelector('.notice');
    const changes = { childList: true, characterData: true, subtree: true };
    new MutationObserver(() => notice.textContent && resolve(notice.textContent)).observe(notice, changes);
  }))`);
  await button.click();
  return page.evaluate('noticed');
}

/** If SCREENSHOTS names a folder, saves the page there in light, in dark, and at a phone's width. */
async function picture(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  const size = page.viewportSize()!;
  for (const [look, colorScheme, width] of [
    ['phone', 'light', 375],
    ['dark', 'dark', size.width],
    ['light', 'light', size.width],
  ] as const) {
    await page.setViewportSize({ ...size, width });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}.${look}.png`), fullPage: true, animations: 'disabled' });
  }
}

/** What a terminal command prints. */
export async function terminal(url: string, line: string, env = {}) {
  const command = new EngineProcess(line.split(' '), { EVENKEEL_URL: url, EVENKEEL_TOKEN: TOKEN, ...env });
  await command.exited;
  return command.output;
}
