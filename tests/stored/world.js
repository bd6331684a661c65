// The sites that the samples were made on. Their origins have no port, so they are the same in every run.
import { Model } from '../chat/model.js';
import { serveSdk } from '../sdk/package.js';
import { built, fromRoot } from '../support/paths.js';
import { Site } from '../support/site.js';

export const SHOP = { origin: 'http://shop.test' };
export const BANK = { origin: 'http://bank.test' };
export const ADMIN = { origin: 'http://admin.localhost' };
export const APP = { origin: 'http://app.localhost' };

/** What the sample `servers.json` takes from the browser's environment. */
export const SERVER_ENV = { NODE: process.execPath, NOTES: fromRoot('tests/panel/notes-server.js') };

function shop() {
  const inputSchema = { type: 'object', properties: { item: { type: 'string', description: 'What to buy' } } };
  const add = (name, execute) =>
    document.modelContext.registerTool({ name, description: `The ${name} tool`, inputSchema, execute });
  add('buy', ({ item }) => (console.log('bought', item), { bought: item }));
  add('refund', () => Promise.reject(new Error('Too late')));
  add('close_account', () => 'Closed');
}

/** One server for all of them. `args` leads a browser to it. */
export async function startWorld() {
  const site = await Site.start();
  const { port } = site;
  site.origin = '';
  site.page(shop, { path: '/', body: '<button id="pay">Pay</button>' });
  site.file('/library.js', 'text/javascript', 'const GREETING = "Grüß dich";');
  serveSdk(site, built('sdk'), { body: '<button id="go">Gå vidare</button><input id="city">' });
  const models = ['OpenAI', 'Anthropic'].map((provider) =>
    Object.assign(new Model(site, provider), { url: 'http://model.test/v1' }),
  );
  site.origin = SHOP.origin;
  const rules = `MAP *.test 127.0.0.1:${port}, MAP *.localhost 127.0.0.1:${port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  return { models, args: [`--host-resolver-rules=${rules}`], stop: () => site.stop() };
}
