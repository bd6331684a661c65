// Animations that will end soon, and change more than a colour.
import { isWithin, roots } from './tree.ts';

const MOVES = /^(transform|translate|scale|rotate|top|left|right|bottom|(max)?(height|width)|margin.*|inset.*)$/i;
const LONGEST_MS = 2_000;

function* effects(): Generator<[Element, string[]]> {
  // A hidden page draws no frames, so its animations never get anywhere.
  if (document.hidden) return;
  for (const { effect, playState } of [...roots].flatMap((root) => root.getAnimations())) {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect) || !effect.target) continue;
    if (effect.pseudoElement || Number(effect.getComputedTiming().endTime) > LONGEST_MS) continue;
    yield [effect.target, effect.getKeyframes().flatMap((frame) => Object.keys(frame))];
  }
}

export const isMoving = (element: Element): boolean =>
  effects().some(([target, changed]) => changed.some((it) => MOVES.test(it)) && isWithin(element, target));

export const isAnimating = (): boolean =>
  effects().some(([, changed]) => changed.some((it) => it === 'opacity' || MOVES.test(it)));

/** In a hidden page, where a menu that waits for its animation's end would stay half open. */
export function skipAnimations(root: Document | ShadowRoot): void {
  for (const animation of root.getAnimations()) {
    const endTime = Number(animation.effect?.getComputedTiming().endTime);
    if (animation.playState !== 'running' || animation.playbackRate === 0 || !(endTime <= LONGEST_MS)) continue;
    animation.finish();
    animation.dispatchEvent(new AnimationPlaybackEvent('finish'));
  }
}
