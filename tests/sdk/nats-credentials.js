// Throw-away credentials for a NATS server, as files in a folder.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jwt } from './scripted.js';

/** An authority, and a certificate of its for 127.0.0.1 that serves both ends. */
export function certificates(folder) {
  const [ca, caKey, cert, key] = ['ca.pem', 'ca.key', 'cert.pem', 'cert.key'].map((name) => join(folder, name));
  const common = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  const make = (...args) => execFileSync('openssl', [...common, ...args], { stdio: 'pipe' });
  make('-subj', '/CN=authority', '-out', ca, '-keyout', caKey);
  const uses = ['subjectAltName=IP:127.0.0.1', 'basicConstraints=CA:FALSE', 'extendedKeyUsage=serverAuth,clientAuth'];
  const signed = ['-CA', ca, '-CAkey', caKey, ...uses.flatMap((use) => ['-addext', use])];
  make('-subj', '/CN=bus', '-out', cert, '-keyout', key, ...signed);
  return { ca, cert, key };
}

/** An NKey's text: base32 of its bytes and their CRC-16. */
function spell(...bytes) {
  let sum = 0;
  for (const byte of bytes) {
    sum ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) sum = ((sum << 1) ^ (sum & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  const bits = [...bytes, sum & 255, sum >> 8].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return bits.replace(/.{1,5}/g, (five) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'[parseInt(five.padEnd(5, '0'), 2)]);
}

function nkey(letter) {
  const { privateKey } = generateKeyPairSync('ed25519');
  const [{ x, d }, kind] = [privateKey.export({ format: 'jwk' }), (letter.charCodeAt(0) - 65) << 3];
  const id = spell(kind, ...Buffer.from(x, 'base64url'));
  const seed = spell((18 << 3) | (kind >> 5), (kind & 31) << 3, ...Buffer.from(d, 'base64url'));
  const vouch = (sub, nats) =>
    jwt({ typ: 'JWT', alg: 'ed25519-nkey' }, { iss: id, sub, iat: 1, nats: { version: 2, ...nats } }, (text) =>
      sign(null, Buffer.from(text), privateKey),
    );
  return { id, seed, vouch };
}

/** A server's config with an operator and an account, and a user's credentials file. */
export function operatorSetup(folder) {
  const [operator, account, user] = ['O', 'A', 'U'].map(nkey);
  const limits = { subs: -1, data: -1, payload: -1 };
  const [config, creds] = ['operator.conf', 'user.creds'].map((name) => join(folder, name));
  const accountJwt = operator.vouch(account.id, { type: 'account', limits: { ...limits, conn: -1 } });
  writeFileSync(
    config,
    `operator: "${operator.vouch(operator.id, { type: 'operator' })}"
     resolver: MEMORY
     resolver_preload: { ${account.id}: "${accountJwt}" }`,
  );
  const block = (name, text) => `-----BEGIN ${name}-----\r\n${text}\r\n------END ${name}------\r\n\r\n`;
  const userJwt = account.vouch(user.id, { type: 'user', ...limits });
  writeFileSync(creds, `\ufeff${block('NATS USER JWT', userJwt)}${block('USER NKEY SEED', user.seed)}`);
  return { config, creds };
}
