// The code editor of the Scripts view, which loads this file when it first shows code.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { EditorState } from '@codemirror/state';
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--key)' },
  { tag: [tags.string, tags.regexp], color: 'var(--string)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--number)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

const theme = EditorView.theme({
  '&': { height: '100%' },
  '.cm-scroller': { fontFamily: 'var(--mono)' },
  '.cm-content': { caretColor: 'var(--text)' },
  '.cm-gutters': { borderColor: 'var(--line)', backgroundColor: 'var(--surface)', color: 'var(--muted)' },
  '.cm-activeLine': { backgroundColor: 'var(--surface)' },
});

class TabmuxEditor {
  readonly #view: EditorView;

  constructor(parent: Element, doc: string, readOnly: boolean) {
    const editing = [
      history(),
      indentOnInput(),
      highlightActiveLine(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of(
        ({ docChanged }) => docChanged && parent.dispatchEvent(new Event('change', { bubbles: true })),
      ),
    ];
    const extensions = [
      [lineNumbers(), bracketMatching(), javascript(), syntaxHighlighting(colours), theme],
      // Nothing may hide from a review, be it far to the right or among invisible characters.
      [EditorView.lineWrapping, highlightSpecialChars()],
      EditorView.contentAttributes.of({ 'aria-label': 'Script', tabindex: '0' }),
      readOnly ? EditorState.readOnly.of(true) : editing,
    ];
    this.#view = new EditorView({ parent, doc, extensions });
  }

  text(): string {
    return this.#view.state.doc.toString();
  }

  showLine(number: number): void {
    const { doc } = this.#view.state;
    const anchor = doc.line(Math.min(number, doc.lines)).from;
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
    this.#view.focus();
  }

  destroy(): void {
    this.#view.destroy();
  }
}

Object.assign(window, { TabmuxEditor });
