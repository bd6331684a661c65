// Starts a script that has no grant, in the page's world.
import { hookOf } from './page/hook.ts';
import { type Fault, faultEvent, watchErrors } from './userscript/errors.ts';
import { basics, begin, onBody } from './userscript/launch.ts';
import { endMessageListenersWith } from './userscript/listeners.ts';
import { isCalling } from './userscript/owner.ts';

const signal = begin()?.signal;
if (signal) {
  const owner = { name: launch.info.script.name, signal };
  // It stays after the run has ended, to turn away what the script's timers still register.
  hookOf(window)?.resolvers.add(() => (isCalling() ? owner : undefined));
  // Later, since at `document-start` the reporter may not be there yet.
  const report = (fault: Fault): void =>
    void setTimeout(() => dispatchEvent(new CustomEvent(faultEvent(), { detail: JSON.stringify(fault) })));
  watchErrors(report, true, signal);
  endMessageListenersWith(signal);
  onBody((body) => body.call(window, basics()));
}
