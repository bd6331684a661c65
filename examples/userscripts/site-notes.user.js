// ==UserScript==
// @name        Site notes
// @namespace   tabmux.example
// @version     1.0
// @description Lets an agent keep notes about a site between conversations. The site cannot read them.
// @match       *://*/*
// @grant       GM.getValue
// @grant       GM.setValue
// @grant       GM.deleteValue
// @grant       GM.listValues
// @noframes
// ==/UserScript==

// One value a note, so that two tabs never overwrite each other's.
const PREFIX = `${location.origin} `;
const title = { type: 'string', minLength: 1, description: 'A short name for the note.' };

document.modelContext.registerTool({
  name: 'save_note',
  description: 'Keeps a note about this site for later conversations. It replaces a note with the same title.',
  inputSchema: {
    type: 'object',
    properties: { title, text: { type: 'string', description: 'What to remember.' } },
    required: ['title', 'text'],
  },
  async execute({ title, text }) {
    await GM.setValue(PREFIX + title, { title, text, page: location.href, saved: new Date().toISOString() });
    return `Saved "${title}".`;
  },
});

document.modelContext.registerTool({
  name: 'list_notes',
  description: 'Gives the notes that were saved about this site, newest first.',
  inputSchema: { type: 'object', properties: {} },
  annotations: { readOnlyHint: true },
  async execute() {
    const keys = (await GM.listValues()).filter((key) => key.startsWith(PREFIX));
    const notes = await Promise.all(keys.map((key) => GM.getValue(key)));
    return { notes: notes.sort((first, second) => second.saved.localeCompare(first.saved)) };
  },
});

document.modelContext.registerTool({
  name: 'delete_note',
  description: 'Deletes one note about this site.',
  inputSchema: { type: 'object', properties: { title }, required: ['title'] },
  async execute({ title }) {
    if (!(await GM.getValue(PREFIX + title))) throw new Error(`There is no note titled "${title}".`);
    await GM.deleteValue(PREFIX + title);
    return `Deleted "${title}".`;
  },
});
