// Runs in the MAIN world of every frame, before the page's first script. It offers the API, and holds
// what the page does with it until `page.js` has come. With `relay-stub.js` it must stay within 4 KB.
import { HOOK, hookOf } from './page/hook.ts';
import { offerContexts } from './stub/contexts.ts';
import { hook } from './stub/hook.ts';
import { define } from './stub/offers.ts';
import { watchForSigns } from './stub/signs.ts';

// The worker runs this script again in open tabs, where an earlier copy may hold the page's tools.
const earlier = hookOf(window);
if (earlier?.document !== document) {
  // What the window's first, blank document was offered is of no use to this one.
  earlier?.withdraw();
  define(window, HOOK, hook);
  offerContexts();
  watchForSigns();
}
