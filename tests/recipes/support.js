import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from '@playwright/test';

export const TOKEN = 'tok/en+7f3a9c51';
let files = 0;

/** Each `{{input}}` of the steps is a required string, unless `properties` has it. */
export function tool(name, steps, properties = {}) {
  const used = [...JSON.stringify(steps).matchAll(/{{(\w+)}}/g)].map(([, input]) => input);
  const required = [...new Set(used)].filter((input) => !(input in properties));
  const plain = required.map((input) => [input, { type: 'string', description: `The ${input}.` }]);
  const inputSchema = { type: 'object', required, properties: { ...Object.fromEntries(plain), ...properties } };
  return { name, description: `Does ${name}.`, inputSchema, steps };
}

export function writeFile(home, content) {
  const path = join(home.dir, `recipes-${++files}.json`);
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

export const fileOf = (site, ...tools) => ({ version: 1, site: site.origin, tools });

export async function addRecipes(home, site, ...tools) {
  const added = await home.cli('recipe', 'add', writeFile(home, fileOf(site, ...tools)));
  expect(added.code, added.stderr).toBe(0);
}

/** A recipe is listed with no tab, so it would be in the lists of the tests that share the browser. */
export const tidily = (test) =>
  test.extend({
    site: async ({ site, chrome }, use) => {
      await use(site);
      await chrome.home.cli('recipe', 'remove', site.origin);
    },
  });

export const recipesOf = async (home, site) =>
  JSON.parse((await home.cli('recipe', 'list', '--json')).stdout).filter((it) => it.site === site.origin);

export const ADD_NOTE = tool('add_note', [
  { do: 'goto', value: '/new' },
  { do: 'fill', target: 'textbox "Title"', value: '{{title}}' },
  { do: 'click', target: 'button "Create"' },
  { do: 'read', target: 'css=h1', as: 'heading' },
]);

const escape = (value) => value.replace(/[<&"]/g, (it) => `&#${it.charCodeAt(0)};`);

/** A small application that keeps its notes on the server. */
export class Notes {
  titles = [];
  button = 'Create';
  isSignedIn = true;

  constructor(site) {
    const page = (path, draw) =>
      site.route(path, async (request, response) => {
        if (!this.isSignedIn && path !== '/login') return response.writeHead(302, { location: '/login' }).end();
        const form = new URLSearchParams(await text(request));
        const { location, body } = draw(form, request.method === 'POST');
        if (location) return response.writeHead(303, { location }).end();
        const headers = { 'content-type': 'text/html; charset=utf-8', 'referrer-policy': 'no-referrer' };
        return response.writeHead(200, headers).end(`<!doctype html><title>Private title</title>${body}`);
      });
    const row = (title) => `<tr><td>${escape(title)}<td><form method=post onsubmit="return confirm('Private question')">
      <button name=gone value="${escape(title)}">Delete</button></form>`;
    page('/login', () => ({
      body: '<h1>Sign in</h1><input aria-label=Title><input type=password aria-label=Password>',
    }));
    page('/', (form, isPost) => {
      this.titles = this.titles.filter((title) => title !== form.get('gone'));
      const table = `<table><tr><th>Title<th>${this.titles.map(row).join('')}</table>`;
      return isPost ? { location: '/' } : { body: `<a href=/new>New note</a><p>Private banner</p>${table}` };
    });
    page('/new', (form, isPost) => {
      if (isPost) this.titles.push(form.get('title'));
      if (isPost) this.last = Object.fromEntries(form);
      const body = `<form method=post><label>Title <input name=title></label>
        <label>Colour <select name=colour><option>Red<option>Blue</select></label>
        <label><input type=checkbox name=pinned> Pinned</label>
        <label>Key <input type=password name=key autocomplete=new-password></label><button>${this.button}</button></form>`;
      return isPost ? { location: '/note' } : { body };
    });
    page('/note', () => ({ body: `<h1>${escape(this.titles.at(-1))}</h1><p>Private banner</p><a href=/>All</a>` }));
  }
}
