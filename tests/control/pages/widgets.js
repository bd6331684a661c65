// A page of widgets that we did not write. Each tells its own model's state with `say`.

import '@shoelace-style/shoelace/dist/components/button/button.js';
import '@shoelace-style/shoelace/dist/components/checkbox/checkbox.js';
import '@shoelace-style/shoelace/dist/components/input/input.js';
import '@shoelace-style/shoelace/dist/components/option/option.js';
import '@shoelace-style/shoelace/dist/components/select/select.js';
import '@shoelace-style/shoelace/dist/themes/light.css';
import { defaultKeymap } from '@codemirror/commands';
import * as code from '@codemirror/view';
import { AllCommunityModule, createGrid, ModuleRegistry } from 'ag-grid-community';
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView } from 'prosemirror-view';
import 'prosemirror-view/style/prosemirror.css';
import { createElement } from 'react';
import { createRoot } from 'react-dom/client';
import Select from 'react-select';
import Sortable from 'sortablejs';

const models = {};

function add(html) {
  const box = document.body.appendChild(document.createElement('section'));
  box.innerHTML = html;
  return box;
}

add('<button>Report</button>').onclick = () => {
  for (const [name, read] of Object.entries(models)) say(`${name}: ${read()}`);
};

const flavours = ['Lemon', 'Mango', 'Mint'].map((label) => ({ label, value: label.toLowerCase() }));
const onChange = ({ value }) => (models.flavour = () => value);
createRoot(add('')).render(createElement(Select, { 'aria-label': 'Flavour', options: flavours, onChange }));

const source = new code.EditorView({
  parent: add(''),
  doc: 'old();',
  extensions: [code.keymap.of(defaultKeymap), code.EditorView.contentAttributes.of({ 'aria-label': 'Code' })],
});
models.code = () => source.state.doc.toJSON().join('/');

const letter = new EditorView(add(''), {
  state: EditorState.create({
    doc: schema.node('doc', null, schema.node('paragraph', null, schema.text('Old'))),
    plugins: [keymap(baseKeymap)],
  }),
  attributes: { 'aria-label': 'Letter' },
});
models.letter = () => letter.state.doc.textBetween(0, letter.state.doc.content.size, '/', '/');

const form = add(`<form><sl-input name=name label=Name></sl-input><sl-checkbox name=terms>Terms</sl-checkbox>
  <sl-select name=plan label=Plan><sl-option value=free>Free</sl-option><sl-option value=team>Team</sl-option></sl-select>
  <sl-button type=submit>Join</sl-button></form>`).firstChild;
form.onsubmit = (event) => {
  event.preventDefault();
  say(`joined: ${new URLSearchParams(new FormData(form))}`);
};

ModuleRegistry.registerModules([AllCommunityModule]);
const grid = createGrid(add('<div style="height:300px"></div>').firstChild, {
  columnDefs: [{ field: 'part' }, { field: 'stock', editable: true }],
  rowData: Array.from({ length: 10_000 }, (_, row) => ({ part: `Part ${row}`, stock: `${row} left` })),
});
models.stock = () => grid.getDisplayedRowAtIndex(9_999).data.stock;

for (const [name, forceFallback] of [
  ['Native', false],
  ['Pointer', true],
]) {
  const list = add([1, 2, 3].map((it) => `<div data-id=${it} style="padding:10px">${name} ${it}</div>`).join(''));
  const sortable = new Sortable(list, { forceFallback });
  models[name] = () => sortable.toArray();
}
