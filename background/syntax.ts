// Parses a userscript without running it, for `src/scripts/soundness.rs`. An extension may not compile
// text, and a parser in WASM would take the worker down with it when deep nesting overflows its stack.

type Parsed = { statements: number } | { error: { message: string; line: number } };

async function parseScript(source: string): Promise<Parsed> {
  // So that a start of the worker does not pay for it.
  const { parse } = await import('acorn');
  try {
    const options = { allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true };
    return { statements: parse(source, { ecmaVersion: 'latest', ...options }).body.length };
  } catch (thrown) {
    const { message, loc } = thrown as Error & { loc?: { line: number } };
    return { error: { message: message.replace(/ \(\d+:\d+\)$/, ''), line: loc?.line ?? 1 } };
  }
}

Object.assign(globalThis, { parseScript });
