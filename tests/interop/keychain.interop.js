// A sign-in, kept in a real GNOME Keyring on a session bus of the test's own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { configure, eventually, expect, filesWith, run, test } from '../servers/fixtures.js';
import { Guarded, login, press } from '../servers/guarded.js';

test('tokens are kept, renewed and deleted in the keychain, and in no file @debugger', async ({ home, launch }) => {
  const env = { ...home.env, XDG_RUNTIME_DIR: home.dir };
  const address = `--address=${env.DBUS_SESSION_BUS_ADDRESS}`;
  const bus = spawn('dbus-daemon', ['--session', '--nofork', '--print-address', address], { env });
  await once(bus.stdout, 'data');
  const keyring = spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], { env });
  keyring.stdin.end('a password');
  const guarded = await Guarded.start();
  const ask = (program, ...args) => execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' });
  const kept = () => ask('secret-tool', 'search', '--all', 'service', 'tabmux');
  try {
    const names = ['--print-reply', '--dest=org.freedesktop.DBus', '/', 'org.freedesktop.DBus.ListNames'];
    await eventually(() => ask('dbus-send', ...names)).toContain('org.freedesktop.secrets');
    configure(home, { work: { url: guarded.url, share: true } });
    const signedIn = await login(home.env, 'work', press('Allow'));
    expect(signedIn).toEqual({ code: 0, output: expect.stringContaining('keychain') });
    expect(kept()).toContain(guarded.secrets[0]);

    await launch();
    const agent = await home.connect();
    expect((await run(agent, 'work__read')).text).toBe('read');
    guarded.accessTokens.clear();
    expect((await agent.call('work__read')).text).toBe('read');
    expect(guarded.secrets.filter((secret) => kept().includes(secret))).toEqual(guarded.secrets.slice(2));
    expect(filesWith(home, guarded.secrets)).toEqual([]);

    expect((await home.cli('logout', 'work')).code).toBe(0);
    expect(kept()).toBe('');
  } finally {
    guarded.stop();
    keyring.kill();
    bus.kill();
  }
});
