import type { Gesture } from '../control/wire.ts';

export const ANSWERED = 'tabmux-lesson-answered';

type Events = WindowEventMap & { [ANSWERED]: CustomEvent<string> };

/** Hears it before the page does, until the lesson is over. */
export type Listen = <Type extends keyof Events>(type: Type, listener: (event: Events[Type]) => void) => void;
export type Tell = (gesture: Gesture) => void;
