// Goes through what a person can see of a page, in order.
import { type Kind, kindOf } from './describe.ts';
import { contentOf, nameOf } from './names.ts';
import { isControl, isEditor, isProxy, isToggle, roleOf } from './roles.ts';
import { childrenOf, parentOf } from './tree.ts';

const SKIPPED = new Set(['script', 'style', 'noscript', 'template', 'head', 'datalist', 'title', 'desc', 'defs']);
const LEAVES = new Set([
  'select',
  'textarea',
  'input',
  'iframe',
  'frame',
  'object',
  'canvas',
  'video',
  'audio',
  'progress',
]);
const DEEPEST = 24;
/** A box that is taller holds more than one line. */
const LINE_HEIGHT = 40;

export interface Place {
  depth: number;
  cursor: string;
  /** The control whose name has this text already. */
  namedIn: Element | undefined;
  /** Its author calls its text decoration. */
  isDecoration: boolean;
  /** Except in an editor that draws its own text. */
  isInEditor: boolean;
  isVisible: boolean;
  keepsLines: boolean;
  /** Its children stand side by side, though CSS calls each a block. */
  isLine: boolean;
}

export interface Visitor {
  element(element: Element, kind: Kind, depth: number): void;
  text(text: Text, place: Place): void;
  /** A line of the page ends, or an element that was announced does. */
  boundary(isLineBreak: boolean): void;
  /** Between two things on one line. */
  gap(): void;
  isSatisfied(): boolean;
}

function holdsProxy(element: Element): boolean {
  for (let child = element.firstElementChild; child; child = child.nextElementSibling) if (isProxy(child)) return true;
  return false;
}

function isFoldedAway(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.contentVisibility === 'hidden' || element.hasAttribute('inert')) return true;
  if (style.overflowX === 'visible' || style.display === 'inline' || style.display === 'contents') return false;
  const isSliver = element.clientWidth <= 1 || element.clientHeight <= 1;
  // What is positioned escapes a box that is not.
  const clips = style.position !== 'static' || !element.querySelector('dialog, [role=dialog], [style*=fixed]');
  return (
    isSliver &&
    !holdsProxy(element) &&
    clips &&
    element !== document.body &&
    element !== document.documentElement &&
    !LEAVES.has(element.localName)
  );
}

export function walk(root: Element | null, visitor: Visitor): void {
  if (!root) return;
  // A styled checkbox is often hidden, and its label is what there is to see.
  const toggles = new Set<Element>();

  const visit = (element: Element, outer: Place): void => {
    const { localName } = element;
    if (SKIPPED.has(localName)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === 'none' || isFoldedAway(element, style)) return;
    const isBox = !(display.startsWith('inline') || display === 'contents');
    const isBeside = isBox && outer.isLine && element.clientHeight <= LINE_HEIGHT;
    const isBlock = (isBox && !isBeside) || localName === 'br';
    const place = { ...outer, cursor: style.cursor, isVisible: style.visibility === 'visible' };
    place.isDecoration ||= !place.isInEditor && element.getAttribute('aria-hidden') === 'true';
    place.isInEditor ||= holdsProxy(element);
    place.keepsLines ||= localName === 'pre';
    if (display !== 'contents') {
      place.isLine = element instanceof SVGElement || (display.endsWith('flex') && style.flexDirection === 'row');
    }
    if (isBlock) visitor.boundary(true);
    else if (isBeside) visitor.gap();

    let kind = place.isVisible && !toggles.has(element) ? kindOf(element, style, outer.cursor) : undefined;
    const toggle = element instanceof HTMLLabelElement && place.isVisible ? element.control : null;
    if (isToggle(toggle)) {
      const role = roleOf(toggle);
      const name = nameOf(toggle, role);
      if (!toggles.has(toggle))
        visitor.element(toggle, { role, name, takesRef: true, isScrollable: false }, place.depth);
      toggles.add(toggle);
      if (contentOf(element).text === name.text) place.namedIn = toggle;
      kind = undefined;
    }
    if (kind && !kind.takesRef && (place.isDecoration || place.namedIn) && kind.role !== 'frame') kind = undefined;
    if (kind) {
      visitor.element(element, kind, place.depth);
      if (isToggle(element)) toggles.add(element);
      place.depth = Math.min(place.depth + 1, DEEPEST);
      if (kind.name.isContent) place.namedIn = element;
      else if (isControl(kind.role)) place.namedIn = undefined;
    }

    if (!LEAVES.has(localName) && !isEditor(element)) {
      const isClosed = localName === 'details' && !element.hasAttribute('open');
      for (const child of childrenOf(element)) {
        if (visitor.isSatisfied()) return;
        if (child instanceof Element && (!isClosed || child.localName === 'summary')) visit(child, place);
        else if (child instanceof Text && !isClosed && place.isVisible) visitor.text(child, place);
      }
    }
    if (isBlock || kind) visitor.boundary(isBlock);
    if (isBeside) visitor.gap();
  };

  const parent = parentOf(root);
  const cursor = parent ? getComputedStyle(parent).cursor : '';
  visit(root, {
    depth: 0,
    cursor,
    namedIn: undefined,
    isDecoration: false,
    isInEditor: false,
    isVisible: true,
    keepsLines: false,
    isLine: false,
  });
  visitor.boundary(true);
}
