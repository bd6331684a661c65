// A recipe's request, with the page's session. Its tokens are looked up here, and stay here.
import { squeezed } from './names.ts';
import { standingOf } from './standing.ts';
import { queryAll } from './tree.ts';
import type { Body, Part, Request, Response } from './wire.ts';

const LIMIT_MS = 29_000;
/** A shorter value would be found in innocent text. */
const SHORTEST_SECRET = 5;
const CREDENTIAL = /sess|token|[cx]srf|auth|secret|sid$|jwt/i;

type Token = Extract<Part, { token: unknown }>['token'];

function cookies(): [string, string][] {
  const pairs = document.cookie.split('; ').map((pair) => /^([^=]*)=?(.*)$/s.exec(pair)!);
  return pairs.map(([, name, value]) => [name!, value!]);
}

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replaceAll('+', '%2B')}`).get('')!;
}

function tokenOf({ source, name }: Token): string | undefined {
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
function textOf(page: Document): string {
  for (const silent of page.querySelectorAll('script, style, noscript, textarea, [hidden]')) silent.remove();
  for (const block of page.querySelectorAll('p, div, li, td, th, br, h1, h2, h3, h4')) block.after(' ');
  return squeezed(page.body.textContent);
}

/** A cookie may also hold a plain word, such as the user's name, which an answer must keep. */
function secretsOf(tokens: Token[]): string[] {
  const isCredential = ([name, value]: [string, string]): boolean =>
    CREDENTIAL.test(name) || (value.length >= 16 && /\d/.test(value));
  const values = cookies()
    .filter(isCredential)
    .map(([, value]) => decoded(value));
  return [...tokens.map((token) => tokenOf(token) ?? ''), ...values].filter((it) => it.length >= SHORTEST_SECRET);
}

function without(secrets: string[], text: string): string {
  const spellings = (it: string): string[] => [
    it,
    encodeURIComponent(it),
    JSON.stringify(it).slice(1, -1),
    it.replaceAll('/', '\\/'),
  ];
  return secrets.flatMap(spellings).reduce((rest, secret) => rest.replaceAll(secret, '••••'), text);
}

export async function request({ method, url, headers, body, wantsBody, mostBytes }: Request): Promise<Response> {
  const bodyParts = body === null ? [] : 'json' in body ? body.json : body.form.fields.flatMap(([, parts]) => parts);
  const parts = [...headers.flatMap(([, own]) => own), ...bodyParts];
  const tokens = parts.flatMap((part) => ('token' in part ? part.token : []));
  const token = tokens.find((it) => !tokenOf(it));
  if (token) return { lacks: { token } };
  // The answer may renew them.
  const earlier = secretsOf(tokens);
  try {
    const sent = new Headers(headers.map(([name, own]): [string, string] => [name, joined(own)]));
    const options = { method, body: body && encode(body, sent), headers: sent, signal: AbortSignal.timeout(LIMIT_MS) };
    const response = await fetch(url, {
      ...options,
      mode: 'same-origin',
      credentials: 'same-origin',
      cache: 'no-store',
    });
    const isHtml = /html/i.test(response.headers.get('content-type') ?? '');
    const blob = wantsBody || isHtml || !response.ok ? await response.blob() : new Blob();
    const text = blob.size > mostBytes ? '' : await blob.text();
    const page = new DOMParser().parseFromString(isHtml ? text : '', 'text/html');
    const standing = standingOf(page, response.status);
    const shown = without([...earlier, ...secretsOf(tokens)], isHtml ? textOf(page) : text);
    const redirectedTo = response.redirected ? response.url : null;
    return { answered: { standing, isHtml, body: blob.size > mostBytes && wantsBody ? null : shown, redirectedTo } };
  } catch {
    return 'unanswered';
  }
}
