// Page control's script. The worker injects it, in the isolated world, into a document that an agent
// is about to read or work.
import { obey } from './control/commands.ts';
import { Refused } from './control/refusal.ts';
import { start } from './control/start.ts';
import type { Envelope } from './control/wire.ts';

declare global {
  var tabmuxControlIsLive: (() => boolean) | undefined;
}

function isOf(site: string): boolean {
  // A sandbox hides the origin, but not where the content is from.
  if (origin !== 'null' && origin !== 'file://') return origin === site;
  return location.href.startsWith(site) || location.href === 'about:srcdoc';
}

function answer({ site, nextRef, deadline, command }: Envelope, reply: (result: object) => void): void {
  if (!isOf(site) || Date.now() > deadline) return reply({ Err: 'otherSite' });
  try {
    obey(command, nextRef, (value) => reply({ Ok: value ?? null }));
  } catch (error) {
    reply({
      Err: error instanceof Refused ? error.refusal : { unfit: `The page script failed: ${(error as Error).name}.` },
    });
  }
}

if (!globalThis.tabmuxControlIsLive?.()) {
  const [{ runtime }, ownDocument] = [chrome, document];
  globalThis.tabmuxControlIsLive = () => runtime.id !== undefined && document === ownDocument;
  start();
  runtime.onMessage.addListener(
    (message: { control?: string }, _sender, respond: (text: string) => void): true | undefined => {
      if (!message.control || document !== ownDocument) return undefined;
      answer(JSON.parse(message.control) as Envelope, (result) => respond(JSON.stringify(result)));
      // A receipt and a request are answered later.
      return true;
    },
  );
}
