import type { Refusal } from './wire.ts';

export class Refused {
  constructor(readonly refusal: Refusal) {}
}

export const unfit = (why: string): Refused => new Refused({ unfit: why });
