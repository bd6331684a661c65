/** 48 random bits. Unlike `crypto.randomUUID`, this works on insecure sites too. */
export const randomId = (): number =>
  crypto.getRandomValues(new Uint8Array(6)).reduce((id, byte) => id * 256 + byte, 0);
