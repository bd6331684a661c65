const option = (value, label) => `<option value="${value}">${label}</option>`;

/** Enough to take a form's schema past the size at which Codex compacts it. */
export const DEPOTS = Array.from({ length: 200 }, (_, index) => `d${index}`);

const form = (name, options) =>
  `<form toolname="${name}" tooldescription="A form"><select name="choice">${options.join('')}</select></form>`;

export const BODY = `
  <label>Guest <input id="guest"></label> <button id="book">Book</button> <p id="booked"></p>
  ${form('ship', [option('s1', 'By sea'), option('s2', 'By air')])}
  ${form(
    'collect',
    DEPOTS.map((depot) => option(depot, `The depot at gate ${depot}`)),
  )}`;

/** The page's script. */
export function shop({ texts, picture }) {
  const add = (name, execute, inputSchema) =>
    document.modelContext.registerTool({ name, description: `The ${name} tool`, inputSchema, execute });
  const takes = (properties, more) => ({ type: 'object', properties, ...more });
  const echo = (input) => `Got ${new URLSearchParams(input)}.`;
  const text = { type: 'string' };

  add('lax', echo, takes({ text }));
  add('strict', echo, takes({ text }, { additionalProperties: false }));
  add('rate', echo, takes({ stars: { enum: [1, 2] } }));
  add('export', ({ text }) => texts[text], takes({ text }));
  add('photo', () => ({
    content: [{ type: 'image', mimeType: 'image/png', data: picture }],
    structuredContent: { caption: 'A kettle' },
  }));
  add('checkout', () => {
    location.href = '/paid';
    return 'Ordered.';
  });

  const element = (id) => document.getElementById(id);
  element('book').onclick = () => {
    element('booked').textContent = `Booked for ${element('guest').value}`;
    void fetch(`/book?guest=${element('guest').value}`);
  };
}
