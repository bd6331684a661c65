// Runs in the ISOLATED world of a frame that uses WebMCP, and of its ancestors. It holds the port, out
// of the page's reach.
import { offerToPage } from './link/channel.ts';
import { vouchForChildren } from './link/frame-policy.ts';
import { PortLink } from './link/port.ts';
import { PORT_NAME } from './wire.ts';

declare global {
  var tabmuxRelayIsLive: (() => boolean) | undefined;
}

// The worker runs this script again in open tabs. That matters only if the extension that ran it
// before has since been reloaded, which takes the id from its `runtime`. A new frame also keeps its
// window, and so this variable, when it leaves its first, blank document.
if (!globalThis.tabmuxRelayIsLive?.()) {
  const [{ runtime }, ownDocument] = [chrome, document];
  globalThis.tabmuxRelayIsLive = () => runtime.id !== undefined && document === ownDocument;
  vouchForChildren();
  offerToPage((events) => new PortLink(() => runtime.connect({ name: PORT_NAME }), events));
}
