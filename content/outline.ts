// A page's structure as indented selectors, for a model to write tools against. It never reads what
// a field holds, and leaves out hidden elements, editable text and the queries of URLs.

const LENGTH = 12_000;
const ELEMENTS = 10_000;
const DEPTH = 100;
const SIMILAR_SIBLINGS = 3;
const TEXT_LENGTH = 80;
const CLASSES = 3;
const ATTRIBUTES = ['name', 'type', 'role', 'aria-label', 'placeholder', 'for', 'data-testid', 'contenteditable'];
const SKIPPED = 'script, style, noscript, template, svg, br, datalist, input[type=hidden i]';
const WRAPPERS = new Set(['div', 'span']);

const brief = (text: string): string => text.replace(/\s+/g, ' ').trim().slice(0, TEXT_LENGTH).toWellFormed();
const withoutQuery = (url: string): string => url.replace(/[?#].*/s, '');

function selector(element: Element): string {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, CLASSES).map((name) => `.${CSS.escape(brief(name))}`);
  const isButton = element.matches('input:is([type=submit i], [type=button i])');
  const attributes = [...ATTRIBUTES, ...(isButton ? ['value'] : [])].flatMap((name) => {
    const value = element.getAttribute(name);
    return value === null ? [] : [`[${name}=${JSON.stringify(brief(value))}]`];
  });
  return [element.localName, id ? `#${CSS.escape(brief(id))}` : '', ...classes, ...attributes].join('');
}

function ownText(element: Element): string {
  const nodes = [...element.childNodes].filter((node) => node instanceof Text);
  return brief(nodes.map((node) => node.data).join(' '));
}

const holdsTyping = (element: Element): boolean =>
  element.matches('textarea, output, [role=textbox]') || (element instanceof HTMLElement && element.isContentEditable);

function isShown(element: Element): boolean {
  const { display, visibility } = getComputedStyle(element);
  const isFolded = element.matches('[hidden="until-found"], details:not([open]) > :not(summary)');
  return !element.matches(SKIPPED) && !isFolded && display !== 'none' && visibility === 'visible';
}

/** Empty for a wrapper that has nothing to be known by. */
function describe(element: Element): string {
  const text = holdsTyping(element) ? '' : ownText(element);
  const link = brief(withoutQuery(element.getAttribute('href') ?? ''));
  const line = [selector(element), text && JSON.stringify(text), link && `-> ${link}`].filter(Boolean).join(' ');
  return WRAPPERS.has(line) ? '' : line;
}

export function outline(): string {
  let text = `${withoutQuery(location.href)}\n${JSON.stringify(brief(document.title))}\n`;
  let visited = 0;
  const isFull = (): boolean => text.length > LENGTH || visited > ELEMENTS;

  function visit(parent: ParentNode, indent: string, depth: number): void {
    const counts = new Map<string, number>();
    for (const element of parent.childNodes) {
      if (isFull()) return;
      if (!(element instanceof Element)) continue;
      visited++;
      if (!isShown(element)) continue;
      // The rows of a list are alike, but each field of a form matters.
      const kind = selector(element);
      const count = (counts.get(kind) ?? 0) + 1;
      counts.set(kind, count);
      if (count > SIMILAR_SIBLINGS && !element.querySelector('input[name], select[name], textarea[name]')) {
        if (count === SIMILAR_SIBLINGS + 1) text += `${indent}(more like ${kind})\n`;
        continue;
      }
      const line = describe(element);
      if (line) text += `${indent}${line}\n`;
      if (holdsTyping(element) || depth === DEPTH) continue;
      const inner = line ? `${indent} ` : indent;
      if (element.shadowRoot) {
        text += `${inner}(shadow root)\n`;
        visit(element.shadowRoot, `${inner} `, depth + 1);
      }
      visit(element, inner, depth + 1);
    }
  }

  visit(document.body ?? document, '', 0);
  return isFull() ? `${text}(the rest of the page is left out)\n` : text;
}
