import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, expect, test as base } from '../support/fixtures.js';
import { extensionUrl, fromRoot } from '../support/paths.js';
import { storesWith } from '../support/stores.js';

export { eventually, expect } from '../support/fixtures.js';

/** The panel as an ordinary tab, as wide as a side panel, found by roles and labels alone. */
export class Panel {
  errors = [];

  static async open(browser, view) {
    const panel = Object.assign(new Panel(), { page: await browser.context.newPage() });
    panel.page.on('pageerror', (error) => panel.errors.push(error.message));
    panel.page.on('console', (line) => line.type() === 'error' && panel.errors.push(line.text()));
    await panel.page.setViewportSize({ width: 360, height: 720 });
    await panel.page.goto(extensionUrl(`panel.html#${view}`));
    return panel;
  }

  get view() {
    return this.page.locator('.view:visible');
  }

  get rows() {
    return this.view.locator('a.row');
  }

  get details() {
    return this.page.getByRole('region', { name: 'Details' });
  }

  get result() {
    return this.page.getByRole('status', { name: 'Result' });
  }

  link(view) {
    return this.page.getByRole('navigation').getByRole('link', { name: view });
  }

  async go(view) {
    await this.link(view).click();
    await expect(this.link(view)).toHaveAttribute('aria-current', 'page');
  }

  /** Opens the first row that has this text. */
  async pick(text) {
    const row = this.rows.filter({ hasText: text }).first();
    await row.click();
    await expect(row).toHaveAttribute('aria-current');
  }

  button(name, within = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  field(name, role = 'textbox') {
    return this.view.getByRole(role, { name, exact: true });
  }

  search(text) {
    return this.view.getByRole('searchbox').fill(text);
  }

  rule(site, name) {
    return this.button(name, this.view.getByRole('group', { name: `Rule for ${site.origin}` }).first());
  }

  async run() {
    await this.button('Run').click();
    await expect(this.button('Copy the result as JSON')).toBeVisible();
  }

  async undo() {
    const offer = this.page.getByRole('region', { name: 'Latest deletion' });
    await this.button('Undo', offer).click();
    await expect(this.page.getByText('Undone', { exact: true })).toBeVisible();
  }

  async reloadOnceKept(text) {
    await eventually(() => storesWith(this.page, text)).toContain('drafts');
    await this.page.reload();
  }

  /** The text of the file that a button saves. */
  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.button(name).click()]);
    return readFileSync(await download.path(), 'utf8');
  }

  async upload(name, text, file = 'chosen.json') {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.button(name).click()]);
    await chooser.setFiles({ name: file, mimeType: 'application/json', buffer: Buffer.from(text) });
  }

  /** The text that a button copies. */
  async copied(name) {
    await this.page.evaluate(() => {
      navigator.clipboard.writeText = async (text) => void (window.copied = text);
    });
    await this.button(name).click();
    return this.page.evaluate(() => window.copied);
  }
}

/** Other tests' calls are in the shared browser's log too. */
export async function openCalls(openPanel, browser, site) {
  const panel = await openPanel(browser, 'calls');
  await panel.search(site.origin);
  return panel;
}

export const NOTES_SERVER = { command: process.execPath, args: [fromRoot('tests/panel/notes-server.js')] };

export function writeServers(home, mcpServers) {
  writeFileSync(join(home.dir, 'servers.json'), JSON.stringify({ mcpServers }));
}

export const test = base.extend({
  /** Opens a panel in a browser. The test fails if the panel panics, throws or logs an error. */
  openPanel: async ({}, use) => {
    const panels = [];
    await use(async (browser, view = '') => panels[panels.push(await Panel.open(browser, view)) - 1]);
    expect(panels.flatMap((panel) => panel.errors)).toEqual([]);
  },
});
