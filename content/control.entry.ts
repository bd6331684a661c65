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

function answer({ site, nextRef, deadline, command }: Envelope): object {
  if (!isOf(site) || Date.now() > deadline) return { Err: 'otherSite' };
  try {
    return { Ok: obey(command, nextRef) ?? null };
  } catch (error) {
    return {
      Err: error instanceof Refused ? error.refusal : { unfit: `The page script failed: ${(error as Error).name}.` },
    };
  }
}

if (!globalThis.tabmuxControlIsLive?.()) {
  const [{ runtime }, ownDocument] = [chrome, document];
  globalThis.tabmuxControlIsLive = () => runtime.id !== undefined && document === ownDocument;
  start();
  runtime.onMessage.addListener(
    (message: { control?: string }, _sender, respond: (text: string) => void): undefined => {
      if (message.control && document === ownDocument)
        respond(JSON.stringify(answer(JSON.parse(message.control) as Envelope)));
    },
  );
}
