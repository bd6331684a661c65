// What the script listens to, from its first use on.
import { notePasswords } from '../shared/secret-fields.ts';
import { watchChoosers } from './files.ts';
import { hearFrames } from './frames.ts';
import { standGuard } from './guard.ts';
import { watchChanges, watchPage } from './pulse.ts';
import { forgetRefs } from './refs.ts';
import { onShadowRoot } from './tree.ts';

export function start(): void {
  notePasswords(document);
  hearFrames();
  standGuard();
  watchChoosers(window);
  watchPage();
  onShadowRoot((root) => {
    notePasswords(root);
    watchChanges(root);
    if (root.mode === 'closed') watchChoosers(root);
  });
  // A page that returns from the back/forward cache has been left, and its refs with it.
  addEventListener('pagehide', forgetRefs);
}
