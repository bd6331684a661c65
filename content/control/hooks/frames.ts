// A hidden page draws no frames unless the debugger makes it, so what it puts off until the next
// one, such as a grid's rows, would never come.
import { wrap } from './wrap.ts';

const pending = new Map<number, FrameRequestCallback>();

export function holdFrames(): void {
  wrap(window, 'requestAnimationFrame', (proceed, [callback]) => {
    if (typeof callback !== 'function') return proceed();
    const id = proceed([(time: number) => (pending.delete(id), callback(time))]) as number;
    pending.set(id, callback as FrameRequestCallback);
    return id;
  });
  wrap(window, 'cancelAnimationFrame', (proceed, [id]) => (pending.delete(id as number), proceed()));
}

export function drawFrame(): void {
  for (const [id, callback] of new Map(pending)) {
    if (!pending.has(id)) continue;
    cancelAnimationFrame(id);
    try {
      callback(performance.now());
    } catch (error) {
      reportError(error);
    }
  }
}
