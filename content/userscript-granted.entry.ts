// Starts a script that has grants, in a world of its own.
import { serveTools } from './page/serve.ts';
import { canConnect, Channel, connect } from './userscript/channel.ts';
import { faultOf, watchErrors } from './userscript/errors.ts';
import { grantedApi } from './userscript/grants.ts';
import { begin, onBody } from './userscript/launch.ts';
import { endMessageListenersWith } from './userscript/listeners.ts';
import { reportStart } from './userscript/start.ts';

const NO_WORLD = 'It did not run: the browser gives at most 10 scripts with grants a world of their own in one page.';

/** Firefox's worlds hear of the page's uncaught errors, and not of their own. */
const IS_SANDBOX = !Object.is(window, globalThis);

function start(channel: Channel, signal: AbortSignal): void {
  watchErrors((fault) => channel.report(fault), IS_SANDBOX, signal);
  endMessageListenersWith(signal);
  const [value, registry] = serveTools(() => connect('tools'), signal);
  for (const holder of [document, navigator]) {
    Object.defineProperty(holder, 'modelContext', { value, configurable: true });
  }
  const api = grantedApi(channel, signal);
  const follow = reportStart(registry, (tools) => channel.send({ started: { tools } }), signal);
  onBody((body) => {
    const runBody = (): Promise<void> => {
      const running = body.call(window, api);
      return IS_SANDBOX ? running.catch((thrown) => channel.report(faultOf(thrown))) : running;
    };
    if (!launch.readsValues) return follow(runBody());
    const ready = Promise.withResolvers<void>();
    channel.listen((news) => news === 'ready' && ready.resolve());
    channel.keepOpen();
    follow(ready.promise.then(runBody));
  });
}

function giveUp(channel: Channel, signal: AbortSignal): void {
  channel.report({ message: NO_WORLD, line: null });
  reportStart(undefined, (tools) => channel.send({ started: { tools } }), signal);
}

/** Answers the worker's question in `live.rs`, which then starts the script in a second world. */
function awaitRescue(): void {
  addEventListener(`tabmux-stranded-${launch.revision}`, (event) => event.preventDefault(), { once: true });
}

const run = begin();
if (run && !canConnect()) awaitRescue();
else if (run && secret) start(new Channel(run), run.signal);
else if (run) giveUp(new Channel(run), run.signal);
