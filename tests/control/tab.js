import { expect } from '@playwright/test';

/** `step('fill', 'textbox "Name"', 'Ada')`, with an object for anything else. */
export const step = (verb, target, value) => ({
  do: verb,
  ...(typeof target === 'object' ? target : { target, value }),
});

/** A controlled tab, as an agent has it. */
export class Tab {
  /** Grants the URL's site, and opens the page in a hidden tab. */
  static async open(home, agent, url) {
    expect(await home.cli('sites', 'control', new URL(url).origin)).toMatchObject({ code: 0 });
    const opened = await agent.call('open_page', { url });
    expect(opened.isError, opened.text).toBeFalsy();
    return new Tab(agent, opened.structuredContent.tab);
  }

  constructor(agent, handle) {
    Object.assign(this, { agent, handle });
  }

  call(tool, args, options) {
    return this.agent.call(tool, { tab: this.handle, ...args }, options);
  }

  async #text(tool, args, isError) {
    const result = await this.call(tool, args);
    expect(Boolean(result.isError), result.text).toBe(isError);
    return result.text;
  }

  read(args) {
    return this.#text('page_read', args, false);
  }

  act(...steps) {
    return this.#text('page_act', { steps }, false);
  }

  /** Gives the error. */
  fail(...steps) {
    return this.#text('page_act', { steps }, true);
  }

  /** The ref of the last line that has `label`, among those that `find` keeps. */
  async ref(label, find) {
    const lines = (await this.read({ find })).split('\n').filter((line) => line.includes(label));
    expect(lines, `a line has ${label}`).not.toEqual([]);
    return /\[(e\d+)\]/.exec(lines.at(-1))[1];
  }
}
