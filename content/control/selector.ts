// Selectors for an element: a short one for whoever writes a script, and a lasting one for a recipe.
import { isDrawn, queryAll } from './tree.ts';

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

const PASSING = /\d|active|focus|hover|select|open|show|visible|checked|current|[^\w-]/;

/** Leaves out what a build or a state has made. */
function lastingPart(element: Element): string {
  const id = element.getAttribute('id');
  if (id && !PASSING.test(id)) return `#${CSS.escape(id)}`;
  const attribute = ['data-testid', 'name'].find((name) => element.hasAttribute(name));
  if (attribute) return `${element.localName}[${attribute}=${JSON.stringify(element.getAttribute(attribute))}]`;
  const classes = [...element.classList].filter((name) => !PASSING.test(name)).slice(0, CLASSES);
  return [element.localName, ...classes.map(CSS.escape)].join('.');
}

/** What the element has in common with the siblings that are built like it. */
export const kindSelector = (element: Element): string =>
  [
    element.localName,
    ...[...element.classList]
      .filter((name) => !PASSING.test(name))
      .slice(0, 1)
      .map(CSS.escape),
  ].join('.');

export function uniqueSelector(element: Element): string | undefined {
  const isUnique = (selector: string): boolean => {
    const found = queryAll(selector).filter((it) => it === element || isDrawn(it));
    return found.length === 1 && found[0] === element;
  };
  const link = element.localName === 'a' ? element.getAttribute('href') : null;
  const byPath = link && /^\/[\w/.-]*$/.test(link) ? [`a[href="${link}"]`] : [];
  const own = [...byPath, lastingPart(element)].find(isUnique);
  if (own) return own;
  let path = '';
  for (let next: Element | null = element; next; next = next.parentElement) {
    const [inner, part]: [Element, string] = [next, lastingPart(next)];
    if (inner !== element && isUnique(`${part} ${lastingPart(element)}`)) return `${part} ${lastingPart(element)}`;
    const alike = [...(inner.parentNode?.children ?? [])].filter((it) => it.localName === inner.localName);
    const place = alike.filter((it) => it.matches(part)).length > 1 ? `:nth-of-type(${alike.indexOf(inner) + 1})` : '';
    path = part + place + (path && ` > ${path}`);
    if (isUnique(path)) return path;
  }
  return undefined;
}
