// Runs the snippets of docs/page-tools.md.
import { readFileSync } from 'node:fs';
import { fromRoot } from '../support/paths.js';
import { expect, expectNames, test } from './fixtures.js';

test("the manual's snippets work as it says", async ({ visit, agent, site }) => {
  const snippets = [...readFileSync(fromRoot('docs/page-tools.md'), 'utf8').matchAll(/^```(js|html)\r?\n(.*?)^```/gms)];
  const markup = snippets.map(([, language, code]) =>
    language === 'js' ? `<script type="module">${code}</script>` : code,
  );
  await visit(undefined, { body: `<a href="${site.page()}">Sound</a><a href="/gone">Broken</a>${markup.join('')}` });

  await expectNames(agent, site, ['add_to_cart', 'book_table', 'check_links']);
  expect((await agent.run(site, 'add_to_cart', { product: 'tea' })).structuredContent).toEqual({ items: 1 });
  expect((await agent.run(site, 'add_to_cart', { product: 'unicorn' })).text).toContain('That is out of stock.');
  expect((await agent.run(site, 'check_links')).structuredContent).toEqual({ broken: [`${site.origin}/gone`] });
  expect((await agent.run(site, 'book_table', { guest: 'Ada', seats: 2 })).text).toBe('Booked 2 seats for Ada.');
});
