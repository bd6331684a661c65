// Runs in the MAIN world of every frame, before the page's first script.
import { hookOf } from './page/hook.ts';
import { install } from './page/install.ts';

// The worker runs this script again in open tabs, where an earlier copy may hold the page's tools.
if (hookOf(window)?.document !== document) install();
