import { storesWith } from '../support/stores.js';
import { expect, test as base } from '../userscripts/support.js';
import { KEY, Model } from './model.js';

export { eventually, expect } from '../support/fixtures.js';

/** The Chat view, as a user works it. */
export class Chat {
  /** Opens a panel with this model and a new conversation. */
  static async open(browser, model, settings) {
    const chat = new Chat(await browser.openPanel('chat/model'), model);
    await chat.page.setViewportSize({ width: 360, height: 680 });
    await chat.configure(settings);
    await chat.click('New conversation');
    await chat.scope.selectOption('All sites');
    return chat;
  }

  constructor(page, model) {
    Object.assign(this, { page, model });
    this.view = page.getByRole('region', { name: 'Chat', exact: true });
    this.log = this.view.getByRole('log');
    this.message = this.view.getByRole('textbox', { name: 'Message' });
    this.scope = this.view.getByLabel('Use the tools of');
  }

  /** Fills in the model settings, which must be showing. */
  async configure({ key = KEY, steps = 20, tools = 64, context = '' } = {}) {
    await this.view.getByRole('combobox', { name: 'Provider' }).selectOption(this.model.provider);
    const fields = {
      'Base URL': this.model.url,
      'API key': key,
      Model: 'scripted',
      'Context, in tokens': context,
      'Steps a message': steps,
      'Tools listed': tools,
    };
    for (const [name, value] of Object.entries(fields))
      await this.view.getByLabel(name, { exact: true }).fill(String(value));
    await this.click('Save');
  }

  button(name) {
    return this.view.getByRole('button', { name, exact: true });
  }

  click(name) {
    return this.button(name).click();
  }

  async send(text) {
    await this.message.fill(text);
    await this.message.press('Enter');
  }

  /** Waits until the run is over and the conversation ends with this text. */
  async ends(text) {
    await expect(this.log.locator('.chat-entry').last()).toContainText(text);
    await expect(this.button('Send')).toBeVisible();
  }

  storesWith(text) {
    return storesWith(this.page, text);
  }

  question(tool) {
    return this.log.getByRole('group', { name: `Run ${tool}?` });
  }

  answer(tool, choice) {
    return this.question(tool).getByRole('button', { name: choice, exact: true }).click();
  }
}

export const test = base.extend({
  /** Call it once the sites' tools are listed, and the panel starts with them. */
  openChat: ({ chrome, newSite }, use) =>
    use(async ({ provider = 'OpenAI', ...settings } = {}) =>
      Chat.open(chrome, new Model(await newSite(), provider), settings),
    ),

  /** Opens a page that runs `script`, and gives it with the stable names of these of its tools. */
  openTools: ({ chrome, agent }, use) =>
    use(async (site, script, ...tools) => {
      const page = await chrome.open(site.page(script));
      const names = {};
      for (const tool of tools) names[tool] = (await agent.tool(site, tool)).name;
      return { page, ...names };
    }),
});

/** For a page: `count` adds one, and `read` says how far it has come. */
export function counter() {
  window.count = 0;
  const { modelContext } = navigator;
  modelContext.registerTool({ name: 'count', description: 'Adds one', execute: () => `Counted ${++window.count}` });
  modelContext.registerTool({
    name: 'read',
    description: 'Reads',
    annotations: { readOnlyHint: true },
    execute: () => `At ${window.count}`,
  });
}
