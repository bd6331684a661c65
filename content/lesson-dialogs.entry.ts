// In the page's own world while the user records: only there can a dialog's answer be seen.
import { wrap } from './control/hooks/wrap.ts';
import { ANSWERED } from './lesson/listen.ts';

const WRAPPED = Symbol.for('tabmux.lesson-dialogs');

if (!(WRAPPED in window)) {
  Object.defineProperty(window, WRAPPED, { value: true });
  for (const kind of ['alert', 'confirm', 'prompt'] as const) {
    wrap(window, kind, (proceed) => {
      const answer = proceed();
      const detail = answer === false || answer === null ? 'dismissed' : kind === 'prompt' ? 'text' : 'accepted';
      dispatchEvent(new CustomEvent(ANSWERED, { detail }));
      return answer;
    });
  }
}
