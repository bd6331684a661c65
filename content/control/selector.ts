// A short selector for an element, for whoever writes a script against the page.

const ATTRIBUTES = ['name', 'data-testid', 'aria-label', 'type'];
const CLASSES = 2;

export function selectorFor(element: Element): string {
  const id = element.getAttribute('id');
  if (id) return `#${CSS.escape(id.slice(0, 80))}`;
  const attribute = ATTRIBUTES.find((name) => element.hasAttribute(name));
  const own = attribute
    ? `[${attribute}=${JSON.stringify(element.getAttribute(attribute)!.slice(0, 80))}]`
    : [...element.classList]
        .slice(0, CLASSES)
        .map((name) => `.${CSS.escape(name.slice(0, 80))}`)
        .join('');
  const anchor = element.parentElement?.closest('[id]:not([id=""])');
  return `${anchor ? `${selectorFor(anchor)} ` : ''}${element.localName}${own}`;
}
