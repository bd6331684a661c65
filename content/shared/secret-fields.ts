// Knows the fields that hold a password, a card or a one-time code.

/** Names run words together, so a short word counts only alone or beside one that it goes with. */
const SECRET_WORDS = new RegExp(
  [
    String.raw`pass(word|wd|code|phrase)|one time code|security code|expir`,
    String.raw`\b(pass|pwd|pin|otp|cc|csc)\b|\bcc(num|exp)|\bcv[vc]|cv[vc]\b`,
    String.raw`(\b|credit|debit|bank|gift|master|visa|pay|payment|billing)cards?\b|(credit|debit)card`,
    String.raw`card(num|n[or]\b|nbr|holder|owner|name|code|cv|sec|ver|pin|pan\b|month|year|data|info|detail|token)`,
  ].join('|'),
);
const NAMES = ['type', 'autocomplete', 'name', 'id', 'placeholder', 'aria-label', 'title'];

/** Fields stay in here, since "show password" turns them into ordinary ones. */
const secretFields = new WeakSet<Node>();
let watcher: MutationObserver | undefined;

/** Notices each password field under `root` that is revealed from now on. */
export function watchPasswords(root: Document | ShadowRoot): void {
  watcher ??= new MutationObserver((changes) => {
    for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === 'password') secretFields.add(target);
  });
  watcher.observe(root, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
}

/** Some pages reveal a password by putting a text field in its place, so the place is marked too. */
const secretPlaces = new WeakMap<Element, Set<number>>();
const placeOf = (field: Element): number => [...(field.parentElement?.children ?? [])].indexOf(field);

function notePlace(element: Element): void {
  const parent = element.parentElement;
  if (parent && element instanceof HTMLInputElement && element.type === 'password') {
    secretPlaces.set(parent, (secretPlaces.get(parent) ?? new Set<number>()).add(placeOf(element)));
  }
}

/** In this root alone. */
export function notePasswords(root: Document | ShadowRoot): void {
  watchPasswords(root);
  root.querySelectorAll('input').forEach(notePlace);
}

/** Goes through the whole page, into open shadow roots too. */
export function findPasswords(root: Document | ShadowRoot = document): void {
  notePasswords(root);
  for (const element of root.querySelectorAll('*')) if (element.shadowRoot) findPasswords(element.shadowRoot);
}

export function namesSecret(element: Element, labels: Iterable<Element>): boolean {
  const root = element.getRootNode() as Document;
  const named = (element.getAttribute('aria-labelledby') ?? '').split(/\s+/).map((id) => root.getElementById?.(id));
  const texts = [...labels, ...named].map((label) => label?.textContent);
  const words = [...NAMES.map((name) => element.getAttribute(name)), ...texts]
    .join(' ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/(card|cv[vc])(\d)/gi, '$1 $2')
    .replace(/[_-]/g, ' ');
  return SECRET_WORDS.test(words.toLowerCase());
}

/** A caller that asks of many fields passes their `labels`: the browser searches the page for each. */
export function isSecret(element: Element, labels?: Iterable<Element>): boolean {
  const isCustomField = element.localName.includes('-') && 'value' in element;
  if (!isCustomField && !element.matches('input, textarea, select')) return false;
  notePlace(element);
  const isMasked = !['', 'none'].includes(getComputedStyle(element).getPropertyValue('-webkit-text-security'));
  const isStandIn = element.parentElement && secretPlaces.get(element.parentElement)?.has(placeOf(element));
  const isNamed = namesSecret(element, labels ?? (element as HTMLInputElement).labels ?? []);
  if (isMasked || isStandIn || isNamed) secretFields.add(element);
  return secretFields.has(element);
}
