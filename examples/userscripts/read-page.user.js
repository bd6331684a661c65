// ==UserScript==
// @name        Read any page
// @namespace   tabmux.example
// @version     1.0
// @description Lets an agent read a page as Markdown, list its links and get the selection.
// @match       *://*/*
// @grant       none
// @noframes
// ==/UserScript==

const PART_LENGTH = 20_000;
const SKIPPED = 'script, style, noscript, template, svg, nav, input, select, textarea, [aria-hidden="true"]';

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();
const block = (text) => `\n\n${text.trim()}\n\n`;
const wrap = (mark, text) => text.replace(/\S(.*\S)?/s, (words) => mark + words + mark);

function inside(element) {
  const assigned = element.assignedNodes?.({ flatten: true }) ?? [];
  const nodes = assigned.length > 0 ? assigned : (element.shadowRoot ?? element).childNodes;
  return Array.from(nodes, markdown).join('');
}

function isShown(element) {
  return element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === 'contents';
}

function list(element) {
  const item = (child, index) => {
    const marker = element.localName === 'ol' ? `${element.start + index}. ` : '- ';
    return (
      marker +
      inside(child)
        .trim()
        .replace(/\s*\n/g, `\n${' '.repeat(marker.length)}`)
    );
  };
  return block([...element.children].filter(isShown).map(item).join('\n'));
}

function table(element) {
  const cell = (child) => oneLine(inside(child)).replaceAll('|', '\\|');
  const [head = [], ...body] = [...element.rows].filter(isShown).map((row) => Array.from(row.cells, cell));
  return block([head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
}

function markdown(node) {
  if (node instanceof Text) return node.data.replace(/\s+/g, ' ');
  if (!(node instanceof HTMLElement) || node.matches(SKIPPED) || !isShown(node)) return '';
  const tag = node.localName;
  if (/^h[1-6]$/.test(tag)) return block(`${'#'.repeat(tag[1])} ${oneLine(inside(node))}`);
  switch (tag) {
    case 'a':
      return node.href ? `[${oneLine(inside(node))}](${node.href})` : inside(node);
    case 'b':
    case 'strong':
      return wrap('**', inside(node));
    case 'i':
    case 'em':
      return wrap('*', inside(node));
    case 'code':
      return wrap('`', node.textContent);
    case 'pre':
      return block(['```', node.innerText.trimEnd(), '```'].join('\n'));
    case 'blockquote':
      return block(inside(node).trim().replace(/^/gm, '> '));
    case 'img':
      return node.alt && `[Image: ${node.alt}]`;
    case 'br':
      return '\n';
    case 'ol':
    case 'ul':
      return list(node);
    case 'table':
      return table(node);
    default:
      return /^(inline|contents)/.test(getComputedStyle(node).display) ? inside(node) : block(inside(node));
  }
}

const annotations = { readOnlyHint: true, untrustedContentHint: true };

navigator.modelContext.registerTool({
  name: 'read_page',
  description: 'Reads the visible content of the page as Markdown. A long page comes in parts.',
  inputSchema: {
    type: 'object',
    properties: {
      selector: { type: 'string', description: 'A CSS selector for one element. The default is the main content.' },
      start: { type: 'integer', minimum: 0, description: 'The character at which to go on reading.' },
    },
  },
  annotations,
  execute({ selector, start = 0 }) {
    const root = selector ? document.querySelector(selector) : (document.querySelector('main') ?? document.body);
    if (!root) throw new Error(`Nothing on the page matches ${selector}.`);
    const text = markdown(root)
      .replace(/\s*\n\s*\n/g, '\n\n')
      .trim();
    const end = start + PART_LENGTH;
    const more = end < text.length ? `\n\n(${text.length - end} more characters: call again with start ${end}.)` : '';
    return text.slice(start, end) + more || 'There is no text here.';
  },
});

navigator.modelContext.registerTool({
  name: 'list_links',
  description: 'Lists the links of the page, each address once.',
  inputSchema: {
    type: 'object',
    properties: {
      containing: { type: 'string', description: 'Only links with this in their text or address.' },
      limit: { type: 'integer', minimum: 1, description: 'The most links to give. The default is 200.' },
    },
  },
  annotations,
  execute({ containing = '', limit = 200 }) {
    const links = new Map();
    for (const { href: url, innerText, ariaLabel } of document.links) {
      const text = oneLine(innerText || ariaLabel || '');
      const isWanted = `${text} ${url}`.toLowerCase().includes(containing.toLowerCase());
      if (isWanted && !url.startsWith('javascript:') && !links.get(url)?.text) links.set(url, { text, url });
    }
    return { total: links.size, links: [...links.values()].slice(0, limit) };
  },
});

navigator.modelContext.registerTool({
  name: 'get_selection',
  description: 'Gives the text that the user has selected on the page.',
  inputSchema: { type: 'object', properties: {} },
  annotations,
  execute: () => String(getSelection()) || 'Nothing is selected.',
});
