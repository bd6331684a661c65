import { aim, aimAtFrame } from './aim.ts';
import { collect } from './collect.ts';
import { identify } from './durable.ts';
import { extract } from './extract.ts';
import { choose, enter, focus, verify } from './fields.ts';
import { drop, offer } from './files.ts';
import { find } from './find.ts';
import { introduce } from './frames.ts';
import { guard, unguard } from './guard.ts';
import { compose, insertText, pressKey } from './keyboard.ts';
import { forgetCaches } from './memo.ts';
import { movePointer, pressPointer, releasePointer } from './pointer.ts';
import { pulse } from './pulse.ts';
import { awaitReceipt, expectInput } from './receipt.ts';
import { countRefsFrom, elementOf, lastKnownAs } from './refs.ts';
import { request } from './request.ts';
import { scroll } from './scroll.ts';
import { standing } from './standing.ts';
import { unveil, veil } from './veil.ts';
import type { Command, Input, Request } from './wire.ts';

const optional = (ref: number | null): Element | null => (ref === null ? null : elementOf(ref));

function give(input: Input): void {
  if ('move' in input) movePointer(input.move);
  else if ('down' in input) pressPointer(input.down);
  else if ('up' in input) releasePointer(input.up);
  else if ('key' in input) pressKey(input.key);
  else insertText(input.text);
}

function dispatch(command: Exclude<Command, 'receipt' | { request: Request }>): unknown {
  if (command === 'unguard') return unguard();
  if (command === 'unveil') return unveil();
  if (command === 'back') return history.back();
  if (command === 'standing') return standing();
  if ('introduce' in command) return introduce(command.introduce);
  if ('collect' in command) return collect(optional(command.collect.within), command.collect);
  if ('find' in command) return find(command.find);
  if ('identify' in command) return identify(elementOf(command.identify.element), command.identify.isRead);
  if ('extract' in command) return extract(elementOf(command.extract.element), command.extract);
  if ('aim' in command) return aim(elementOf(command.aim));
  if ('aimAtFrame' in command) return aimAtFrame(command.aimAtFrame.frame, command.aimAtFrame.point);
  if ('guard' in command) return guard(elementOf(command.guard));
  if ('expect' in command) return expectInput(command.expect);
  if ('focus' in command) return focus(optional(command.focus));
  if ('enter' in command) return enter(elementOf(command.enter.field), command.enter.value);
  if ('compose' in command) return compose(command.compose);
  if ('verify' in command) return verify(lastKnownAs(command.verify.field), command.verify.value);
  if ('choose' in command) return choose(elementOf(command.choose.list), command.choose.label);
  if ('scroll' in command) return scroll(optional(command.scroll.area), command.scroll.to);
  if ('offer' in command) return offer(elementOf(command.offer.element), command.offer.files);
  if ('drop' in command) return drop(() => lastKnownAs(command.drop));
  if ('input' in command) return command.input.forEach(give);
  if ('pulse' in command) return pulse(command.pulse);
  return veil(command.veil);
}

export function obey(command: Command, nextRef: number, reply: (answer: unknown) => void): void {
  if (command === 'receipt') return awaitReceipt(reply);
  if (typeof command === 'object' && 'request' in command) return void request(command.request).then(reply);
  countRefsFrom(nextRef);
  // Input may remove its own frame, which can answer only until then.
  const replyInTime = (): void => reply(null);
  if (typeof command === 'object' && 'input' in command) addEventListener('pagehide', replyInTime);
  try {
    reply(dispatch(command));
  } finally {
    removeEventListener('pagehide', replyInTime);
    forgetCaches();
  }
}
