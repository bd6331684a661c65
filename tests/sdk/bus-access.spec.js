// Each way in which a NATS server can be guarded.
import { expect, test } from './fixtures.js';
import { certificates, operatorSetup } from './nats-credentials.js';
import { worker } from './scripted.js';

const PASSWORD = 'p@ss:w/ord,1';

/** Each gives the server's options, and for its address the proxy's options that do and do not get in. */
const GUARDS = {
  password: () => [
    ['--user', 'shop', '--pass', PASSWORD],
    (host) => [[`nats://shop:${encodeURIComponent(PASSWORD)}@${host}`], [`nats://shop:secret-too@${host}`]],
  ],
  token: () => [['--auth', 'secret-token'], (host) => [[`nats://secret-token@${host}`], [host]]],
  'credentials file': (folder) => {
    const { config, creds } = operatorSetup(folder);
    return [['--config', config], (host) => [[host, '--nats-creds', creds], [host]]];
  },
  TLS: (folder) => {
    const { ca, cert, key } = certificates(folder);
    const server = ['--tls', '--tlscert', cert, '--tlskey', key];
    return [server, (host) => [[`tls://${host}`, '--nats-ca', ca], [`tls://${host}`]]];
  },
  'client certificate': (folder) => {
    const { ca, cert, key } = certificates(folder);
    const server = ['--tlsverify', '--tlscert', cert, '--tlskey', key, '--tlscacert', ca];
    const trust = (host) => [`tls://${host}`, '--nats-ca', ca];
    return [server, (host) => [[...trust(host), '--nats-cert', cert, '--nats-key', key], trust(host)]];
  },
};

for (const [name, guard] of Object.entries(GUARDS)) {
  test(`a bus that wants a ${name}`, async ({ home, startNats, startProxy }) => {
    const [serverArgs, optionsFor] = guard(home.dir);
    const host = `127.0.0.1:${(await startNats(serverArgs)).port}`;
    const [[url, ...right], wrong] = optionsFor(host);
    const refusal = await home.cli('proxy', '--bind', '127.0.0.1:0', '--nats', ...wrong);
    expect(refusal).toMatchObject({ code: 1, stderr: expect.stringContaining(`cannot join NATS at ${host}`) });
    expect(refusal.stderr).not.toContain('secret');

    const a = await startProxy('--nats', url, ...right);
    home.env.TABMUX_NATS_URL = url;
    const [b, token] = [await startProxy(...right), await a.token('ada')];
    await worker(a, token, { hello: 'hi' });
    expect(await (await b.connect(token)).json('hello')).toBe('hi');
  });
}

test('TLS that was asked for is not dropped, and a bad URL is not quoted', async ({ home, startNats }) => {
  const { port } = await startNats();
  for (const url of [`tls://127.0.0.1:${port}`, `http://shop:secret@127.0.0.1:${port}`]) {
    const { code, stderr } = await home.cli('proxy', '--bind', '127.0.0.1:0', '--nats', url);
    expect([code, stderr.includes('secret')], stderr).toEqual([1, false]);
  }
});
