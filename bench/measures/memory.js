import { execFileSync } from 'node:child_process';
import { forEach } from '../timing.js';

function processes() {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,rss=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return lines.map((line) => {
    const [id, parent, kilobytes] = line.trim().split(/\s+/, 3).map(Number);
    return { id, parent, megabytes: kilobytes / 1024, line };
  });
}

const family = (all, id) =>
  all
    .filter((one) => one.id === id)
    .concat(all.filter((one) => one.parent === id).flatMap((child) => family(all, child.id)));
const total = (some) => some.reduce((sum, one) => sum + one.megabytes, 0);

/** Resident megabytes of each bridge's stdio server and native host. */
export function nativeMemory(bridges) {
  const all = processes();
  return forEach(bridges, ({ serverId, browser }) =>
    total([serverId, browser.hostId()].flatMap((id) => family(all, id))),
  );
}

/** Resident megabytes of the browser process that runs a bridge's service worker. */
export function extensionMemory(bridges) {
  const all = processes();
  const inBrowser = ({ browser }) =>
    family(all, browser.child.pid).filter(({ line }) => line.includes('--extension-process'));
  return forEach(
    bridges.filter((bridge) => bridge.hasExtension),
    (bridge) => total(inBrowser(bridge)),
  );
}
