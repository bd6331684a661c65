// The draft's permissions policy: a frame may offer tools only if each `<iframe>` above it passes
// on the `tools` feature. A browser without WebMCP does not know the feature, so the frame asks
// every ancestor about its own child. An ancestor can then lie only about what it decides anyway.
import { Wish } from './wish.ts';

const QUESTION = 'tabmux:may-offer-tools';
const ANSWER = 'tabmux:frame-verdict';

interface FeaturePolicy {
  features(): string[];
  allowsFeature(feature: string): boolean;
}

/** What `policy_header.rs` has marked this document's response with, if its header limits `tools`. */
function headerAllows(): 'none' | 'self' | 'any' {
  const [response] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const marks = response?.serverTiming?.filter(({ name }) => name === 'tools-policy') ?? [];
  return marks.some(({ description }) => description === 'none') ? 'none' : marks.length > 0 ? 'self' : 'any';
}

/** Stays pending while an ancestor has no relay to vouch for its child. */
export async function mayOfferTools(): Promise<boolean> {
  const policy = (document as { featurePolicy?: FeaturePolicy }).featurePolicy;
  if (policy?.features().includes('tools')) return policy.allowsFeature('tools');
  if (headerAllows() === 'none') return false;
  let origin = window.origin;
  for (let child: Window = window; child !== child.parent; child = child.parent) {
    const answer = await ask(child.parent, origin);
    if (!answer.data.allowed) return false;
    origin = answer.origin;
  }
  return true;
}

/** Answers the frames below this one. */
export function vouchForChildren(): void {
  const onMessage = (event: MessageEvent): void => {
    const asker = event.source as Window | null;
    // Reading `data` copies it into this world, so other windows' messages are passed over first.
    const child = childTowards(asker);
    if (!child || !event.isTrusted || event.data?.type !== QUESTION) return;
    event.stopImmediatePropagation();
    const [origin, limit] = [String(event.data.origin), headerAllows()];
    const isWithinHeader = limit === 'any' || (limit === 'self' && origin === window.origin);
    const allowed = isWithinHeader && passesOnTools(containerOf(child, document), origin);
    asker?.postMessage({ type: ANSWER, nonce: event.data.nonce, allowed }, '*');
  };
  window.addEventListener('message', onMessage, true);
}

function ask(ancestor: Window, origin: string): Promise<MessageEvent<{ allowed: boolean }>> {
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join();
  return new Promise((resolve) => {
    const onMessage = (event: MessageEvent): void => {
      if (!event.isTrusted || event.source !== ancestor) return;
      if (event.data?.type !== ANSWER || event.data.nonce !== nonce) return;
      window.removeEventListener('message', onMessage, true);
      performance.removeEventListener(Wish.Answered, post);
      resolve(event);
    };
    const post = (): void => ancestor.postMessage({ type: QUESTION, nonce, origin }, '*');
    window.addEventListener('message', onMessage, true);
    // The ancestors get their relays with this frame's.
    performance.addEventListener(Wish.Answered, post);
    post();
  });
}

/** The child of this window that is, or holds, `descendant`. */
function childTowards(descendant: Window | null): Window | undefined {
  for (let frame = descendant; frame && frame !== frame.parent; frame = frame.parent) {
    if (frame.parent === window) return frame;
  }
  return undefined;
}

function containerOf(child: Window, root: ParentNode): HTMLIFrameElement | undefined {
  const direct = [...root.querySelectorAll('iframe')].find((frame) => frame.contentWindow === child);
  if (direct) return direct;
  for (const element of root.querySelectorAll('*')) {
    const shadowRoot = shadowRootOf(element);
    const nested = shadowRoot && containerOf(child, shadowRoot);
    if (nested) return nested;
  }
  return undefined;
}

/** Content scripts may enter closed roots too, each browser in its own way. */
function shadowRootOf(element: Element): ShadowRoot | null {
  if (!(element instanceof HTMLElement)) return null;
  const { dom } = chrome;
  return Reflect.get(element, 'openOrClosedShadowRoot') ?? dom?.openOrClosedShadowRoot(element) ?? null;
}

function passesOnTools(container: HTMLIFrameElement | undefined, origin: string): boolean {
  const directives = (container?.getAttribute('allow') ?? '').split(';');
  const tools = directives.map((text) => text.trim().split(/\s+/)).find(([name]) => name === 'tools');
  if (!container || !tools) return origin === window.origin;
  const source = container.src && !container.hasAttribute('srcdoc') ? originOf(container.src) : 'null';
  const keywords = new Map([
    ['*', origin],
    ["'self'", window.origin],
    ["'src'", source === 'null' ? window.origin : source],
  ]);
  const allowlist = tools.length > 1 ? tools.slice(1) : ["'src'"];
  return allowlist.some((entry) => (keywords.get(entry.toLowerCase()) ?? originOf(entry)) === origin);
}

const originOf = (url: string): string | undefined => URL.parse(url)?.origin;
