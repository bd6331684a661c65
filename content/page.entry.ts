// Takes over from `page-stub.js` in the MAIN world, once the page has shown that it uses WebMCP.
import { hookOf } from './page/hook.ts';
import { install } from './page/install.ts';

const hook = hookOf(window);
if (hook?.document === document && !hook.registry) install(hook);
