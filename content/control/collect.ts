// The nodes of a page, for the worker to prune and write.
import { describe } from './describe.ts';
import { nextRef, refFor, sweepRefs } from './refs.ts';
import { selectorFor } from './selector.ts';
import { walk } from './walk.ts';
import type { Node as OutlineNode, Tree } from './wire.ts';

const VALUE_CHARS = 1_000;
/** When the field itself is asked for. */
const WHOLE_VALUE_CHARS = 15_000;
const MOST_CHARS = 8_000_000;

export function collect(
  within: Element | null,
  { limit, hasSelectors }: { limit: number; hasSelectors: boolean },
): Tree {
  const nodes: OutlineNode[] = [];
  let run: OutlineNode | undefined;
  let [breaks, chars] = [false, 0];
  const isSatisfied = (): boolean => nodes.length >= limit || chars > MOST_CHARS;
  const add = (node: OutlineNode): OutlineNode => {
    if (breaks) node.breaks = true;
    [breaks, run] = [false, undefined];
    chars += node.value?.length ?? 0;
    nodes.push(node);
    return node;
  };

  walk(within ?? document.documentElement, {
    isSatisfied,
    element(element, kind, depth) {
      const node = add(describe(element, kind, depth, element === within ? WHOLE_VALUE_CHARS : VALUE_CHARS));
      if (kind.takesRef) node.ref = refFor(element, kind);
      if (hasSelectors && (kind.takesRef || element.hasAttribute('id'))) node.facts.push(['css', selectorFor(element)]);
    },
    text({ data, parentElement }, { depth, namedIn, isDecoration, keepsLines }) {
      if (namedIn || isDecoration) return;
      const text = (keepsLines ? data : data.replace(/\s+/g, ' ')).slice(0, MOST_CHARS);
      if (!run && breaks && !text.trim()) return;
      run ??= add({ depth, role: 'text', name: '', states: [], facts: [] });
      if (hasSelectors && parentElement && run.facts.length === 0) run.facts.push(['css', selectorFor(parentElement)]);
      run.name += !keepsLines && run.name.endsWith(' ') ? text.trimStart() : text;
      chars += text.length;
    },
    gap() {
      if (run && !run.name.endsWith(' ')) run.name += ' ';
    },
    boundary(isLineBreak) {
      breaks ||= isLineBreak;
      run = undefined;
    },
  });
  const isWhole = !isSatisfied();
  if (isWhole && !within) sweepRefs();
  return { nodes, isWhole, nextRef: nextRef() };
}
