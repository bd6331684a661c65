// Keeps a tool for each `<form toolname>` in the document.
//
// This runs on every page, so it stays cheap: nothing is observed while the document is parsed,
// and after that only added nodes are searched. Only tool forms are observed in depth.
import type { Definition } from '../../wire.ts';
import { stringify } from '../builtins.ts';
import type { Provider } from '../provider.ts';
import type { Tool } from '../registry.ts';
import { attribute, TOOL_FORM, toolForms } from './form.ts';
import { schemaOf } from './schema.ts';
import { FormCaller } from './submit.ts';

interface Known {
  caller: FormCaller;
  definition: Definition;
  tool?: Tool;
}

export function watchForms(provider: Provider): void {
  if (document.readyState !== 'loading') return start(provider);
  document.addEventListener('readystatechange', () => start(provider), { once: true });
}

function start(provider: Provider): void {
  const known = new Map<HTMLFormElement, Known>();
  const insideForms = new MutationObserver((records) => {
    const formOf = ({ target }: MutationRecord): Element | null =>
      Element.prototype.closest.call(
        target instanceof Element ? target : (target.parentElement ?? document.documentElement),
        TOOL_FORM,
      );
    scan(new Set(records.map(formOf)));
  });

  /** Reads every form again, or only those that are new or have `changed`. */
  function scan(changed?: Set<Element | null>): void {
    const kept = (form: HTMLFormElement): Definition | undefined =>
      changed?.has(form) === false ? known.get(form)?.definition : undefined;
    const definitions = new Map(toolForms().map((form) => [form, kept(form) ?? define(form)]));
    for (const [form, { caller, tool, definition }] of known) {
      const current = definitions.get(form);
      if (current !== definition && tool?.text !== stringify(current)) tool?.remove();
      if (!tool && current?.name !== definition.name) provider.retract(definition.name);
      if (current) continue;
      caller.interrupt('The form left the page before it was submitted.');
      known.delete(form);
    }
    if (!changed) insideForms.disconnect();
    for (const [form, definition] of definitions) {
      if (kept(form)) continue;
      insideForms.observe(form, { subtree: true, childList: true, attributes: true, characterData: true });
      const entry = {
        caller: known.get(form)?.caller ?? new FormCaller(form),
        tool: known.get(form)?.tool,
        definition,
      };
      known.set(form, entry);
      if (!entry.tool || entry.tool.removed.aborted) entry.tool = add(definition, entry.caller);
    }
  }

  function add(definition: Definition, caller: FormCaller): Tool | undefined {
    try {
      if (!definition.name || !definition.description)
        throw new Error('A form needs both toolname and tooldescription.');
      return provider.registry.add(definition, (input, options) => caller.call(input, options));
    } catch (error) {
      provider.reject(definition.name, error);
      return undefined;
    }
  }

  function matters({ type, addedNodes, removedNodes }: MutationRecord): boolean {
    if (type === 'attributes') return true;
    if (known.size === 0) return holds(addedNodes, TOOL_FORM);
    // Labels and controls may stand outside their form.
    const parts = `${TOOL_FORM}, [form], label[for]`;
    return holds(addedNodes, parts) || holds(removedNodes, parts);
  }

  const everywhere = new MutationObserver((records) => records.some(matters) && scan());
  everywhere.observe(document, { subtree: true, childList: true, attributeFilter: ['toolname'] });
  scan();
}

function holds(nodes: NodeList, selector: string): boolean {
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index];
    if (node instanceof Element && (node.matches(selector) || (node.firstElementChild && node.querySelector(selector))))
      return true;
  }
  return false;
}

const define = (form: HTMLFormElement): Definition => ({
  name: attribute(form, 'toolname') ?? '',
  title: attribute(form, 'tooltitle') || undefined,
  description: attribute(form, 'tooldescription') ?? '',
  inputSchema: schemaOf(form),
  source: 'form',
});
