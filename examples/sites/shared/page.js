export const byId = (id) => document.getElementById(id);

/** `element('p', {className: 'note'}, 'text')`. Strings stay text. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Whether each word of the query is somewhere in the texts, in the plural or not. */
export function matches(query, ...texts) {
  const haystack = texts.join(' ').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) =>
      [word, word.replace(/(?<=...)s$/, ''), word.replace(/(?<=...)es$/, '')].some((form) => haystack.includes(form)),
    );
}

/** Says in the page's corner what has just happened. */
export function announce(text) {
  byId('activity').replaceChildren(element('p', {}, text));
}

/** Plain WebMCP. In a browser without it, the site is an ordinary one. */
export function registerTools(...tools) {
  for (const tool of tools) document.modelContext?.registerTool(tool);
}
