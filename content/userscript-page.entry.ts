// Starts a script that has no grant, in the page's world.
import { hookOf } from './page/hook.ts';
import { faultEvent, watchErrors } from './userscript/errors.ts';
import { basics, begin, onBody } from './userscript/launch.ts';
import { endMessageListenersWith } from './userscript/listeners.ts';
import { isCalling } from './userscript/owner.ts';
import { nextTask, reportStart, startedEvent } from './userscript/start.ts';

const signal = begin()?.signal;
if (signal) {
  const owner = { name: launch.info.script.name, signal };
  // It stays after the run has ended, to turn away what the script's timers still register.
  hookOf(window)?.resolvers?.add(() => (isCalling() ? owner : undefined));
  // Later, since at `document-start` the reporter may not be there yet.
  const tell = (type: string) => (news: unknown) =>
    void nextTask().then(() => dispatchEvent(new CustomEvent(type, { detail: JSON.stringify(news) })));
  watchErrors(tell(faultEvent()), true, signal);
  endMessageListenersWith(signal);
  const follow = reportStart(hookOf(window)?.registry, tell(startedEvent()), signal);
  onBody((body) => follow(body.call(window, basics())));
}
