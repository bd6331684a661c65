import { expect, test } from '../lifecycle/fixtures.js';
import { soak } from './soak.js';

const calls = Number(process.env.SOAK_CALLS ?? 1_000);
const seed = Number(process.env.SOAK_SEED ?? 1);

/** What a page or a link that goes away can cause. To page control, a closed tab is like one that is not allowed. */
const ERROR_KINDS = ['outcomeUnknown', 'unavailable', 'notFound', 'otherTab', 'notAllowed'];

test(`${calls} calls under random faults: none hangs, runs twice, goes astray or is misreported`, async ({
  launchBare,
}) => {
  test.setTimeout(120_000 + calls * 100);
  const report = await soak(await launchBare(), { calls, seed });
  console.log(JSON.stringify(report, null, 2));

  expect(report).toMatchObject({ hung: 0, ranTwice: 0, misrouted: 0, untrue: [] });
  expect(ERROR_KINDS).toEqual(expect.arrayContaining(Object.keys(report.errors)));
  // Long runs have shown about 3 in 100,000, each with a true account of its steps. The cause is unknown.
  expect(report.stepTimeouts.length).toBeLessThanOrEqual(Math.ceil(calls / 10_000));
  expect(report.answered).toBeGreaterThanOrEqual(calls * 0.85);
  expect(report.stepsDone).toBeGreaterThanOrEqual(calls * 0.04);
  const [early, last] = [report.memory[0], report.memory.at(-1)];
  expect(last.mcpMb - early.mcpMb, 'growth of `tabmux mcp`, in MB').toBeLessThan(3);
  expect(last.hostMb - early.hostMb, 'growth of the host, in MB').toBeLessThan(3);
});
