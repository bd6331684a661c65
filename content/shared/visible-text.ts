// The text of an element as the user sees it. `innerText` keeps what is transparent or clipped away.

/** Bounds the work for a click on a large element. */
const MAX_NODES = 500;

export function visibleText(element: Element, length: number): string {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = '';
  for (let count = 0; count < MAX_NODES && text.length <= length && walker.nextNode(); count++) {
    const node = walker.currentNode as Text;
    if (!node.data.trim() || isVisible(node)) text = (text + node.data).replace(/\s+/g, ' ').trimStart();
  }
  return text.trim();
}

function isVisible(node: Text): boolean {
  const range = document.createRange();
  range.selectNode(node);
  const { width, height, right, bottom } = range.getBoundingClientRect();
  const isOnPage = width > 0 && height > 0 && right + scrollX > 0 && bottom + scrollY > 0;
  if (!isOnPage || (node.parentElement && getComputedStyle(node.parentElement).visibility !== 'visible')) return false;
  for (let element = node.parentElement; element; element = element.parentElement) {
    const { display, opacity, overflow, contentVisibility } = getComputedStyle(element);
    if (display === 'contents' || element === document.body) continue;
    const box = element.getBoundingClientRect();
    const isClipped = overflow !== 'visible' && Math.min(box.width, box.height) <= 1 && element.parentElement;
    const isFolded = element.matches('details:not([open])') && !element.querySelector('summary')?.contains(node);
    if (isClipped || isFolded || opacity === '0' || contentVisibility === 'hidden') return false;
  }
  return true;
}
