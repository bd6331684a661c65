// Passes on the errors and the start of a script in the page's world. The page could make these up, and no more.
import { Channel } from './userscript/channel.ts';
import { faultEvent } from './userscript/errors.ts';
import { begin } from './userscript/launch.ts';
import { startedEvent } from './userscript/start.ts';

const run = begin();
if (run) {
  const channel = new Channel(run);
  const newsOf = (event: Event) => JSON.parse((event as CustomEvent<string>).detail);
  const { signal } = run;
  addEventListener(faultEvent(), (event) => channel.report(newsOf(event)), { signal });
  const passStart = (event: Event): void => channel.send({ started: { tools: newsOf(event) } });
  addEventListener(startedEvent(), passStart, { once: true, signal });
}
