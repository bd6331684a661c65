// A recipe's request, with the page's session. Its tokens are looked up here, and stay here.
import { squeezed } from './names.ts';
import { PASSWORD } from './standing.ts';
import { queryAll } from './tree.ts';
import type { Body, Part, Request, Response } from './wire.ts';

const LIMIT_MS = 29_000;
/** A shorter value would be found in innocent text. */
const SHORTEST_SECRET = 8;

function cookies(): [string, string][] {
  const pairs = document.cookie.split('; ').map((pair) => /^([^=]*)=?(.*)$/s.exec(pair)!);
  return pairs.map(([, name, value]) => [name!, value!]);
}

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replaceAll('+', '%2B')}`).get('')!;
}

function tokenOf({ source, name }: Extract<Part, { token: unknown }>['token']): string | undefined {
  if (source === 'cookie') return cookies().flatMap(([own, value]) => (own === name ? decoded(value) : []))[0];
  const holders = queryAll(source === 'meta' ? 'meta' : 'input[type=hidden i]');
  const holder = holders.find((it) => it.getAttribute('name') === name);
  return holder instanceof HTMLMetaElement ? holder.content : (holder as HTMLInputElement | undefined)?.value;
}

const joined = (parts: Part[], escape = (token: string): string => token): string =>
  parts.map((part) => ('text' in part ? part.text : escape(tokenOf(part.token)!))).join('');

function encode(body: Body, headers: Headers): BodyInit {
  if ('json' in body) {
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return joined(body.json, (token) => JSON.stringify(token).slice(1, -1));
  }
  const form = body.form.isMultipart ? new FormData() : new URLSearchParams();
  for (const [name, parts] of body.form.fields) form.append(name, joined(parts));
  // The browser adds the boundary.
  if (body.form.isMultipart) headers.delete('content-type');
  return form instanceof FormData ? form : form.toString();
}

/** The markup has tokens in its fields and scripts. */
function readPage(html: string): { text: string; asksPassword: boolean } {
  const page = new DOMParser().parseFromString(html, 'text/html');
  const asksPassword = page.querySelectorAll(PASSWORD).length === 1;
  for (const silent of page.querySelectorAll('script, style, noscript, textarea, [hidden]')) silent.remove();
  for (const block of page.querySelectorAll('p, div, li, td, th, br, h1, h2, h3, h4')) block.after(' ');
  return { text: squeezed(page.body.textContent), asksPassword };
}

export async function request({ method, url, headers, body, wantsBody, mostBytes }: Request): Promise<Response> {
  const bodyParts = body === null ? [] : 'json' in body ? body.json : body.form.fields.flatMap(([, parts]) => parts);
  const tokens = [...headers.flatMap(([, parts]) => parts), ...bodyParts].filter((part) => 'token' in part);
  const lacking = tokens.find(({ token }) => !tokenOf(token));
  if (lacking) return { lacks: lacking };
  const secretsNow = (): string[] => [
    ...tokens.map(({ token }) => tokenOf(token) ?? ''),
    ...cookies().flatMap(([, value]) => (value.length < SHORTEST_SECRET ? [] : [value, decoded(value)])),
  ];
  const secrets = secretsNow();
  try {
    const sent = new Headers(headers.map(([name, parts]): [string, string] => [name, joined(parts)]));
    const options = { method, body: body && encode(body, sent), headers: sent, signal: AbortSignal.timeout(LIMIT_MS) };
    const response = await fetch(url, {
      ...options,
      mode: 'same-origin',
      credentials: 'same-origin',
      cache: 'no-store',
    });
    const { status, redirected, ok } = response;
    const isHtml = /html/i.test(response.headers.get('content-type') ?? '');
    const isNeeded = wantsBody || redirected || !ok;
    const blob = isNeeded ? await response.blob() : new Blob();
    if (blob.size > mostBytes) return { answered: { status, isHtml, body: wantsBody ? null : '', ledToSignIn: false } };
    const page = isHtml ? readPage(await blob.text()) : { text: await blob.text(), asksPassword: false };
    const spellings = [...secrets, ...secretsNow()]
      .filter(Boolean)
      .flatMap((it) => [it, encodeURIComponent(it), JSON.stringify(it).slice(1, -1), it.replaceAll('/', '\\/')]);
    const text = spellings.reduce((rest, secret) => rest.replaceAll(secret, '••••'), page.text);
    return { answered: { status, isHtml, body: text, ledToSignIn: redirected && page.asksPassword } };
  } catch {
    return 'unanswered';
  }
}
