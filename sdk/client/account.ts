// Whose this page is. It takes the first user that it hears of, and only its own token changes that.
import { keep, kept } from './local.js';
import type { Credential, Owner } from './messages.js';

/** Tells pages that no worker reaches, in the back/forward cache or on the other kind, of a change of user. */
export const NOTE_KEY = 'tabmux-user:1';
const NOBODY: Credential = { owner: null, token: null, since: 0 };

export class Account {
  /** The latest sign-in or sign-out. It has a token only if that is this page's owner's. */
  credential: Credential = NOBODY;
  owner: Owner = null;
  #isSignedIn = false;
  #gaveToken = false;
  #hadNote = false;

  /** Whose events and requests are made now: the owner, from their token's arrival until a sign-out. */
  get user(): Owner {
    return this.#isSignedIn ? this.owner : null;
  }

  /** A tool that is registered before the page has named its user is for whoever that will be. */
  get toolOwner(): Owner {
    return this.#gaveToken ? this.user : null;
  }

  setToken(token: string | null, user?: string): void {
    const note = readNote() ?? NOBODY;
    const since = Math.max(Date.now(), this.credential.since + 1, note.since + 1);
    const { owner, expires } = token ? holderOf(token, user) : NOBODY;
    if (!owner || owner !== note.owner) keep(NOTE_KEY, { owner, since });
    this.#gaveToken ||= owner !== null;
    this.owner = owner ?? this.owner;
    this.hear({ owner, token: token || null, since, expires });
  }

  hear(news: Credential): void {
    const { since, token } = this.credential;
    if (news.since < since || (news.since === since && (token || !news.token))) return;
    this.owner ??= news.owner;
    this.credential = news.owner === this.owner ? news : { ...news, token: null };
    this.#isSignedIn = news.owner !== null && (this.#isSignedIn || this.credential.token !== null);
  }

  catchUp(): void {
    this.hear(readNote() ?? NOBODY);
  }

  hide(): void {
    this.#hadNote = readNote() !== undefined;
  }

  /** Many sites clear their storage at a sign-out. A worker that still has the token gives it back. */
  show(): void {
    if (this.#hadNote && !readNote()) {
      this.credential = { ...this.credential, token: null };
      this.#isSignedIn = false;
    }
    this.catchUp();
  }
}

/** The proxy checks the token. Here it only tells users apart. */
function holderOf(token: string, user?: string): Pick<Credential, 'owner' | 'expires'> {
  const { sub, exp } = claimsOf(token) ?? {};
  const name = sub ?? user;
  const owner = name === undefined ? `token:${digest(token)}` : `user:${String(name).toWellFormed()}`;
  return { owner, expires: typeof exp === 'number' ? exp * 1000 : undefined };
}

function claimsOf(token: string): { sub?: unknown; exp?: unknown } | null {
  try {
    const bytes = atob((token.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/'));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)))) as object;
  } catch {
    return null;
  }
}

/** FNV-1a, since an owner's name is stored and a token must not be. `crypto.subtle` is not on insecure sites. */
function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

function readNote(): Credential | undefined {
  const { owner, since } = kept<Credential>(NOTE_KEY) ?? {};
  return typeof since === 'number'
    ? { owner: typeof owner === 'string' ? owner : null, token: null, since }
    : undefined;
}
