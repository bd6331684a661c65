import { isDrawn, queryAll } from './tree.ts';
import type { Standing } from './wire.ts';

/** A page that asks for two is making a password, and not signing in. */
export const PASSWORD = 'input[type=password i]:not([autocomplete=new-password i])';

export function standing(): Standing {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return { status: navigation?.responseStatus ?? 0, asksPassword: queryAll(PASSWORD).filter(isDrawn).length === 1 };
}
