// The soak's page steps. Each tells the server at once, so what a caller was told can be checked.

import { step } from '../control/tab.js';

/** More than the calls of two rounds, so that a button stands for one call at a time. */
const BUTTONS = 200;

const button = (slot) => `<button onclick="navigator.sendBeacon('/pressed?slot=${slot}')">${slot}</button>`;
export const CONTROLS = `<input aria-label=Note oninput="navigator.sendBeacon('/work?token=' + value)">
  ${Array.from({ length: BUTTONS }, (_, slot) => button(slot)).join('')}`;

/** What an agent takes from a result about one of its steps, which count from 1. */
function claimOf({ isError, text, _meta }, number) {
  const done = Number(/Steps? (?:1 to )?(\d+) w(?:as|ere) done/.exec(text)?.[1] ?? 0);
  if (!isError || number <= done) return 'ran';
  const isInDoubt = text.includes('had begun') ? number === done + 1 : _meta['tabmux/error'] === 'outcomeUnknown';
  return isInDoubt ? 'unknown' : 'no effect';
}

export class Steps {
  #pressers = new Map();

  /** `noteRun(token)` is told of each press. */
  constructor(sites, noteRun) {
    for (const site of sites) {
      site.route('/pressed', (request, response) => {
        noteRun(this.#pressers.get(Number(new URL(request.url, site.origin).searchParams.get('slot'))));
        response.end();
      });
    }
  }

  /** The arguments of a `page_act` in a tab of the site, and the claims that its result makes. */
  async plan(agent, site, index) {
    const { tabs = [] } = (await agent.call('list_tabs')).structuredContent ?? {};
    // A value that ends in a mark is typed in one piece.
    const tokens = [`press${index}`, `fill${index}.`];
    this.#pressers.set(index % BUTTONS, tokens[0]);
    const steps = [step('click', `button "${index % BUTTONS}"`), step('fill', 'textbox "Note"', tokens[1])];
    return {
      input: { tab: tabs.find((it) => it.origin === site.origin)?.tab ?? 'none', steps },
      claimsOf: (result) => tokens.map((token, place) => ({ token, claim: claimOf(result, place + 1) })),
    };
  }
}
