import { setTimeout as pause } from 'node:timers/promises';

export const quantile = (samples, share) => samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)];
export const median = (samples) => quantile(samples, 0.5);

/** How many milliseconds `action` takes. */
export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Asks again until there is an answer, and gives it. */
export async function until(read, what) {
  for (const deadline = Date.now() + 45_000; Date.now() < deadline; await pause(2)) {
    const answer = await read();
    if (answer) return answer;
  }
  throw new Error(`Timed out waiting until ${what}`);
}

/** `{[name]: value}` for each bridge, one after another. A bridge that fails has its error there. */
export async function forEach(bridges, measure) {
  const values = {};
  for (const bridge of bridges) {
    try {
      values[bridge.name] = await measure(bridge);
    } catch (error) {
      console.error(`  ${bridge.name}: ${error.message.slice(0, 200)}`);
      values[bridge.name] = error;
    }
  }
  return values;
}

export const mapValues = (values, change) =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, value instanceof Error ? value : change(value, name)]),
  );

/** Gives each bridge's samples. They take turns, in a rotating order, so that a change in load meets them all. */
export async function interleave(bridges, rounds, sample) {
  const samples = Object.fromEntries(bridges.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const working = bridges.filter(({ name }) => Array.isArray(samples[name]));
    const turns = working.map((_, turn) => working[(turn + round) % working.length]);
    for (const [name, value] of Object.entries(await forEach(turns, (bridge) => sample(bridge, round)))) {
      samples[name] = value instanceof Error ? value : samples[name].concat(value);
    }
  }
  return samples;
}
