import { isDrawn, queryAll } from './tree.ts';
import type { Standing } from './wire.ts';

/** A page that asks for two is making a password, and not signing in. */
const PASSWORD = 'input[type=password i]:not([autocomplete=new-password i])';
const SIGN_IN = /\b(sign|log)[ -]?(in|on)\b/i;

/** Of this page, or of one that was only fetched and is not drawn. */
export function standingOf(page: Document, status: number): Standing {
  const shown = (selector: string): Element[] =>
    queryAll(selector, page).filter((it) => page !== document || isDrawn(it));
  const asksPassword = shown(PASSWORD).length === 1;
  const names = asksPassword ? `${page.title} ${shown('h1, h2')[0]?.textContent}` : '';
  return { status, asksPassword, namesSignIn: SIGN_IN.test(names) };
}

export function standing(): Standing {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return standingOf(document, navigation?.responseStatus ?? 0);
}
