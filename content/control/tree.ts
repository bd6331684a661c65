// The tree as it is drawn: through shadow roots, closed ones too, and their slots.
import type { Point } from './wire.ts';

const HOSTS = /^(div|span|p|h[1-6]|article|aside|blockquote|body|footer|header|main|nav|section)$|-/;
const knownRoots = new WeakSet<ShadowRoot>();
/** Those whose changes and animations are watched. */
export const roots = new Set<Document | ShadowRoot>([document]);
let noteRoot: (root: ShadowRoot) => void;

export function onShadowRoot(listener: (root: ShadowRoot) => void): void {
  noteRoot = listener;
}

/** Firefox has none. */
const { dom } = chrome;

export function shadowOf(element: Element): ShadowRoot | null {
  if (!(element instanceof HTMLElement) || !HOSTS.test(element.localName)) return null;
  const inFirefox = (element as { openOrClosedShadowRoot?: ShadowRoot | null }).openOrClosedShadowRoot;
  const root = element.shadowRoot ?? inFirefox ?? dom?.openOrClosedShadowRoot(element) ?? null;
  if (root && !knownRoots.has(root)) {
    knownRoots.add(root);
    noteRoot(root);
  }
  return root;
}

// A form's controls shadow its properties by their names, and `id` and `name` are common ones.
const firstChild = Object.getOwnPropertyDescriptor(Node.prototype, 'firstChild')!.get!;

export function childrenOf(element: Element): Node[] {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length > 0) return assigned;
  const children: Node[] = [];
  for (let child = firstChild.call(shadowOf(element) ?? element) as Node | null; child; child = child.nextSibling) {
    children.push(child);
  }
  return children;
}

export function parentOf(node: Element | Text): Element | null {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const closed = parent.shadowRoot ? null : shadowOf(parent);
  const slots = closed ? [...closed.querySelectorAll('slot')] : [];
  return node.assignedSlot ?? slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

export function* ancestry(element: Element | null): Generator<Element> {
  for (let next = element; next; next = parentOf(next)) yield next;
}

export const isWithin = (inner: Element, outer: Element): boolean => ancestry(inner).some((it) => it === outer);

/** In every root under `scope`. */
export function queryAll(selector: string, scope: Document | Element | ShadowRoot = document): Element[] {
  const hosts = [...(scope instanceof Element ? [scope] : []), ...scope.querySelectorAll('*')];
  const inner = hosts.flatMap((host) => shadowOf(host) ?? []).flatMap((root) => queryAll(selector, root));
  return [...scope.querySelectorAll(selector), ...inner];
}

function descend(pick: (root: Document | ShadowRoot) => Element | null): Element | null {
  let element = pick(document);
  for (let root = element && shadowOf(element); root; root = shadowOf(element!)) {
    const inner = pick(root);
    if (!inner || inner.getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

export function elementAt({ x, y }: Point): Element | null {
  const hit = descend((root) => root.elementFromPoint(x, y));
  // Text that is slotted counts as its host's, though it is drawn in an element of the root.
  const root = hit && shadowOf(hit);
  return root?.elementsFromPoint(x, y).find((it) => it.getRootNode() === root) ?? hit;
}

export const focusedElement = (): Element | null => descend((root) => root.activeElement);

export function isDrawn(element: Element): boolean {
  if (getComputedStyle(element).display !== 'contents') return element.checkVisibility({ visibilityProperty: true });
  const parent = parentOf(element);
  return parent !== null && isDrawn(parent);
}
