// Passes on the errors of a script in the page's world. The page could make these up, and no more.
import { Channel } from './userscript/channel.ts';
import { faultEvent } from './userscript/errors.ts';
import { begin } from './userscript/launch.ts';

const run = begin();
if (run) {
  const channel = new Channel(run);
  const pass = (event: Event): void => channel.report(JSON.parse((event as CustomEvent<string>).detail));
  addEventListener(faultEvent(), pass, { signal: run.signal });
}
