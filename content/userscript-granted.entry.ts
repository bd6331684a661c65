// Starts a script that has grants, in a world of its own.
import { serveTools } from './page/serve.ts';
import { canConnect, Channel, connect } from './userscript/channel.ts';
import { faultOf, watchErrors } from './userscript/errors.ts';
import { grantedApi } from './userscript/grants.ts';
import { begin, onBody } from './userscript/launch.ts';
import { endMessageListenersWith } from './userscript/listeners.ts';

const NO_WORLD = 'It did not run: the browser gives at most 10 scripts with grants a world of their own in one page.';

/** Firefox's worlds hear of the page's uncaught errors, and not of their own. */
const IS_SANDBOX = !Object.is(window, globalThis);

function start(channel: Channel, signal: AbortSignal): void {
  watchErrors((fault) => channel.report(fault), IS_SANDBOX, signal);
  endMessageListenersWith(signal);
  const value = serveTools(() => connect('tools'), signal);
  for (const holder of [document, navigator]) {
    Object.defineProperty(holder, 'modelContext', { value, configurable: true });
  }
  const api = grantedApi(channel, signal);
  onBody((body) => {
    const runBody = (): void => {
      const running = body.call(window, api);
      if (IS_SANDBOX) running.catch((thrown) => channel.report(faultOf(thrown)));
    };
    if (!launch.readsValues) return runBody();
    const ready = Promise.withResolvers<void>();
    channel.listen((news) => news === 'ready' && ready.resolve());
    channel.keepOpen();
    void ready.promise.then(runBody);
  });
}

/** Answers the worker's question in `live.rs`, which then starts the script in a second world. */
function awaitRescue(): void {
  addEventListener(`tabmux-stranded-${launch.revision}`, (event) => event.preventDefault(), { once: true });
}

const run = begin();
if (run && !canConnect()) awaitRescue();
else if (run && secret) start(new Channel(run), run.signal);
else if (run) new Channel(run).report({ message: NO_WORLD, line: null });
