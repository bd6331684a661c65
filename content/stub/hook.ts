import { Wish } from '../link/wish.ts';
import type { EarlyCall, Front, PageHook } from '../page/hook.ts';
import { BUILTINS } from '../page/save-builtins.ts';
import { withdraw } from './offers.ts';

export const { document, navigator, performance } = window;
export const fronts: Front[] = [];
export const calls: EarlyCall[] = [];
export const events: Event[] = [];

export const hook: PageHook = {
  document,
  late: document.scripts.length,
  saved: BUILTINS,
  fronts,
  calls,
  events,
  withdraw,
};

/** Asks for `page.js`, unless that has come. */
export const wish = (): unknown => hook.registry || performance.dispatchEvent(new Event(Wish.Made));
