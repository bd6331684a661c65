// When the site's user last signed out. A page in the back/forward cache still holds the old token,
// and no worker may be left to tell it so.

const KEY = 'tabmux-signed-out-at';

export function noteSignOut(time: number): void {
  try {
    localStorage.setItem(KEY, String(time));
  } catch {
    // Storage is blocked or full. The open tabs hear of it from the worker all the same.
  }
}

export function lastSignOut(): number {
  try {
    return Number(localStorage.getItem(KEY));
  } catch {
    return 0;
  }
}
