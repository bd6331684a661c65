// ==UserScript==
// @name        Tools for {host}
// @version     1
// @match       {site}/*
// @grant       none
// @noframes
// ==/UserScript==

navigator.modelContext.registerTool({
  name: 'get_title',
  description: 'Gives the title of the page.',
  inputSchema: { type: 'object', properties: {} },
  annotations: { readOnlyHint: true },
  execute: () => document.title,
});
